"""The races on a full-size Cherimoya, whose peers run its own package's code.

Its deep_lift_shap runs once for each head, with 4 references, and its rate is scaled to 20.

That package changes PyTorch's settings, so only the process of one of these cases imports it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from peers_forward import Prepared, forward_peers
from peers_shap import HEADS
from program import CORES
from race import Arrays, Context, Trial, absolute, race, relative, tune
from results import Outcome, over_dense_limit, over_fastest_peer, under
from workload import SHUFFLES, Regions, passes, spread

PEER_REFERENCES = 4
WEIGHT_SCALE = 3  # of the package's initial weights, at which the network is nearly linear


class RandomCherimoya(Regions):
    def __init__(self, context: Context) -> None:
        from cherimoya import Cherimoya

        super().__init__(context, context.clift.scratch / "cherimoya.torch")
        self.network = Cherimoya(128, 9, verbose=False, compile=False, random_state=0)
        for weights in self.network.parameters():
            weights.data *= WEIGHT_SCALE
        self.network.eval().save(self.model_path)

        def size(*names: str) -> int:
            return sum(
                w.numel() for name, w in self.network.named_parameters() if name.endswith(names)
            )

        length = self.x.shape[1]
        body = size("iconv.weight", "conv_weight", "linear1.weight", "linear2.weight") * length
        self.gflop = 2 * (body + size("fconv.weight") * (length - 2 * self.network.trimming)) / 1e9


def explain(network: nn.Module, x: Tensor, references: Tensor, batch: int, engine: bool) -> Arrays:
    """The package chooses its `engine` by itself for long jobs. That explains only the counts."""
    from cherimoya.deep_lift_shap import Engine, deep_lift_shap

    plain = partial(
        deep_lift_shap, references=references, batch_size=batch, hypothetical=True, device="cpu"
    )
    if engine:
        counts = (
            Engine(network, n_shuffles=references.shape[1], seqs_per_step=1).run(x, references).attr
        )
    else:
        counts = plain(network, x, "logcounts")
    return {"counts": counts.mT.numpy(), "profile": plain(network, x, "profile").mT.numpy()}


def shap(context: Context) -> Outcome:
    work, clift = RandomCherimoya(context), context.clift
    shuffles = 2 if context.quick else SHUFFLES
    few = min(shuffles, PEER_REFERENCES)
    x, references = (
        torch.from_numpy(a).mT.contiguous() for a in (work.x[:1], work.references[None, :few])
    )

    def trials() -> Iterator[Trial]:
        for engine in False, True:
            for batch in 1, 2, 4:
                step = partial(explain, work.network, x, references, batch, engine)
                path = "its fast path for counts" if engine else "its default path"
                yield Trial(f"{path}, batch {batch} of {few} references", step, few / shuffles)

    clift.run(work.job("shap", work.peaks[:1], "--shuffles", str(few), "--dtype", "float32"))
    expected = {head: clift.read(f"{head}_scores.h5", "hyp_scores") for head in HEADS}
    entrants = tune(context, {"cherimoya": trials()}, partial(relative, expected))

    gflop = passes(shuffles) * work.gflop
    rows = context.rows_for(6, gflop)
    job = work.job("shap", spread(rows), "--shuffles", str(shuffles))
    result = race(context, job, rows, gflop, entrants)
    memory = under(150, "MB a thread", result["megabytes"] / len(CORES))
    return Outcome(
        race=result, targets=[over_dense_limit(0.6, result), over_fastest_peer(6, result), memory]
    )


def pytorch(network: nn.Module, batches: list[np.ndarray], compiled: bool) -> Prepared:
    forward = torch.compile(network, dynamic=False) if compiled else network
    return torch.inference_mode()(forward), [torch.from_numpy(x) for x in batches]


def predict(context: Context) -> Outcome:
    work, clift = RandomCherimoya(context), context.clift
    batches = 1, 2, 4
    count = max(batches)

    clift.run(work.job("predict", work.peaks[:count]))
    expected = {name: clift.read("predictions.h5", name) for name in ("logits", "logcounts")}
    x = np.ascontiguousarray(work.x[:count].transpose(0, 2, 1))
    forms = {"eager": partial(pytorch, compiled=False), "compiled": partial(pytorch, compiled=True)}
    peers = forward_peers(work.network, x, batches, list(expected), forms=forms)
    entrants = tune(context, peers, partial(absolute, expected))

    rows = context.rows_for(5, work.gflop)
    result = race(context, work.job("predict", spread(rows)), rows, work.gflop, entrants)
    return Outcome(race=result, targets=[over_fastest_peer(1.3, result)])

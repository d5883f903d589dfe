"""The races on regions: shap and predict.

The peers for shap are tangermeme's deep_lift_shap and lean_shap.py. At 512 filters they get 3
references, and their rates are scaled to 20. Those for predict are ONNX Runtime, and PyTorch either
eager or with oneDNN's fused calls. Batch norm and the layers that add controls are folded for them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import torch

from peers_forward import forward_peers
from peers_shap import HEADS, lean, tangermeme
from program import CORES
from race import Arrays, Context, Trial, absolute, race, relative, tune
from results import Outcome, over_dense_limit, over_fastest_peer, under
from workload import LITE, SHUFFLES, WIDE, Workload, passes, spread


def shap(model: str, context: Context) -> Outcome:
    work, clift = Workload(context, model), context.clift
    shuffles = 2 if context.quick else SHUFFLES
    few = min(shuffles, 3) if model == WIDE else shuffles  # the peers' references
    arrays = work.x[:1], work.references[:few], work.added["logits"][:1]

    def trials(explain: Callable[..., Arrays], rows: float) -> Iterator[Trial]:
        for batch in (1, 3) if model == WIDE else (1, 2, 5, 20):
            step = partial(explain, work.network, *map(torch.from_numpy, arrays), batch)
            yield Trial(f"batch {batch} of {few} references", step, rows)

    peers = {
        "lean PyTorch": trials(lean, passes(few) / passes(shuffles)),
        "tangermeme": trials(tangermeme, few / shuffles),
    }
    clift.run(work.job("shap", work.peaks[:1], "--shuffles", str(few), "--dtype", "float32"))
    expected = {head: clift.read(f"{head}_scores.h5", "hyp_scores") for head in HEADS}
    entrants = tune(context, peers, partial(relative, expected))

    gflop = passes(shuffles) * work.gflop
    rows = context.rows_for(6, gflop)
    job = work.job("shap", spread(rows), "--shuffles", str(shuffles))
    result = race(context, job, rows, gflop, entrants)
    targets = [] if model == LITE else [over_dense_limit(1.2 if model == WIDE else 2, result)]
    if model == WIDE:
        targets.append(under(400, "MB a thread", result["megabytes"] / len(CORES)))
    return Outcome(race=result, targets=targets)


def predict(model: str, context: Context) -> Outcome:
    work, clift = Workload(context, model), context.clift
    batches = (1, 2) if model == WIDE else (1, 2, 4, 12)
    count = max(batches)

    clift.run(work.job("predict", work.peaks[:count]))
    expected = {
        name: clift.read("predictions.h5", name).reshape(count, -1, added.shape[2]) - added[:count]
        for name, added in work.added.items()
    }
    x = work.x[:count].transpose(0, 2, 1)[:, :, None]
    peers = forward_peers(work.network, x, batches, list(expected))
    entrants = tune(context, peers, partial(absolute, expected))

    rows = context.rows_for(5, work.gflop)
    result = race(context, work.job("predict", spread(rows)), rows, work.gflop, entrants)
    return Outcome(race=result, targets=[over_fastest_peer(1.4 if model == WIDE else 2, result)])

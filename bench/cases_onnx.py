"""The races on models that come through ONNX.

clift's time includes loading the weights: 265 MB for DistilBERT, and 1 GB for Enformer. ONNX
Runtime is tried with and without its transformer optimizer. The attention model is explained for
one head and 20 references, and is built from modules for which tangermeme has every rule.

Only the process of a case imports that case's packages, which are slow to load.
"""

from __future__ import annotations

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from tangermeme.deep_lift_shap import deep_lift_shap
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

import bpnet
from networks import middle
from peers_forward import onnx_session
from peers_shap import HEADS
from program import CORES, ROOT, RUN_RESULTS, Command
from race import Arrays, Context, Trial, absolute, race, relative, tune
from results import Outcome, noted, over_fastest_peer, over_peer, under
from workload import SHUFFLES, Regions, Workload, one_hot, passes, spread

sys.path.append(str(ROOT / "tests" / "onnx" / "zoo"))
from exporting import export, randomized  # noqa: E402
from layers import attention  # noqa: E402

KERAS = "clift, Keras file"

Forward = Callable[[Arrays], Sequence[Any]]


class PlainBPNet(nn.Module):
    """ChromBPNet as its users would write it in PyTorch, with channels first."""

    def __init__(self, model: bpnet.BPNet) -> None:
        super().__init__()
        self.first, self.profile = self.conv(model.first), self.conv(model.profile)
        self.dilated = nn.ModuleList(self.conv(w, d) for d, w in model.dilated.items())
        self.counts = self.filled(nn.Linear(*model.counts[0].shape), model.counts)

    @staticmethod
    def filled(layer: nn.Module, weights: bpnet.Weights) -> nn.Module:
        kernel, bias = weights
        layer.load_state_dict({"weight": torch.tensor(kernel.T), "bias": torch.tensor(bias)})
        return layer

    def conv(self, weights: bpnet.Weights, dilation: int = 1) -> nn.Module:
        taps, inputs, outputs = weights[0].shape
        return self.filled(nn.Conv1d(inputs, outputs, taps, dilation=dilation), weights)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        h = self.first(x).relu()
        for conv in self.dilated:
            branch = conv(h).relu()
            h = branch + middle(h, branch.shape[-1])
        return middle(self.profile(h), bpnet.OUTPUT_LENGTH), self.counts(h.mean(-1))


def gflop_of(network: nn.Module, *inputs: Tensor) -> float:
    """Of a forward pass, and of a backward one too if the inputs want gradients."""
    with FlopCounterMode(display=False) as counter:
        outputs = network.requires_grad_(False)(*inputs)
        if inputs[0].requires_grad:
            outputs.sum().backward()
    return counter.get_total_flops() / 1e9


def run_job(context: Context, model: Path, inputs: Arrays, *options: str) -> Command:
    np.savez(path := context.clift.scratch / "inputs.npz", allow_pickle=False, **inputs)
    return ["run", "-m", model, "-i", path, *options]


def same_bpnet(command: str, model: str, context: Context) -> Outcome:
    """One network in two formats. Both sides are whole runs of clift."""
    keras, clift = Workload(context, model), context.clift
    onnx = copy(keras)
    onnx.model_path = clift.scratch / "bpnet.onnx"
    network = PlainBPNet(bpnet.read(keras.model_path)).eval()
    export(network, {"sequence": keras.x.mT}, ["profile", "counts"], "dynamo-18-N", onnx.model_path)

    if command == "shap":
        shuffles = 2 if context.quick else SHUFFLES
        gflop, options = passes(shuffles) * keras.gflop, ["--shuffles", str(shuffles)]
        options += ["--dtype", "float32", "--shap-rule", "bpnet"]
        datasets, measure = [(f"{head}_scores.h5", "hyp_scores") for head in HEADS], relative
    else:
        gflop, options = keras.gflop, []
        datasets, measure = [("predictions.h5", name) for name in ("logits", "logcounts")], absolute
    # Many short turns, since a machine's speed drifts by more than the difference sought.
    context, rows = replace(context, repeats=4 * context.repeats), context.rows_for(1.5, gflop)
    ours, theirs = (work.job(command, spread(rows), *options) for work in (onnx, keras))

    def run(job: Command) -> Arrays:
        """Gives only the first results, as the Keras file is timed with this reading."""
        clift.run(job)
        return {"/".join(dataset): clift.read(*dataset, rows=2) for dataset in datasets}

    trial = Trial(f"{rows:,} regions", partial(run, theirs), rows)
    entrants = tune(context, {KERAS: [trial]}, partial(measure, run(ours)))
    result = race(context, ours, rows, gflop, entrants)
    return Outcome(race=result, targets=[over_peer(0.95, result, KERAS)])


def distilbert(tokens: int, context: Context) -> Outcome:
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import DistilBertConfig, DistilBertForQuestionAnswering

    clift, outputs, sizes = context.clift, ["start_logits", "end_logits"], (1, 4)
    torch.manual_seed(0)
    config = DistilBertConfig(n_layers=1 if context.quick else 6, return_dict=False)
    network = DistilBertForQuestionAnswering(config).eval()

    def questions(count: int) -> Arrays:
        """The last eighth of each is padding."""
        mask = np.tile(np.arange(tokens) < tokens * 7 // 8, (count, 1)).astype(np.int64)
        words = np.random.default_rng(0).integers(config.vocab_size, size=mask.shape)
        return {"input_ids": words * mask, "attention_mask": mask}

    few = questions(max(sizes))
    export(network, few, outputs, "legacy-17-NL", path := clift.scratch / "distilbert.onnx")
    job = partial(run_job, context, path)
    length = "--input-length", str(tokens)

    def in_batches(forward: Forward, size: int) -> Arrays:
        starts = range(0, max(sizes), size)
        parts = [forward({name: x[at : at + size] for name, x in few.items()}) for at in starts]
        return dict(zip(outputs, map(np.concatenate, zip(*parts, strict=True)), strict=True))

    def trials(form: str, forward: Forward) -> Iterator[Trial]:
        for size in sizes:
            yield Trial(f"{form}, batch {size}", partial(in_batches, forward, size), max(sizes))

    def onnx_runtime() -> Iterator[Trial]:
        yield from trials("as exported", partial(onnx_session(path).run, None))
        fused = optimize_model(str(path), num_heads=config.n_heads, hidden_size=config.dim)
        session = onnx_session(fused.model.SerializeToString())
        yield from trials("after its transformer optimizer", partial(session.run, None))

    @torch.inference_mode()
    def pytorch(batch: Arrays) -> Sequence[Any]:
        return network(*map(torch.from_numpy, batch.values()))

    clift.run(job(few, *length))
    expected = {name: clift.read(RUN_RESULTS, name) for name in outputs}
    peers = {"ONNX Runtime": onnx_runtime(), "PyTorch": trials("eager", pytorch)}
    entrants = tune(context, peers, partial(absolute, expected))

    layer = 4 * config.dim**2 + 2 * config.dim * config.hidden_dim + 2 * config.dim * tokens
    gflop = 2 * config.n_layers * tokens * layer / 1e9
    rows = context.rows_for(8, gflop)
    result = race(context, job(questions(rows), *length), rows, gflop, entrants)
    whole = over_peer(1, result, "ONNX Runtime")

    # The peers' loading is not timed. Runs of two sizes tell clift's apart from its work.
    small = job(questions(len(CORES)), *length)
    short = median(clift.run(small).seconds for _ in range(context.repeats))
    long = rows / median(result["rates"])
    work = (long - short) * rows / max(1, rows - len(CORES))
    warm = noted(f"the same, without {long - work:.1f} s of loading", whole["value"] * long / work)
    return Outcome(race=result, targets=[whole, warm])


def shap_attention(context: Context) -> Outcome:
    clift = context.clift
    work = Regions(context, clift.scratch / "attention.onnx")
    network = randomized(attention(width=128, heads=4, depth=4, pool=8))
    export(network, {"sequence": work.x.mT}, ["y"], "dynamo-20-N", work.model_path)
    shuffles = 2 if context.quick else SHUFFLES
    x, references = (
        torch.from_numpy(a).mT.contiguous() for a in (work.x[:1], work.references[None, :shuffles])
    )

    def explain(batch: int) -> Arrays:
        scores = deep_lift_shap(
            network, x, references=references, batch_size=batch, hypothetical=True, device="cpu"
        )
        return {"y": scores.mT.numpy()}

    trials = [
        Trial(f"batch {batch} of {shuffles} references", partial(explain, batch), 1)
        for batch in (1, 2, 5, 20)
    ]
    options = "--heads", "y:0", "--shuffles", str(shuffles)
    clift.run(work.job("shap", work.peaks[:1], *options, "--dtype", "float32"))
    [scores] = clift.output.glob("*_scores.h5")
    expected = {"y": clift.read(scores.name, "hyp_scores")}
    gflop = gflop_of(network, x) + shuffles * gflop_of(network, x.clone().requires_grad_())
    entrants = tune(context, {"tangermeme": trials}, partial(relative, expected))

    rows = context.rows_for(4, gflop)
    result = race(context, work.job("shap", spread(rows), *options), rows, gflop, entrants)
    return Outcome(race=result, targets=[over_fastest_peer(3, result)])


def random_enformer(quick: bool) -> tuple[nn.Module, np.ndarray]:
    """With one sequence. It exports only with TensorFlow's table of positions."""
    from enformer_pytorch import Enformer

    narrow = {"dim": 192, "heads": 1, "depth": 1, "num_downsamples": 3, "dim_divisible_by": 16}
    network = Enformer.from_hparams(use_tf_gamma=True, **(narrow if quick else {}))
    length = 1536 << network.config.num_downsamples
    return randomized(network), one_hot(np.random.default_rng(0).integers(4, size=(1, length)))


@torch.inference_mode()
def enformer_outputs(network: nn.Module, x: np.ndarray) -> Arrays:
    return {name: y.numpy() for name, y in network(torch.from_numpy(x)).items()}


def pytorch_megabytes(quick: bool) -> float:
    """The peak of a new process that makes one prediction, with glibc's own settings."""
    torch.set_num_threads(len(CORES))
    enformer_outputs(*random_enformer(quick))
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def enformer(context: Context) -> Outcome:
    clift, outputs = context.clift, ["human", "mouse"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        their_megabytes = pool.submit(pytorch_megabytes, context.quick).result()
    network, x = random_enformer(context.quick)
    export(
        network, {"sequence": x}, outputs, "dynamo-18-1", path := clift.scratch / "enformer.onnx"
    )
    job = run_job(context, path, {"sequence": x})

    clift.run(job)
    expected = {name: clift.read(RUN_RESULTS, name) for name in outputs}
    trial = Trial("eager, batch 1", partial(enformer_outputs, network, x), 1)
    entrants = tune(context, {"PyTorch": [trial]}, partial(relative, expected))

    gflop = gflop_of(deepcopy(network).to("meta"), torch.from_numpy(x).to("meta"))
    result = race(context, job, 1, gflop, entrants)
    seconds = [1 / median(side["rates"]) for side in (result, result["peers"]["PyTorch"])]
    targets = [
        under(6000, f"MB (PyTorch: {their_megabytes:,.0f})", result["megabytes"]),
        noted(f"seconds for one sequence (PyTorch: {seconds[1]:.1f})", seconds[0]),
    ]
    return Outcome(race=result, targets=targets)

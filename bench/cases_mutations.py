"""The races on changed sequences: ism and variants.

ism mutates 400 positions. tangermeme's saturation_mutagenesis does the central 64, and its rate is
scaled. A variant is one substitution, for which a peer runs two alleles on two strands.
"""

from __future__ import annotations

from functools import partial
from itertools import cycle, islice

import numpy as np
import torch

from bpnet import INPUT_LENGTH
from peers_forward import forward_peers
from peers_ism import tangermeme_peers
from peers_shap import HEADS
from program import CORES, Command, read_genome
from race import Arrays, Context, Trial, absolute, race, tune
from results import Outcome, over_fastest_peer, over_peer
from workload import Window, Workload, one_hot, spread

BASES = "ACGT"
FULL = "clift --full"


def ism(model: str, context: Context) -> Outcome:
    work, clift = Workload(context, model), context.clift
    window, part = (8, 4) if context.quick else (400, 64)  # tangermeme does a part of the window

    def deltas(rows: int, width: int, *options: str) -> Arrays:
        peaks = list(islice(cycle(work.peaks), rows))
        clift.run(work.job("ism", peaks, "--window", str(width), "--dtype", "float32", *options))
        return {head: clift.read(f"{head}_ism.h5", "delta") for head in HEADS}

    rows = len(CORES)
    full = Trial(f"{rows} regions", partial(deltas, rows, window, "--full"), rows)
    entrants = tune(context, {FULL: [full]}, partial(absolute, deltas(rows, window)))
    x, controls = torch.from_numpy(work.x[:1]), torch.from_numpy(work.added["logits"][:1])
    peers = tangermeme_peers(work.network, x, controls, part, rows=part / window)
    entrants |= tune(context, peers, partial(absolute, deltas(1, part)))

    gflop = 3 * window * work.gflop
    rows = context.rows_for(30, gflop)
    job = work.job("ism", spread(rows), "--window", str(window))
    result = race(context, job, rows, gflop, entrants)
    targets = [over_peer(4, result, FULL), *(over_peer(15, result, name) for name in peers)]
    return Outcome(race=result, targets=targets)


class Substitutions:
    """Of the base at the centre of each window, by the next in the alphabet."""

    def __init__(self, work: Workload, windows: list[Window]) -> None:
        contigs = read_genome(work.genome)
        self.sequences: list[tuple[str, str]] = []
        rows: list[tuple[object, ...]] = []
        for contig, start in windows:
            text, at = contigs[contig][start : start + INPUT_LENGTH], INPUT_LENGTH // 2
            if text[at] in BASES:
                other = BASES[(BASES.index(text[at]) + 1) % 4]
                self.sequences.append((text, text[:at] + other + text[at + 1 :]))
                rows.append((contig, start + at + 1, text[at], other, f"variant_{len(rows)}"))
        self.job: Command = ["variants", "-m", work.model_path, "-g", work.genome]
        self.job += ["-v", work.write(rows), *(["--no-control"] if work.controls else [])]

    def four_inputs_each(self) -> np.ndarray:
        """Strand by strand, then variant by variant, then allele by allele."""
        bases = [[BASES.find(base) for base in text] for pair in self.sequences for text in pair]
        x = one_hot(np.array(bases)).transpose(0, 2, 1)[:, :, None]
        return np.concatenate([x, x[:, ::-1, :, ::-1]])


def variant_scores(outputs: Arrays) -> Arrays:
    """variant-scorer's two main scores, from the outputs for `four_inputs_each`."""
    counts = np.exp(outputs["logcounts"].astype(np.float64)).reshape(2, -1, 2).sum(0)
    forward, reverse = np.split(outputs["logits"].astype(np.float64), 2)
    p = np.exp((forward + reverse[:, ::-1, ::-1]) / 2).reshape(len(counts), 2, -1)
    p /= p.sum(2, keepdims=True)
    divergence = (p * np.log2(p / p.mean(1, keepdims=True))).sum(2).mean(1)
    return {"logfc": np.log2(counts[:, 1] / counts[:, 0]), "jsd": np.sqrt(divergence.clip(0))}


def variants(model: str, context: Context) -> Outcome:
    work, clift = Workload(context, model), context.clift
    checked = Substitutions(work, spread(3))
    clift.run(checked.job)
    table = np.genfromtxt(clift.output / "variant_scores.tsv", delimiter="\t", names=True)
    expected = {name: table[name] for name in ("logfc", "jsd")}

    x, outputs = checked.four_inputs_each(), ["logits", "logcounts"]
    peers = forward_peers(work.network, x, (1, 2, 4, 12), outputs, inputs_a_row=4)
    entrants = tune(context, peers, lambda found: absolute(expected, variant_scores(found)))

    timed = Substitutions(work, spread(context.rows_for(8, 4 * work.gflop)))
    result = race(context, timed.job, len(timed.sequences), 4 * work.gflop, entrants)
    return Outcome(race=result, targets=[over_fastest_peer(3, result)])

"""The cases without peers: start-up, a second thread, and ten times the regions.

All run shap. The first two use bpnet-control, and the last a model of 8 filters and 160 bases.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

import bpnet
from program import CORES, Command
from race import Context
from results import Outcome, at_least, under
from workload import SHUFFLES, Workload, passes, spread

TINY_LENGTH, REGIONS_A_CONTIG = 160, 30_000


def start_up(model: str, context: Context) -> Outcome:
    job = Workload(context, model).job("shap", spread(1), "--shuffles", "1")
    seconds = median(context.clift.run(job).seconds for _ in range(3 * context.repeats))
    return Outcome(targets=[under(0.2, "seconds for one region with one shuffle", seconds)])


def threads(model: str, context: Context) -> Outcome:
    if len(CORES) < 2:
        raise RuntimeError("this case needs two cores")
    work, clift = Workload(context, model), context.clift
    rows = context.rows_for(8 / len(CORES), passes(SHUFFLES) * work.gflop)
    job = work.job("shap", spread(rows))
    alone: Command = ["-m", work.model_path, "--job", "shap", "--rows", "1"]
    alone += ["--seconds", str(context.seconds(1))]

    def gain(rate: Callable[[int], float]) -> float:
        return median(rate(2) / rate(1) for _ in range(3 * context.repeats))

    whole = gain(lambda count: 1 / clift.run(job, count).seconds)
    single = gain(lambda count: clift.bench(alone, count)["rows_per_second"])
    return Outcome(
        targets=[
            at_least(1.85, f"two threads over one, {rows} regions", whole),
            at_least(1.7, "two threads over one, a single region, compute only", single),
            under(200, "MB with two threads", clift.run(job, 2).megabytes),
        ]
    )


def tiled_genome(folder: Path, regions: int) -> Command:
    """Writes random contigs, and the regions that cover them, in no order."""
    random, length = np.random.default_rng(0), REGIONS_A_CONTIG * TINY_LENGTH
    genome, bed = folder / f"{regions}.fa", folder / f"{regions}.bed"
    with genome.open("wb") as fasta, open(f"{genome}.fai", "w") as index:
        for contig in range(-(-regions // REGIONS_A_CONTIG)):
            fasta.write(b">chr%d\n" % contig)
            print(f"chr{contig}", length, fasta.tell(), length, length + 1, sep="\t", file=index)
            fasta.write(random.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes() + b"\n")
    with bed.open("w") as file:
        for region in random.permutation(regions).tolist():
            contig, start = divmod(region * TINY_LENGTH, length)
            file.write(f"chr{contig}\t{start}\t{start + TINY_LENGTH}\n")
    return ["-g", genome, "-r", bed]


def regions(context: Context) -> Outcome:
    clift, few = context.clift, 300 if context.quick else 30_000
    model = clift.scratch / "tiny.h5"
    bpnet.write_random_chrombpnet(model, filters=8, depth=1, length=TINY_LENGTH)
    job: Command = ["shap", "-m", model, "--shuffles", "1", "--bigwig"]

    smaller = job + tiled_genome(clift.scratch, few)
    runs = sorted((clift.run(smaller) for _ in range(context.repeats)), key=lambda u: u.seconds)
    small, large = runs[len(runs) // 2], clift.run(job + tiled_genome(clift.scratch, 10 * few))
    time = f"time for {10 * few:,} regions ({large.seconds:.1f} s) over that for {few:,}"
    memory = f"bytes for each further region ({small.megabytes:.0f} to {large.megabytes:.0f} MB)"
    return Outcome(
        targets=[
            under(11, time, large.seconds / small.seconds),
            under(100, memory, (large.megabytes - small.megabytes) * 1e6 / (9 * few)),
        ]
    )

"""A study of many small models on one list of variants, against fewer, and against separate runs.

The models have 16 filters, 4 dilated layers and 600 bases. Each scores 1,000 variants.
"""

from __future__ import annotations

from statistics import median

import numpy as np

import bpnet
from program import ROOT, Command, read_genome
from race import Context
from results import Outcome, noted, under

GENOME, LENGTH = ROOT / "models" / "demo" / "genome.fa", 600


def variants_job(context: Context, count: int) -> Command:
    contig, bases = next(iter(read_genome(GENOME).items()))
    path = context.clift.scratch / "variants.tsv"
    with path.open("w") as file:
        for at in np.linspace(LENGTH, len(bases) - LENGTH, count).astype(int):
            print(contig, at + 1, bases[at], "CA"[bases[at] == "C"], at, sep="\t", file=file)
    return ["variants", "-g", GENOME, "-v", path]


def study(context: Context) -> Outcome:
    clift, few = context.clift, 2 if context.quick else 20
    job = variants_job(context, 10 if context.quick else 1000)
    models = [clift.scratch / f"model{seed}.h5" for seed in range(10 * few)]
    for seed, model in enumerate(models):
        bpnet.write_random_chrombpnet(model, filters=16, depth=4, length=LENGTH, seed=seed)
    named = [f"--model={model.stem}={model}" for model in models]

    small, large, separate = [], [], []
    for _ in range(context.repeats):
        separate.append(sum(clift.run([*job, "-m", model]).seconds for model in models))
        alone = (clift.output / "variant_scores.tsv").read_bytes()
        small.append(clift.run([*job, *named[:few]]))
        large.append(clift.run([*job, *named]))
        if (clift.output / models[-1].stem / "variant_scores.tsv").read_bytes() != alone:
            raise RuntimeError("a model's scores in the study differ from those of it alone")

    seconds, memory = median(u.seconds for u in large), median(u.megabytes for u in large)
    less_memory = median(u.megabytes for u in small)
    return Outcome(
        targets=[
            under(
                1.1, f"memory for {len(models)} models over that for {few}", memory / less_memory
            ),
            under(1, "time over that of separate runs", seconds / median(separate)),
            noted(f"seconds for {len(models)} models", seconds),
            noted(f"MB for {len(models)} models", memory),
        ]
    )

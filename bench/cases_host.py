"""What would hold up a fast device: jobs with a model so cheap that the host's work is the rest.

The model has 4 filters, 2,114 bases and 1,000 outputs. Serial time is that in which only one thread
can work: parsing the input, and appending in order to journals, HDF5 files, tables and tracks. The
run with the median serial time is reported. Resuming, merging, the journal's own syncs and reading
a genome that has no index are not measured.
"""

from __future__ import annotations

import json
import mmap
import os
import re
import resource
import shutil
import struct
import subprocess
import time
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

import bpnet
from program import CORES, Clift, Command
from race import Context
from results import HostTimes, Outcome, at_least, under

THREADS, CONTIGS, LINE, BGZIP_BLOCK = 2, 4, 60, 0xFF00
TIMER = re.compile(r"timer: (\w+): (\S+) s wall, \S+ s CPU, (\S+) s alone, (\S+) s in turn")


def write_bgzip(plain: Path, path: Path) -> None:
    """With the two indexes of samtools faidx."""
    text, starts = plain.read_bytes(), []
    with path.open("wb") as file:
        for start in [*range(0, len(text), BGZIP_BLOCK), len(text)]:
            starts.append(struct.pack("<QQ", file.tell(), start))
            block = text[start : start + BGZIP_BLOCK]
            packed = zlib.compress(block, 1, wbits=-15)
            file.write(b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0")
            file.write(struct.pack("<H", len(packed) + 25) + packed)
            file.write(struct.pack("<II", zlib.crc32(block), len(block)))
    Path(f"{path}.gzi").write_bytes(struct.pack("<Q", len(starts) - 2) + b"".join(starts[1:-1]))
    shutil.copy(f"{plain}.fai", f"{path}.fai")


class Inputs:
    """A random genome, with `count` sites in no order. A window of `width` around one site meets no
    other, so every base of every result goes into the tracks."""

    def __init__(self, clift: Clift, count: int, width: int) -> None:
        self.clift, self.folder, random = clift, clift.scratch, np.random.default_rng(0)
        margin, each = 2 * bpnet.INPUT_LENGTH, -(-count // CONTIGS)
        lines = -(-(each * (width + 1) + 2 * margin) // LINE)
        self.bases = random.integers(4, size=(CONTIGS, lines * LINE), dtype=np.uint8)
        places = (divmod(site, each) for site in random.permutation(count).tolist())
        self.sites = [(contig, margin + place * (width + 1)) for contig, place in places]

    @cached_property
    def genome(self) -> Path:
        path = self.folder / "genome.fa"
        with path.open("wb") as fasta, open(f"{path}.fai", "w") as index:
            for contig, bases in enumerate(self.bases):
                fasta.write(b">chr%d\n" % contig)
                entry = f"chr{contig}", len(bases), fasta.tell(), LINE, LINE + 1
                print(*entry, sep="\t", file=index)
                lines = np.frombuffer(b"ACGT", np.uint8)[bases].reshape(-1, LINE)
                fasta.write(np.pad(lines, [(0, 0), (0, 1)], constant_values=ord("\n")).tobytes())
        return path

    def on(self, bgzip: bool) -> Command:
        if bgzip:
            write_bgzip(self.genome, self.folder / "genome.fa.gz")
        return ["-g", self.folder / "genome.fa.gz" if bgzip else self.genome]

    def models(self, folds: int = 1, controls: int = 0) -> Command:
        paths = [self.folder / f"fold{fold}-{controls}.h5" for fold in range(folds)]
        for fold, path in enumerate(paths):
            bpnet.write_cheap_model(path, fold, controls)
        return [word for path in paths for word in ("-m", path)]

    def regions(self, bgzip: bool = False) -> Command:
        path = self.folder / "peaks.bed"
        with path.open("w") as file:
            for i, (contig, at) in enumerate(self.sites):
                row = f"chr{contig}", at - 250, at + 250, f"peak{i}", 1000, ".", 8.5, 12.5, 9.5, 250
                print(*row, sep="\t", file=file)
        return [*self.on(bgzip), "-r", path]

    def variants(self, bgzip: bool = False) -> Command:
        path = self.folder / "variants.tsv"
        with path.open("w") as file:
            for i, (contig, at) in enumerate(self.sites):
                base = self.bases[contig, at]
                row = f"chr{contig}", at + 1, "ACGT"[base], "CGTA"[base], f"rs{i}"
                print(*row, sep="\t", file=file)
        return [*self.on(bgzip), "-v", path]

    def finished(self, job: Command) -> Path:
        self.clift.run(job)
        return self.clift.output.rename(self.folder / "finished")

    def controls(self) -> Command:
        """Two bigWigs with a value for every base, which is the most that can be read."""
        track = self.finished(["predict", *self.models(), *self.regions(), "--bigwig"])
        control: Command = ["--control", track / "predictions.bw"]
        return self.models(controls=2) + control + control


Job = Callable[[Inputs], Command]
WINDOW, PROFILE = bpnet.INPUT_LENGTH, bpnet.OUTPUT_LENGTH
# By name: its sites, their width, its target in serial microseconds for a sample, and the job.
JOBS: dict[str, tuple[int, int, int | None, Job]] = {
    "shap-bigwig": (10_000, WINDOW, 60, lambda i: ["shap", *i.models(), *i.regions(), "--bigwig"]),
    "predict": (100_000, PROFILE, 10, lambda i: ["predict", *i.models(), *i.regions()]),
    "predict-bigwig": (
        100_000,
        PROFILE,
        None,
        lambda i: ["predict", *i.models(), *i.regions(), "--bigwig"],
    ),
    "predict-controls": (100_000, PROFILE, 10, lambda i: ["predict", *i.controls(), *i.regions()]),
    "predict-bgzip": (100_000, PROFILE, 10, lambda i: ["predict", *i.models(), *i.regions(True)]),
    "variants": (100_000, PROFILE, 10, lambda i: ["variants", *i.models(), *i.variants()]),
    "variants-folds-null": (
        30_000,
        PROFILE,
        10,
        lambda i: ["variants", *i.models(folds=2), *i.variants(), "--null", "1"],
    ),
    "variants-bgzip": (30_000, PROFILE, 10, lambda i: ["variants", *i.models(), *i.variants(True)]),
    "ism-bigwig": (3_000, WINDOW, None, lambda i: ["ism", *i.models(), *i.regions(), "--bigwig"]),
}


def hold_free_memory(gigabytes: int) -> mmap.mmap:
    """A virtual machine may give each free 2 MB back to its host, and then takes ten times as long
    to write a file into it. Holding a part of each keeps the rest at hand."""
    whole, held = 2 << 20, 1 << 19
    memory = mmap.mmap(-1, gigabytes << 30, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    np.frombuffer(memory, np.uint8)[:: mmap.PAGESIZE] = 1
    for start in range(0, len(memory), whole):
        memory.madvise(mmap.MADV_DONTNEED, start + held, whole - held)
    return memory


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(clift: Clift, job: Command) -> HostTimes:
    shutil.rmtree(clift.output, ignore_errors=True)
    command = clift.confined([*job, "-o", clift.output], THREADS)
    environment = os.environ | {"CLIFT_TIMERS": "1"}
    cpu, began = cpu_of_children(), time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    wall, cpu = time.perf_counter() - began, cpu_of_children() - cpu
    if process.returncode or not (timers := TIMER.findall(process.stderr)):
        raise RuntimeError(f"clift gave status {process.returncode}:\n{process.stderr}")

    serial = {phase: float(alone) + float(in_turn) for phase, _, alone, in_turn in timers}
    # Loading the program and leaving it are beyond its timers.
    serial["start"] += wall - sum(float(seconds) for _, seconds, _, _ in timers)
    samples = json.loads((clift.output / "run.json").read_text())["rows"]
    scale = 1e6 / samples
    serial = {phase: seconds * scale for phase, seconds in serial.items()}
    return HostTimes(samples=samples, wall=wall * scale, cpu=cpu * scale, serial=serial)


def host(name: str, context: Context) -> Outcome:
    if len(CORES) < THREADS:
        raise RuntimeError("this case needs two cores")
    count, width, goal, make_job = JOBS[name]
    job = make_job(Inputs(context.clift, count // 100 if context.quick else count, width))
    with hold_free_memory(1 if context.quick else 5):
        runs = [timed(context.clift, job) for _ in range(context.repeats)]
    runs.sort(key=lambda run: sum(run["serial"].values()))
    middle = runs[len(runs) // 2]

    serial, busy = sum(middle["serial"].values()), middle["cpu"] / middle["wall"]
    targets = [under(goal, "serial microseconds for a sample", serial)] if goal else []
    return Outcome(host=middle, targets=[*targets, at_least(1.8, "cores busy", busy)])

"""Runs clift as a whole process."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
CORES = sorted(os.sched_getaffinity(0))
PATIENCE = 300  # seconds
RUN_RESULTS = "outputs.h5"  # of `clift run`, which writes one file

Command = list[str | Path]


def output_of(command: Command) -> str:
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        words = " ".join(map(str, command))
        raise RuntimeError(f"{words} gave status {process.returncode}:\n{process.stderr}")
    return process.stdout


def build_commit(name: str) -> Path:
    """Builds the program as it was at a commit, once."""
    commit = output_of(["git", "-C", ROOT, "rev-parse", "--verify", f"{name}^{{commit}}"]).strip()
    folder = ROOT / "build" / f"bench-{commit}"
    program = folder / "build" / "clift"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        output_of(["git", "-C", ROOT, "archive", "-o", folder / "source.tar", commit])
        output_of(["tar", "-C", folder, "-xf", folder / "source.tar"])
        output_of(["cmake", "-S", folder, "-B", program.parent, "-DCLIFT_CUDA=OFF"])
        output_of(["cmake", "--build", program.parent, "-t", "clift", "-j", str(len(CORES))])
    return program


@dataclass
class Usage:
    seconds: float
    megabytes: float  # the peak of resident memory


@dataclass
class Clift:
    path: Path
    scratch: Path
    precision: str = "exact"
    isa: str = ""  # as CLIFT_CPU, which otherwise comes from the environment

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    def confined(self, arguments: Command, threads: int) -> Command:
        """To a core for each thread."""
        pinned = ["taskset", "-c", ",".join(map(str, CORES[:threads]))]
        limited = ["timeout", "--foreground", "--signal", "KILL", str(PATIENCE)]
        options = ["--device", "cpu", "--precision", self.precision, "--threads", str(threads)]
        chosen = ["env", f"CLIFT_CPU={self.isa}"] if self.isa else []
        return [*chosen, *pinned, *limited, self.path, *arguments, *options]

    def run(self, job: Command, threads: int = len(CORES)) -> Usage:
        shutil.rmtree(self.output, ignore_errors=True)  # or clift would find its work done
        # Linux counts this process's memory in its own children's peak, but not in theirs.
        memory = self.scratch / "memory"
        watched: Command = ["time", "-f", "%M", "-o", memory]
        if job[0] != "run":
            output = self.output
        else:
            self.output.mkdir()
            output = self.output / RUN_RESULTS
        began = time.perf_counter()
        output_of(watched + self.confined([*job, "-o", output], threads))
        seconds = time.perf_counter() - began
        for listed in self.output.rglob("skipped.tsv"):
            if skipped := listed.read_text().splitlines()[1:]:
                raise RuntimeError(f"clift left out {len(skipped)} rows, such as: {skipped[0]}")
        return Usage(seconds, int(memory.read_text()) * 1024 / 1e6)

    def read(self, file_name: str, dataset: str, rows: int | None = None) -> np.ndarray:
        """From the last run."""
        with h5py.File(self.output / file_name) as file:
            return file[dataset][:rows]

    def bench(self, options: Command, threads: int = len(CORES)) -> dict[str, Any]:
        """Times the engine alone, from memory to memory."""
        return json.loads(output_of(self.confined(["bench", "--json", *options], threads)))[0]

    def peak_gflops(self) -> float:
        model = ROOT / "models" / "demo" / "model.h5"
        return self.bench(["-m", model, "--job", "predict", "--seconds", "0.01"])["peak_gflops"]


def read_genome(path: Path) -> dict[str, str]:
    records = (record.splitlines() for record in path.read_text().split(">")[1:])
    return {name.split()[0]: "".join(lines).upper() for name, *lines in records}

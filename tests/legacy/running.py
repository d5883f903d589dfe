"""Running the program, and reading what it wrote."""

import os
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pyBigWig

FIXTURES = Path(__file__).parents[1] / "fixtures"
PEAKS = (FIXTURES / "genome/peaks.bed").read_text().splitlines(keepends=True)


def command(line):
    return [os.environ["CLIFT"], *shlex.split(line)]


def clift(line, status=0, cwd=FIXTURES):
    """Standard output, then standard error."""
    result = subprocess.run(
        command(line), cwd=cwd, capture_output=True, text=True, errors="replace"
    )
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def arrays(path):
    found = {}

    def add(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item.asstr()[:] if item.dtype.kind in "OS" else item[:]

    with h5py.File(path) as file:
        file.visititems(add)
    return found


def track(path):
    """Each contig's values, in the header's order, with NaN where there are none."""
    with pyBigWig.open(str(path)) as file:
        return {name: np.array(file.values(name, 0, end)) for name, end in file.chroms().items()}


def column(path, index):
    return [line.split("\t")[index] for line in Path(path).read_text().splitlines()]


def names(folder):
    return {path.name for path in folder.iterdir()}

"""Reads an output folder as named arrays, and compares two. bench/compare.py uses it too."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyBigWig

Items = Iterator[tuple[str, Any]]
Outputs = dict[str, np.ndarray]

# Of an array's largest value: two steps of float16, which another instruction set may round to.
TOLERANCE = 2e-3
ROUNDING = 1e-5  # absolute, for values that are themselves differences or errors
# These must be there, but hold times, versions, the machine, or the wording of a message.
FREE = (
    "*run.json/version",
    "*run.json/timing/*",
    "*run.json/device/name",
    "*run.json/device/batch_rows",
    "*skipped.tsv/* reason",
)
ROW_NAME = r"\b(?:peak|variant|motif)_\d+|\b[a-d]_\d+x\d+"
DATE = r"\d{4}-\d\d-\d\d_\d\d_\d\d_\d\d"


def read_h5(path: Path) -> Items:
    with h5py.File(path) as file:
        names = ["."]
        file.visit(names.append)
        for name in names:
            item = file[name]
            if isinstance(item, h5py.Dataset):
                yield name, item[()]
            yield from ((f"{name}@{key}", value) for key, value in item.attrs.items())


def read_bigwig(path: Path) -> Items:
    with pyBigWig.open(str(path)) as file:
        yield "contigs", list(file.chroms())
        for contig, length in file.chroms().items():
            yield contig, np.array(file.values(contig, 0, length), np.float32)


def read_json(value: Any, name: str = "") -> Items:
    """Lists of files may grow, and the arguments differ with their spelling."""
    if name in ("files/", "tracks/"):
        yield from ((name + file, True) for file in value)
    elif name == "arguments/":
        yield "arguments", isinstance(value, list)
    elif isinstance(value, (dict, list)):
        if isinstance(value, list):
            yield f"{name}length", len(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from read_json(item, f"{name}{key}/")
    elif type(value) is int:  # JSON has one kind of number
        yield name[:-1], float(value)
    else:
        yield name[:-1], "null" if value is None else value


def numbers_if_possible(words: list[str] | tuple[str, ...]) -> np.ndarray:
    try:
        return np.array(words, np.float64)
    except ValueError:
        return np.array(words)


def read_table(path: Path) -> Items:
    """A column is known by its place and its name, so new ones may only follow the old."""
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    has_header = path.suffix == ".tsv" and path.name != "contigs.tsv"
    for place, column in enumerate(zip(*rows, strict=True)):
        name, cells = (column[0], column[1:]) if has_header else ("column", column)
        yield f"{place} {name}", numbers_if_possible(cells)


def read_text(path: Path) -> Items:
    text, number = path.read_text(), r"-?\d+\.?\d*(?:e[-+]?\d+)?"
    yield "text", re.sub(number, "#", text)
    yield "numbers", np.array(re.findall(number, text), np.float64)


# Of other files, such as logs and plots, only the name counts.
READERS: dict[str, Callable[[Path], Iterable[tuple[str, Any]]]] = {
    ".h5": read_h5,
    ".bw": read_bigwig,
    ".tsv": read_table,
    ".bed": read_table,
    ".txt": read_text,
    ".json": lambda path: read_json(json.loads(path.read_text())),
    ".npy": lambda path: [("array", np.load(path))],
    ".npz": lambda path: dict(np.load(path)).items(),
    ".html": lambda path: [("rows", sorted(set(re.findall(ROW_NAME, path.read_text()))))],
}


def read(folder: Path) -> Outputs:
    outputs = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        file = re.sub(DATE, "DATE", str(path.relative_to(folder)))
        outputs[file] = np.asarray(True)
        for part, value in READERS.get(path.suffix, lambda _: [])(path):
            name = f"{file}/{part}"
            outputs[name] = np.asarray(True if any(fnmatch(name, p) for p in FREE) else value)
    return outputs


def difference(old: np.ndarray, new: np.ndarray, tolerance: float) -> str | None:
    """With a tolerance of 0, every bit counts."""
    if old.shape != new.shape or (old.dtype != new.dtype and old.dtype.kind != "U"):
        return f"was {old.dtype} {old.shape}, is {new.dtype} {new.shape}"
    if old.dtype.kind != "f":
        change = f"was {old.tolist()!s:.60}, is {new.tolist()!s:.60}"
        return None if np.array_equal(old, new) else change
    if old.tobytes() == new.tobytes():
        return None
    finite = np.isfinite(old)
    if not np.array_equal(old[~finite], new[~finite], equal_nan=True):
        return "has values where it had none"
    old, new = old[finite].astype(np.float64), new[finite].astype(np.float64)
    largest, scale = abs(new - old).max(initial=0), abs(old).max(initial=0)
    is_whole = np.array_equal(old, old.round()) and np.array_equal(new, new.round())  # positions
    if tolerance and largest <= (0 if is_whole else tolerance * scale + ROUNDING):
        return None
    return f"differs by up to {largest:.3g}, among values of up to {scale:.3g}"


def differences(old: Outputs, new: Outputs, tolerance: float = TOLERANCE) -> dict[str, str]:
    """What became of the old outputs. Further ones are no difference."""
    found = {
        name: difference(value, new[name], tolerance) if name in new else "is missing"
        for name, value in old.items()
    }
    return {name: text for name, text in found.items() if text}

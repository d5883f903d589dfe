"""clift.read: the results in an output folder, each opened when it is asked for."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._results import Columns

_NARROWPEAK = "chrom start end name score strand signal p q summit"
_WITHOUT_HEADER = {"regions.bed": _NARROWPEAK.split(), "contigs.tsv": ["chrom", "length"]}
# These hold users' text, which stays text even if it is all digits, as a contig's name may be.
_TEXT = "chr|chrom|name|row|reason|variant_id|largest_change_in|motif"
_TEXT_BY_FILE = {
    "logfc.tsv": "chr|variant_id",  # its other columns are named after models
    "marginals.tsv": "motif|head",
    "spacing.tsv": "head|first|second",
    "variant_scores.by_model.tsv": f"{_TEXT}|model",
    "predictions.tsv": f"{_TEXT}|(predicted_|knn_|linear_)?class",
}
_LEGACY_RESULTS = ("_scores.h5", "_predictions.h5", "_footprints.h5", "_scores.tsv", "_preds.bed")
_MISSING = {"", "NA"}
# A leading zero would be lost from an identifier, as would the last digits of a long one.
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,17})", re.ASCII)
_REAL = re.compile(
    r"[-+]?(((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|nan)", re.ASCII | re.IGNORECASE
)
_GUARD = re.compile(r"^'(?=[ \t\r\n]*[-=+@])")  # keeps a spreadsheet from seeing a formula


def _column(cells: Sequence[str], is_text: bool) -> NDArray[Any]:
    cells = [_GUARD.sub("", cell) if cell.startswith("'") else cell for cell in cells]
    if not is_text:
        if all(map(_WHOLE.fullmatch, cells)):
            return np.array(list(map(int, cells)), np.int64)
        if all(cell in _MISSING or _REAL.fullmatch(cell) for cell in cells):
            return np.array([np.nan if cell in _MISSING else float(cell) for cell in cells])
    return np.array(cells, object)


def read_table(path: Path) -> Columns:
    with open(path, newline="", encoding="utf-8-sig") as file:
        lines = csv.reader(file, delimiter="\t")
        try:
            header = _WITHOUT_HEADER.get(path.name) or next(lines, [])
            rows = [row for row in lines if row]
        except csv.Error as error:
            raise ValueError(f"{path}: line {lines.line_num}: {error}") from None
    headings = [_GUARD.sub("", heading) for heading in header]
    if len(set(headings)) < len(headings):
        raise ValueError(f"{path} has two columns of one name")
    for number, row in enumerate(rows, 1):
        if len(row) != len(headings):
            raise ValueError(
                f"{path}: row {number} has {len(row)} cells for {len(headings)} columns; was the "
                "file changed or cut short?"
            )
    columns = zip(*rows) if rows else [()] * len(headings)
    text = re.compile(_TEXT_BY_FILE.get(path.name, _TEXT))
    return {
        name: _column(cells, bool(text.fullmatch(name))) for name, cells in zip(headings, columns)
    }


class Datasets(Mapping[str, Any]):
    """An HDF5 file or group. A slice of a dataset reads only that part. Text comes as str."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self.attrs = group.attrs

    def __getitem__(self, name: str) -> Any:
        item = self._group[name]
        if isinstance(item, Mapping):
            return Datasets(item)
        return item.asstr("utf-8")[()] if item.dtype.kind in "OS" else item

    def __iter__(self) -> Iterator[str]:
        return iter(self._group)

    def __len__(self) -> int:
        return len(self._group)

    def __repr__(self) -> str:
        return f"<datasets of {self._group.file.filename}: {', '.join(self)}>"


def import_h5py() -> Any:
    try:
        import h5py
    except ImportError:
        raise ImportError("reading HDF5 files needs h5py; run: pip install h5py") from None
    return h5py


class Folder(Mapping[str, Any]):
    """The files of a finished job by name, and its subfolders of results. `run` is run.json, or
    empty for the legacy commands, which do not write it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_file():
            raise NotADirectoryError(f"{path} is a file; use clift.read(FOLDER)[{path.name!r}]")
        names = sorted(os.listdir(path))
        self.run: dict[str, Any] = {}
        if "run.json" in names:
            self.run = json.loads((path / "run.json").read_bytes())
        elif any(name.endswith(("clift-unfinished", ".clift-work")) for name in names):
            raise FileNotFoundError(
                f"the job in {path} has not finished; run it again, or run clift merge"
            )
        elif not any(name.endswith(_LEGACY_RESULTS) for name in names):
            raise FileNotFoundError(
                f"{path} has no run.json, so it is not the output folder of a clift job"
            )
        models = self.run["names"] if self.run.get("command") == "study" else []
        self._folders = {name for name in [*models, "explained"] if name in names}
        self._names = dict.fromkeys([*(name for name in models if name in names), *names])

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(f"{self.path} has no {name!r}; it has {', '.join(self)}")
        path = self.path / name
        if name in self._folders:
            return Folder(path)
        if name.endswith(".tsv") or name in _WITHOUT_HEADER:
            return read_table(path)
        if name.endswith(".json"):
            return json.loads(path.read_bytes())
        return Datasets(import_h5py().File(path, "r")) if name.endswith(".h5") else path

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<results in {self.path}: {', '.join(self)}>"


def read(folder: str | os.PathLike[str]) -> Folder:
    """Opens the output folder of a command, as a mapping from the names of its files.

    A table gives a dict of columns, which pandas.DataFrame takes. An HDF5 file gives its datasets,
    and needs h5py. A model's name in a study gives that model's folder. Any other file gives its
    path. Nothing is read before it is asked for.
    """
    return Folder(Path(folder).absolute())

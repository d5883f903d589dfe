"""Describes a job to the library, as the command line does, and runs it."""

from __future__ import annotations

import csv
import numbers
import os
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _abi
from ._library import (
    HDF5_LOCK,
    Handle,
    Inbox,
    attempt,
    c_choice,
    c_integer,
    c_string,
    is_path,
    sized,
    warn,
)
from ._read import read_table
from ._results import Table

if TYPE_CHECKING:
    from ._model import Model


def are_tracks(controls: Any) -> bool:
    """Whether the controls are bigWig files, and not values."""
    while isinstance(controls, (list, tuple)) and controls:
        controls = controls[0]
    return is_path(controls)


def _track(track: Any) -> _abi.clift_control:
    if is_path(track):
        return _abi.clift_control(c_string("a control", track))
    if not isinstance(track, (list, tuple)) or len(track) != 3 or not is_path(track[0]):
        raise TypeError(f"a control must be a path or (path, sigma, width), not {track!r}")
    path, sigma, width = track
    return _abi.clift_control(
        c_string("a control", path), sigma, c_integer("the width of smoothing", width, 1)
    )


def describe_job(
    model: Handle, inbox: Inbox, genome: Any, edge: str, tracks: Any, input_data: Any
) -> _abi.clift_job:
    tracks = [] if tracks is None else [tracks] if is_path(tracks) else tracks
    return _abi.clift_job(
        model=model._as_parameter_,
        genome=c_string("genome", genome),
        edge=c_choice("edge", edge, _abi.EDGES),
        controls=(_abi.clift_control * len(tracks))(*map(_track, tracks)),
        control_count=len(tracks),
        input_data=c_string("input_data", input_data),
        observer=inbox.observer,
    )


def require_genome(genome: Any) -> None:
    if genome is None:
        raise ValueError("give genome=PATH, a FASTA file from which the sequences are read")


def comma_list(value: str | Iterable[str] | None) -> str | None:
    return value if value is None or isinstance(value, str) else ",".join(value)


def columns_of(table: Any) -> dict[Any, Any] | None:
    """Of a DataFrame or a dict; None for anything else."""
    if isinstance(table, Mapping):
        return dict(table)
    return {name: table[name] for name in table.columns} if hasattr(table, "columns") else None


def _cell(value: Any) -> Any:
    """pandas keeps whole numbers as floats in a column that lacks a value."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        number = float(value)
        return (
            "" if number != number else int(number) if number % 1 == 0 and number < 2**53 else value
        )
    return "" if value is None else value.decode() if isinstance(value, bytes) else value


def write_rows(path: Path, rows: Iterable[Iterable[Any]], header: Sequence[Any] = ()) -> Path:
    """Refuses a row that the library would pass over without a warning."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerows([header] if header else [])
        for number, row in enumerate(rows):
            cells = list(map(_cell, row))
            line = "".join(map(str, cells)).lstrip(' \t"')
            if not line or line.startswith("#"):
                fault = "starts with #, which marks a comment" if line else "is empty"
                raise ValueError(f"{path.name}: row {number} {fault}; change or remove it")
            table.writerow(cells)
    return path


class Scratch(tempfile.TemporaryDirectory):
    """A folder for arguments that the library takes as files. On leaving it, the inbox's lines
    become warnings, and every message calls those files by their bare names."""

    def __init__(self, inbox: Inbox) -> None:
        super().__init__(prefix="clift-")
        self._inbox = inbox

    def __enter__(self) -> Path:
        return Path(self.name)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        self.cleanup()
        if isinstance(error, (ValueError, OSError)) and self.name in str(error):
            error.args = (str(error).replace(self.name + os.sep, ""),)
        for line in [] if error else self._inbox.take():
            line = line.replace("; skipped.tsv says", "; the result's attribute skipped says")
            warn(line.replace(self.name + os.sep, ""))


def _extra_inputs(inputs: Mapping[str, Any], folder: Path) -> Any:
    extras = []
    for number, (name, value) in enumerate(inputs.items()):
        if np.ndim(value) == 0 and value in (0, "zeros"):
            value = None
        elif not is_path(value):
            np.save(path := folder / f"inputs[{number}].npy", np.asarray(value, np.float32))
            value = path
        extras.append(_abi.clift_extra_input(c_string("inputs", name), c_string("inputs", value)))
    return (_abi.clift_extra_input * len(extras))(*extras)


class Job(Scratch):
    """A command's job. Without `output`, its results are kept only while it is entered."""

    def __init__(
        self,
        model: Model,
        genome: Any,
        edge: str,
        controls: Any,
        input_data: Any,
        output: Any,
        overwrite: bool,
    ) -> None:
        tracks = controls if are_tracks(controls) else None
        if tracks is None and controls is not None and (np.ndim(controls) or controls != 0):
            raise ValueError("here controls must be bigWig files, or 0 for zeros")
        inbox = Inbox(_abi.WARNING)
        self.given = given = describe_job(
            model._dna_model(), inbox, genome, edge, tracks, input_data
        )
        given.device, given.overwrite = model._device._as_parameter_, bool(overwrite)
        given.no_control = controls is not None and tracks is None
        super().__init__(inbox)
        self._model = model
        self.results = Path(self.name, "results") if output is None else Path(output)
        given.output = c_string("output", self.results)

    def run(self, inputs: Mapping[str, Any] | None, centre: str, **members: Any) -> None:
        """`members` are those of clift_run_options. The job runs on another thread, so that this
        one can take Ctrl-C and ask it to stop."""
        has_controls = self.given.control_count or self.given.input_data or self.given.no_control
        if self._model.control_channels and not (has_controls or inputs):
            raise ValueError(
                "the model takes controls; give their bigWig files as controls=[...] or "
                "input_data=JSON, or controls=0 for zeros"
            )
        options = sized(
            _abi.clift_run_options,
            centre=c_choice("centre", centre, _abi.CENTRES),
            extra_inputs=_extra_inputs(inputs or {}, Path(self.name)),
            extra_input_count=len(inputs or {}),
            **members,
        )
        stop = threading.Event()
        self.given.observer.progress = _abi.PROGRESS(lambda *_: not stop.is_set())

        def work() -> None:
            with self._model._lock, HDF5_LOCK:
                self._model._close_engines()
                attempt("clift_run_job", self.given, options)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(stop.is_set).result()  # the pool waits only for a thread that has started
            try:
                job = pool.submit(work)
                while not job.done():  # an endless wait can sleep through a signal
                    wait([job], timeout=0.1)
                job.result()
            finally:
                stop.set()

    def table(self, name: str) -> Table:
        table = Table(read_table(self.results / name))
        table.skipped = read_table(self.results / "skipped.tsv")
        return table

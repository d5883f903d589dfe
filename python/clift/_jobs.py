"""Describes a job to the library, as the command line does."""

from __future__ import annotations

import csv
import ctypes
import numbers
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _abi
from ._library import Handle, Inbox, c_choice, c_integer, c_string, warn


def is_path(value: Any) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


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
    if genome is None:
        raise ValueError("give genome=PATH, a FASTA file from which the sequences are read")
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


def sized(kind: Any, **members: Any) -> Any:
    return kind(size=ctypes.sizeof(kind), **members)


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
    return value.decode() if isinstance(value, bytes) else value


def write_rows(path: Path, rows: Iterable[Iterable[Any]]) -> Path:
    with open(path, "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerows(map(_cell, row) for row in rows)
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
            warn(line.replace(self.name + os.sep, ""))

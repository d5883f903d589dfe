"""Engines and mutators, run in batches short enough for Ctrl-C."""

from __future__ import annotations

import ctypes
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._inputs import Floats
from ._library import Handle, attempt, call, text

Options = Union[_abi.clift_shap_options, _abi.clift_ism_options, None]

# Python acts on a signal only between calls. Batches double until one takes this long.
BATCH_SECONDS = 0.25


def _settings(options: Options, rows: int) -> tuple[Any, ...]:
    values = [getattr(options, field[0]) for field in options._fields_] if options else []
    return os.getpid(), rows.bit_length(), type(options), *values


class Engine:
    """A clift_engine, or with options of mutagenesis a clift_mutator."""

    def __init__(self, model: Handle, device: Handle, options: Options, rows: int) -> None:
        mutates = isinstance(options, _abi.clift_ism_options)
        self._kind = kind = "clift_mutator" if mutates else "clift_engine"
        self._settings = _settings(options, rows)
        self._handle = handle = Handle(
            f"{kind}_open", f"{kind}_close", model, device, options, max(rows, 1)
        )
        count = call(f"{kind}_head_count", handle)
        self.heads = [text(call(f"{kind}_head_name", handle, head)) for head in range(count)]
        self.window: int = call("clift_mutator_window", handle) if mutates else 0

    def suits(self, options: Options, rows: int) -> bool:
        return self._settings == _settings(options, rows)

    @property
    def unshuffled(self) -> int:
        """How many of the rows run so far equal their shuffles."""
        if self._kind != "clift_engine":
            return 0
        return int(call("clift_engine_unshuffled_count", self._handle))

    def close(self) -> None:
        self._handle.close()

    def run(
        self,
        inputs: Mapping[str, NDArray[Any]],
        member: str,
        results: Sequence[Floats],
        threads: int,
    ) -> None:
        """`inputs` are members of clift_arrays, and `results` are for its `member`."""
        first, batch, rows = 0, threads, len(results[0])
        while first < rows:
            started = time.monotonic()
            self._run_rows(inputs, member, results, slice(first, min(first + batch, rows)))
            first += batch
            if time.monotonic() - started < BATCH_SECONDS:
                batch *= 2

    def _run_rows(
        self,
        inputs: Mapping[str, NDArray[Any]],
        member: str,
        results: Sequence[Floats],
        rows: slice,
    ) -> None:
        batch = {name: np.ascontiguousarray(array[rows]) for name, array in inputs.items()}
        members: dict[str, Any] = {name: array.ctypes.data for name, array in batch.items()}
        addresses = [result[rows].ctypes.data for result in results]
        members[member] = (ctypes.c_void_p * len(addresses))(*addresses)
        arrays = _abi.clift_arrays(rows=rows.stop - rows.start, **members)
        try:
            attempt(f"{self._kind}_run", self._handle, arrays)
        except ValueError as error:  # the library counts rows from the start of the batch
            message = re.sub(
                r"^row (\d+)", lambda row: f"row {rows.start + int(row[1])}", str(error)
            )
            raise ValueError(message) from None

"""Engines, run in batches short enough for Ctrl-C."""

from __future__ import annotations

import ctypes
import os
import re
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._inputs import Floats
from ._library import Handle, attempt, call, listed, sized, text

# Members of clift_engine_options, but `outputs` is a tuple.
Options = dict[str, Any]
# By the names of ports, and in the file's order of axes.
Arrays = Mapping[bytes, NDArray[Any]]

# Python acts on a signal only between calls. Batches double until one takes this long.
BATCH_SECONDS = 0.25


def _settings(model: Handle, options: Options, rows: int) -> tuple[Any, ...]:
    return os.getpid(), model, rows.bit_length(), options


def _bindings(kind: Any, arrays: Arrays) -> Any:
    bound = (kind(port, array.ctypes.data, array.nbytes) for port, array in arrays.items())
    return (kind * (len(arrays) + 1))(*bound)


class Engine:
    """A clift_engine. Its results are the outputs or, if it has heads, their scores and then any
    standard errors."""

    def __init__(self, model: Handle, device: Handle, options: Options, rows: int) -> None:
        self._settings = _settings(model, options, rows)
        self._info = info = call("clift_model_describe", model).contents
        if (names := options.get("outputs")) is not None:
            options = options | {"outputs": (ctypes.c_char_p * (len(names) + 1))(*names)}
        given = sized(_abi.clift_engine_options, samples=max(rows, 1), **options)
        self._handle = handle = Handle(
            "clift_engine_create", "clift_engine_close", model, device, given
        )
        count = call("clift_engine_head_count", handle)
        self.heads = [text(call("clift_engine_head_name", handle, head)) for head in range(count)]
        self.inputs = [port.contents for port in listed("clift_engine_input", handle)]
        self._types = {
            port.name: np.uint8 if port.type == _abi.ONE_HOT_INDEX else np.float32
            for port in self.inputs
        }

        ports = [port.contents for port in listed("clift_engine_output", handle)]
        if count:
            first = info.output_count if names is None else len(names)
            ports = ports[first : first + count * (1 + given.standard_errors)]
        self.results = ports
        self._shapes = [tuple(port.shape[: port.rank]) for port in ports]
        for number in range((count or len(ports)) if given.each_fold else 0):
            self._shapes[number] = (info.fold_count, *self._shapes[number])

    def suits(self, model: Handle, options: Options, rows: int) -> bool:
        return self._settings == _settings(model, options, rows)

    @property
    def unshuffled(self) -> int:
        """How many of the rows run so far equal their shuffles."""
        return int(call("clift_engine_unshuffled_count", self._handle))

    @property
    def bad_sums(self) -> int:
        """How many scores so far, for a row and a head each, did not add up."""
        return int(call("clift_engine_bad_sum_count", self._handle))

    def summed_values(self, head: int) -> tuple[int, NDArray[np.intp]] | None:
        """The output whose values a head adds up, and their flat indices; None for a profile."""
        output = call("clift_engine_head_values", self._handle, head, None)
        if output < 0:
            return None
        is_summed = np.zeros(self._info.outputs[output].size, bool)
        call("clift_engine_head_values", self._handle, head, is_summed.ctypes.data)
        return output, np.flatnonzero(is_summed)

    def close(self) -> None:
        self._handle.close()

    def run(self, inputs: Arrays, rows: int) -> list[Floats]:
        results = [np.empty((rows, *shape), np.float32) for shape in self._shapes]
        # On a GPU, fewer rows than the engine's own batch would cost as much as all of it.
        first, batch = 0, call("clift_engine_batch_rows", self._handle)
        while first < rows:
            started = time.monotonic()
            self._run_rows(inputs, results, slice(first, min(first + batch, rows)))
            first += batch
            if time.monotonic() - started < BATCH_SECONDS:
                batch *= 2
        return results

    def _run_rows(self, inputs: Arrays, results: list[Floats], rows: slice) -> None:
        with np.errstate(over="ignore"):  # the library refuses what has become infinite
            batch = {
                name: np.require(array[rows], self._types[name], ["C", "A"])
                for name, array in inputs.items()
            }
        parts = {port.name: result[rows] for port, result in zip(self.results, results)}
        given = _bindings(_abi.clift_input_binding, batch)
        wanted = _bindings(_abi.clift_output_binding, parts)
        try:
            attempt("clift_engine_run_ports", self._handle, rows.stop - rows.start, given, wanted)
        except ValueError as error:  # the library counts rows from the start of the batch
            message = re.sub(
                r"^row (\d+)", lambda row: f"row {rows.start + int(row[1])}", str(error)
            )
            raise ValueError(message) from None

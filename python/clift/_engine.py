"""Engines, run in batches short enough for Ctrl-C."""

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
from ._library import Handle, attempt, call, listed, text

# Members of clift_engine_options.
Options = dict[str, Any]
# By the members of clift_arrays or, if the keys are bytes, by the names of ports.
Arrays = Mapping[Union[str, bytes], NDArray[Any]]

# Python acts on a signal only between calls. Batches double until one takes this long.
BATCH_SECONDS = 0.25


def _settings(model: Handle, options: Options, rows: int) -> tuple[Any, ...]:
    return os.getpid(), model, rows.bit_length(), options


def _bindings(kind: Any, arrays: Arrays) -> Any:
    bound = (kind(port, array.ctypes.data, array.nbytes) for port, array in arrays.items())
    return (kind * (len(arrays) + 1))(*bound)


class Engine:
    """A clift_engine. Its results are the scores of its heads or, without any, the outputs."""

    def __init__(self, model: Handle, device: Handle, options: Options, rows: int) -> None:
        self._settings = _settings(model, options, rows)
        self._input_type: Any = np.float32 if options["method"] == _abi.RUN else None
        size = ctypes.sizeof(_abi.clift_engine_options)
        given = _abi.clift_engine_options(size=size, samples=max(rows, 1), **options)
        self._handle = handle = Handle(
            "clift_engine_create", "clift_engine_close", model, device, given
        )
        count = call("clift_engine_head_count", handle)
        self.heads = [text(call("clift_engine_head_name", handle, head)) for head in range(count)]

        outputs = call("clift_model_describe", model).contents.output_count
        ports = [port.contents for port in listed("clift_engine_output", handle)]
        self.inputs = [port.contents for port in listed("clift_engine_input", handle)]
        self.results = ports[outputs : outputs + count] if count else ports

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

    def close(self) -> None:
        self._handle.close()

    def run(self, inputs: Arrays, rows: int) -> list[Floats]:
        results = [np.empty((rows, *port.shape[: port.rank]), np.float32) for port in self.results]
        # On a GPU, fewer rows than the engine's own batch would cost as much as all of it.
        first, batch = 0, call("clift_engine_batch_rows", self._handle)
        while first < rows:
            started = time.monotonic()
            self._run_rows(inputs, results, slice(first, min(first + batch, rows)))
            first += batch
            if time.monotonic() - started < BATCH_SECONDS:
                batch *= 2
        return results

    def _run_rows(self, inputs: Arrays, results: Sequence[Floats], rows: slice) -> None:
        with np.errstate(over="ignore"):  # the library refuses what has become infinite
            batch = {
                name: np.require(array[rows], self._input_type, ["C", "A"])
                for name, array in inputs.items()
            }
        run = self._run_ports if isinstance(next(iter(batch)), bytes) else self._run_arrays
        try:
            run(batch, [result[rows] for result in results])
        except ValueError as error:  # the library counts rows from the start of the batch
            message = re.sub(
                r"^row (\d+)", lambda row: f"row {rows.start + int(row[1])}", str(error)
            )
            raise ValueError(message) from None

    def _run_arrays(self, inputs: Arrays, results: Sequence[Floats]) -> None:
        members: dict[str, Any] = {str(name): array.ctypes.data for name, array in inputs.items()}
        addresses = (ctypes.c_void_p * len(results))(*(result.ctypes.data for result in results))
        members["scores" if self.heads else "outputs"] = addresses
        arrays = _abi.clift_arrays(rows=len(results[0]), **members)
        attempt("clift_engine_run", self._handle, arrays)

    def _run_ports(self, inputs: Arrays, results: Sequence[Floats]) -> None:
        given = _bindings(_abi.clift_input_binding, inputs)
        names = (port.name for port in self.results)
        wanted = _bindings(_abi.clift_output_binding, dict(zip(names, results)))
        attempt("clift_engine_run_ports", self._handle, len(results[0]), given, wanted)

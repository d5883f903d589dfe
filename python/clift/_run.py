"""Model.run: any model on named arrays, whose shapes fill the axes that its file leaves open."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._engine import Engine
from ._inputs import numbers
from ._library import Handle, call, text

Shapes = dict[str, tuple[int, ...]]  # of one sample, by the inputs' names
Opener = Callable[[Shapes], Handle]


def read_named_arrays(given: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    """Checks all that does not depend on the model."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise TypeError(f"run takes a dict of arrays by name, not {type(given).__name__}")
    arrays = {name: numbers(f"the input {name}", value) for name, value in given.items()}
    for name, array in arrays.items():
        if not 1 <= array.ndim <= 4:
            raise ValueError(
                f"the input {name} has the shape {array.shape}, but needs an axis of samples and "
                "at most three more"
            )
    return arrays


def input_shapes(model: Handle) -> Shapes:
    info = call("clift_model_describe", model).contents
    return {text(i.name): tuple(i.shape[: i.rank]) for i in info.inputs[: info.input_count]}


def _count_rows(arrays: Mapping[str, NDArray[Any]], shapes: Shapes) -> int:
    for name in arrays:
        if name not in shapes:
            raise ValueError(f"the model has no input {name!r}; it takes {', '.join(shapes)}")
    first = next(iter(shapes))
    for name, shape in shapes.items():
        expected = ", ".join(map(str, ("N", *shape)))
        if name not in arrays:
            raise ValueError(f"the input {name}, of the shape ({expected}), was not given")
        if arrays[name].shape[1:] != shape:
            raise ValueError(
                f"the input {name} must have the shape ({expected}), not {arrays[name].shape}"
            )
        if len(arrays[name]) != len(arrays[first]):
            raise ValueError(
                f"the input {name} has {len(arrays[name])} rows, but {first} has "
                f"{len(arrays[first])}; give one for each sample"
            )
    return len(arrays[first])


class Fitter:
    """Gives the model for some arrays: the one that was loaded, or one loaded for their shapes."""

    def __init__(self, loaded: Handle | None, reopen: Opener | None) -> None:
        self._loaded, self._reopen = loaded, reopen
        self._latest: Handle | None = None
        self._digests = _digests(loaded) if loaded else None

    def model_for(self, arrays: Mapping[str, NDArray[Any]], release: Callable[[], None]) -> Handle:
        """Before another load, `release` must drop whatever holds the last one's weights."""
        given = {name: array.shape[1:] for name, array in arrays.items()}
        for model in (self._loaded, self._latest):
            if model and (not self._reopen or _cannot_fit_better(input_shapes(model), given)):
                return model
        assert self._reopen
        model = self._latest = None
        release()
        try:
            model = self._reopen(given)
        except ValueError as error:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
            raise ValueError(
                f"the model cannot take the arrays {shapes or '{}'}: {error}"
            ) from None
        self._digests = self._digests or _digests(model)
        if _digests(model) != self._digests:
            raise ValueError("the model's file has changed since it was loaded; load it again")
        self._latest = model
        return model


def _digests(model: Handle) -> list[bytes]:
    folds = call("clift_model_describe", model).contents.fold_count
    return [call("clift_model_digest", model, fold) for fold in range(folds)]


def _cannot_fit_better(shapes: Shapes, given: Shapes) -> bool:
    """Names and numbers of axes are the same in every load."""
    ranks = [{name: len(shape) for name, shape in each.items()} for each in (shapes, given)]
    return shapes == given or ranks[0] != ranks[1]


def run(
    model: Handle, arrays: Mapping[str, NDArray[Any]], engine_for: Callable[..., Engine]
) -> dict[str, NDArray[Any]]:
    rows = _count_rows(arrays, input_shapes(model))
    engine = engine_for({"method": _abi.RUN}, rows, model)
    values = engine.run({port.name: arrays[text(port.name)] for port in engine.inputs}, rows)
    return {
        text(port.name): value.astype(np.int64) if port.is_integer else value
        for port, value in zip(engine.results, values)
    }

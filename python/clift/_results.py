"""What the methods return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from ._inputs import Floats
from ._library import text

Columns = dict[str, NDArray[Any]]


class Table(Columns):
    """The columns of a command's table, which pandas.DataFrame takes."""

    skipped: Columns
    """Those of skipped.tsv: the rows of the input that were left out, and why."""


def class_aliases(outputs: Iterable[Any], classes: list[str]) -> dict[object, str]:
    """The heads of classes, by release 0.1.0's keys for them: "OUTPUT:INDEX"."""
    aliases: dict[object, str] = {}
    named = [output for output in outputs if output.shape[output.rank - 1] == len(classes)]
    for number, output in enumerate(named):
        name = text(output.name)
        for index, own in enumerate(classes if output.size == len(classes) else []):
            alias = f"{name}:{index}" if output.size > 1 else name
            aliases[alias] = f"{name}:{own}" if number else own
    return aliases


class Results(dict[str, Floats]):
    """Arrays by output or by head. A head with a class is also found as "OUTPUT:INDEX"."""

    windows: Columns | None = None
    """With `regions`, the bases that each row covers, as `Model.windows` lists them."""
    standard_errors: Results | None = None
    """By head, if `shap` was asked for them."""

    def __init__(self, arrays: Any = (), aliases: Mapping[object, str] | None = None) -> None:
        super().__init__(arrays)
        self._aliases = aliases or {}

    def _listed(self, key: Any) -> Any:
        return key if super().__contains__(key) else self._aliases.get(key, key)

    def __getitem__(self, key: str) -> Floats:
        return super().__getitem__(self._listed(key))

    def __missing__(self, key: str) -> Floats:
        raise KeyError(f"the results have no {key!r}; they have {', '.join(self)}")

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._listed(key))

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(self._listed(key), default)

"""Sequence logos for matplotlib."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._inputs import ONE_HOT, numbers, read_sequences

COLOURS = {"A": "#17954c", "C": "#2563b0", "G": "#f0a11a", "T": "#d62f3a"}  # as in the report
LETTER_WIDTH = 0.9


@functools.cache
def _outline(letter: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """The vertices and codes of a path that fills the unit square."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    font = FontProperties(family="DejaVu Sans", weight="bold")  # comes with matplotlib
    path = TextPath((0, 0), letter, size=100, prop=font)
    box = path.get_extents()
    return (np.asarray(path.vertices) - box.p0) / box.size, np.asarray(path.codes)


def _read_heights(scores: Any, sequence: Any) -> NDArray[np.float64]:
    if isinstance(scores, Mapping):
        raise TypeError(f"scores must be one head's array; choose from {', '.join(scores)}")
    if sorted(map(str, getattr(scores, "columns", ()))) == list("ACGT"):
        scores = scores[list("ACGT")]
    heights = numbers("scores", scores).astype(np.float64)
    if heights.ndim == 3 and len(heights) == 1:
        heights = heights[0]
    elif heights.ndim == 1 and sequence is not None:
        heights = heights[:, None].repeat(4, axis=1)
    if heights.ndim != 2 or 4 not in heights.shape or not heights.size:
        raise ValueError(
            "scores must be those of one sequence, (L, 4) or (4, L), or (L,) with sequence=, not "
            f"{heights.shape}"
        )
    if not np.isfinite(heights).all():
        raise ValueError("scores must be finite")
    heights = heights if heights.shape[1] == 4 else heights.T
    if sequence is None:
        return heights
    bases = read_sequences("sequence", sequence, len(heights)).bases
    if bases.size != len(heights):
        raise ValueError(f"sequence must be one sequence, not {len(bases)}")
    return heights * ONE_HOT[bases.ravel()]


def plot_logo(scores: ArrayLike, ax: Any = None, *, sequence: Any = None, start: int = 0) -> Any:
    """Draws the scores of one sequence, (L, 4) or (4, L), as a logo, and returns the axis.

    Positive scores are stacked above zero, and negative ones below. With `sequence`, as text or
    one-hot, only its own bases are drawn, and the scores may be (L,). `start` is the first
    position's coordinate. Without `ax`, it makes a new figure.
    """
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    heights = _read_heights(scores, sequence)
    paths, colours = [], []
    for position, column in enumerate(heights):
        left = start + position - LETTER_WIDTH / 2
        ends = [0.0, 0.0]  # of the stacks above and below
        for base in np.argsort(np.abs(column), kind="stable"):  # the tallest letter is outermost
            if height := float(column[base]):
                vertices, codes = _outline("ACGT"[base])
                corner = (left, ends[height < 0])
                paths.append(Path(vertices * (LETTER_WIDTH, height) + corner, codes))
                colours.append(COLOURS["ACGT"[base]])
                ends[height < 0] += height

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(10, 2), layout="constrained")[1]
    ax.add_collection(PathCollection(paths, facecolors=colours, linewidths=0), autolim=False)
    ax.axhline(0, color="#5f6b7a", linewidth=0.5)
    low, high = heights.clip(max=0).sum(axis=1).min(), heights.clip(min=0).sum(axis=1).max()
    ax.update_datalim([(start, low), (start, high)])
    ax.set_xlim(start - 0.5, start + len(heights) - 0.5)
    ax.autoscale_view(scalex=False)
    ax.locator_params(axis="x", integer=True)
    ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    return ax

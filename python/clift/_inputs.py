"""Turns what users give into the library's arrays, or says why it cannot."""

from __future__ import annotations

import string
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bases = NDArray[np.uint8]
Floats = NDArray[np.float32]

UNKNOWN, NOT_A_BASE = 4, 255
ONE_HOT = np.eye(5, 4, dtype=np.float32)
COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)
ROWS_AT_ONCE = 256  # bounds the temporaries of a large input

_CODES = np.full(256, NOT_A_BASE, np.uint8)
_CODES[list((string.ascii_letters + "-.*").encode())] = UNKNOWN
_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2


@dataclass(frozen=True)
class Sequences:
    bases: Bases  # (..., length), with the leading axes that the user gave
    channels_first: bool = False


def _place(name: str, row: int, leading: tuple[int, ...]) -> str:
    indices = np.unravel_index(row, leading) if leading else ()
    return name + "".join(f"[{index}]" for index in indices)


def _from_strings(name: str, strings: NDArray[Any], length: int | None, pad: bool) -> Bases:
    if length is None:
        length = len(strings.flat[0])
    bases = np.full((strings.size, length), UNKNOWN, np.uint8)
    for row, letters in enumerate(strings.flat):
        if not isinstance(letters, (str, bytes)):
            place = _place(name, row, strings.shape)
            raise TypeError(f"{place} is {type(letters).__name__}, among strings")
        encoded = letters.encode("ascii", "replace") if isinstance(letters, str) else letters
        codes = _CODES[np.frombuffer(encoded, np.uint8)]
        if codes.max(initial=0) == NOT_A_BASE:
            at, place = int(codes.argmax()), _place(name, row, strings.shape)
            raise ValueError(f"{place} has {letters[at : at + 1]!r} at position {at}: not a base")
        if len(codes) != length and not (pad and 0 < len(codes) < length):
            raise ValueError(
                f"{_place(name, row, strings.shape)} has {len(codes)} bases where {length} are "
                "needed; crop it around its centre, or pad it with N, as edge='pad' does"
            )
        first = length // 2 - len(codes) // 2
        bases[row, first : first + len(codes)] = codes
    return bases.reshape(*strings.shape, length)


def _channels_last(name: str, array: NDArray[Any], length: int, channels: int) -> NDArray[Any]:
    """A view of `array` with the shape (..., length, channels)."""
    if array.shape[-2:] not in [(length, channels), (channels, length)]:
        raise ValueError(
            f"{name} must end in the axes ({length}, {channels}) or ({channels}, {length}), "
            f"but the shape is {array.shape}"
        )
    if length == channels > 1:
        raise ValueError(f"{name} is ambiguous: positions and channels both number {length}")
    return array if array.shape[-1] == channels else array.swapaxes(-1, -2)


def _from_one_hot(name: str, array: NDArray[Any]) -> Bases:
    leading, length = array.shape[:-2], array.shape[-2]
    rows = array.reshape(-1, length, 4)
    bases = np.empty((len(rows), length), np.uint8)
    for first in range(0, len(rows), ROWS_AT_ONCE):
        block = rows[first : first + ROWS_AT_ONCE]
        codes = np.full(block.shape[:2], UNKNOWN, np.uint8)
        for base in range(4):
            codes[block[..., base] == 1] = base
        wrong = block != ONE_HOT.take(codes, axis=0)
        if wrong.any():
            row, at, _ = np.unravel_index(wrong.argmax(), wrong.shape)
            raise ValueError(
                f"{_place(name, first + int(row), leading)} is not one-hot: position {at} holds "
                f"{block[row, at].tolist()}. A base is one 1 and three 0s, or four 0s if unknown"
            )
        bases[first : first + ROWS_AT_ONCE] = codes
    return bases.reshape(*leading, length)


def numbers(name: str, value: ArrayLike) -> NDArray[Any]:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of numbers, not of {array.dtype}")
    return array


def _starts_with_string(value: Any) -> bool:
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return isinstance(value, (str, bytes))


def read_sequences(name: str, value: Any, length: int | None, pad: bool = False) -> Sequences:
    """Without a `length`, only strings are taken, and the first one gives it."""
    if isinstance(value, (Mapping, Set)):
        raise TypeError(f"{name} cannot be a {type(value).__name__}; give a list of the sequences")
    if isinstance(value, Iterator):
        value = list(value)
    array = np.asarray(value, dtype=object if _starts_with_string(value) else None)

    if array.shape == (0,):
        return Sequences(np.empty((0, length or 0), np.uint8))
    if array.dtype.kind in "OSTU" and array.size and _starts_with_string(array.flat[0]):
        return Sequences(_from_strings(name, array, length, pad))
    if length is None or array.dtype.kind not in "biuf":
        wanted = "strings or a one-hot array" if length else "strings"
        found = type(array.flat[0] if array.size else value).__name__
        raise TypeError(f"{name} must be {wanted}, not {found}")
    one_hots = _channels_last(f"one-hot {name}", array, length, 4)
    return Sequences(_from_one_hot(name, one_hots), channels_first=one_hots is not array)


def read_floats(name: str, value: Any, length: int, pad: bool) -> tuple[Floats, bool]:
    """Sequences that need not be one-hot, as (..., length, 4), and whether the 4 came first."""
    if isinstance(value, Iterator):
        value = list(value)
    array = None if _starts_with_string(value) else np.asarray(value)
    if array is None or array.dtype.kind not in "biuf" or array.shape == (0,):
        return ONE_HOT.take(read_sequences(name, value, length, pad).bases, axis=0), False
    floats = _channels_last(name, array, length, 4)
    return floats, floats is not array


def one_hot(sequences: Any) -> Floats:
    """Encodes a string as (length, 4), or several as (N, length, 4), in the order ACGT.

    Any other letter is four zeros.
    """
    return ONE_HOT.take(read_sequences("sequences", sequences, None).bases, axis=0)


def spell(bases: Bases) -> list[str]:
    return [row.tobytes().decode() for row in np.frombuffer(b"ACGTN", np.uint8)[bases]]


def read_references(value: Any, leading: tuple[int, ...], length: int) -> Bases:
    """Gives (rows, references, length) for sequences whose leading axes are () or (N,)."""
    bases = read_sequences("references", value, length).bases
    rows = leading[0] if leading else 1
    if bases.ndim == 2 and rows != 1:
        raise ValueError(
            f"it is ambiguous whether {len(bases)} references are shared by the {rows} sequences "
            "or are one for each; give references[None] or [references] to share them, "
            "or references[:, None] or [[r] for r in references] for one each"
        )
    bases = np.array(bases, ndmin=3)
    if bases.ndim > 3 or len(bases) not in (1, rows) or not bases.shape[1]:
        raise ValueError(
            f"references must have the leading axes ({rows}, R) or (1, R), with R above 0, "
            f"not {bases.shape[:-1]}"
        )
    return np.broadcast_to(bases, (rows, *bases.shape[1:]))


def _finite_rows(name: str, array: NDArray[Any], shape: tuple[int, ...], rank: int) -> Floats:
    """`rank` is that of one row."""
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite; numpy.nan_to_num turns missing values into 0")
    return array.astype(np.float32, copy=False).reshape(-1, *shape[len(shape) - rank :])


def read_rows(name: str, value: Any, leading: tuple[int, ...], shape: Sequence[int]) -> Floats:
    with np.errstate(over="ignore"):
        array = numbers(name, value).astype(np.float32, copy=False)
    return _finite_rows(name, array, (*leading, *shape), len(shape))


def read_controls(
    controls: ArrayLike | None,
    counts: ArrayLike | None,
    leading: tuple[int, ...],
    length: int,
    channels: int,
) -> list[Floats]:
    """Gives their profiles, (rows, length, channels), and their counts, (rows, channels)."""
    if not channels:
        if controls is not None or counts is not None:
            raise ValueError("the model has no control inputs")
        return []
    if controls is None:
        raise ValueError(
            f"the model takes controls, of the shape {(*leading, length, channels)}; "
            "give controls=0 for zeros"
        )

    profile = numbers("controls", controls)
    if profile.ndim or profile != 0:
        profile = _channels_last("controls", profile, length, channels)
        profile = _finite_rows("controls", profile, (*leading, length, channels), rank=2)
    else:
        profile = np.broadcast_to(np.float32(0), (*(leading or (1,)), length, channels))
    if counts is not None:
        counts = numbers("control_counts", counts)
        return [profile, _finite_rows("control_counts", counts, (*leading, channels), 1)]
    sums = profile.sum(axis=1, dtype=np.float64)
    if (sums <= -1).any():
        raise ValueError("a control adds up to -1 or less; controls must hold read counts")
    return [profile, np.log1p(sums).astype(np.float32)]


def read_extra_inputs(
    given: Mapping[str, ArrayLike], shapes: Mapping[str, tuple[int, ...]], leading: tuple[int, ...]
) -> list[Floats]:
    """Gives an array for each of `shapes`, whose first axis is the rows."""
    if not isinstance(given, Mapping):
        raise TypeError(f"inputs must be a dict of arrays by name, not {type(given).__name__}")
    for name in given:
        if name not in shapes:
            takes = f"besides its sequence it takes {', '.join(shapes) or 'none'}"
            raise ValueError(f"the model has no input {name!r}; {takes}")
    arrays = []
    for name, shape in shapes.items():
        if name not in given:
            raise ValueError(
                f"the model has the input {name}, which was not given; give "
                f"inputs={{{name!r}: ARRAY}}, of the shape {(*leading, *shape)}, or 0 for zeros"
            )
        value, place = given[name], f"inputs[{name!r}]"
        array = numbers(place, 0 if isinstance(value, str) and value == "zeros" else value)
        if not array.ndim and array == 0:
            array = np.zeros((*leading, *shape), np.float32)
        elif shape == (1,) and array.shape == leading:
            array = array[..., None]
        arrays.append(read_rows(place, array, leading, shape))
    return arrays


def read_images(value: ArrayLike, size: int) -> Floats:
    images = numbers("images", value)
    if images.shape[-3:] != (size, size, 3) or images.ndim > 4:
        raise ValueError(
            f"images must have the shape ({size}, {size}, 3) or (N, {size}, {size}, 3), "
            f"not {images.shape}"
        )
    if images.dtype == np.uint8:
        return images * np.float32(1 / 255)
    if not 0 <= images.min(initial=0) <= images.max(initial=0) <= 1:
        raise ValueError("images must be uint8, or hold values from 0 to 1")
    return images.astype(np.float32, copy=False)

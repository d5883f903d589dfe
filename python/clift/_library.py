"""Calls into libclift: statuses become exceptions, and handles free themselves."""

from __future__ import annotations

import ctypes
import functools
import itertools
import logging
import operator
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Mapping
from importlib import resources
from typing import Any

from . import _abi

# Loaded with local symbols, so that its HDF5 stays apart from h5py's.
# CDLL releases the GIL during every call.
_library = ctypes.CDLL(str(resources.files(__package__) / "libclift.so"))

HDF5_LOCK = threading.Lock()  # loading and jobs enter HDF5, which takes one thread at a time


class FormatError(ValueError):
    """A file is damaged, or holds what clift does not support."""


class OpenShapeError(ValueError):
    """A model without DNA leaves the shape of an input open."""


_EXCEPTIONS = {
    _abi.ESHAPE: OpenShapeError,
    _abi.EINVAL: ValueError,
    _abi.EFORMAT: FormatError,
    _abi.EIO: OSError,
    _abi.ENOMEM: MemoryError,
}


@functools.cache
def _function(name: str) -> Any:
    function = _library[name]
    function.restype, *function.argtypes = _abi.FUNCTIONS[name]
    return function


def call(name: str, *arguments: Any) -> Any:
    return _function(name)(*arguments)


def attempt(name: str, *arguments: Any) -> None:
    """Calls a function that takes a clift_error last."""
    error = _abi.clift_error()
    status = call(name, *arguments, error)
    if status != _abi.OK:
        raise _EXCEPTIONS.get(status, RuntimeError)(text(error.message))


class Inbox:
    """Keeps what the library logs to `observer`, from the severity `least` up. The rest goes to
    Python's logging."""

    def __init__(self, least: int = _abi.NOTE) -> None:
        lines: list[bytes] = []
        self._lines = lines

        def collect(_context: Any, severity: int, line: bytes) -> None:
            if severity >= least:
                lines.append(line)
            else:
                logging.getLogger("clift").info("%s", text(line))

        self.observer = _abi.clift_observer(message=_abi.MESSAGE(collect))

    def take(self) -> list[str]:
        return [text(self._lines.pop(0)) for _ in range(len(self._lines))]


def warn(line: str) -> None:
    """Blames the nearest caller outside the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(line, stacklevel=level)


def messages(name: str, *arguments: Any) -> list[str]:
    """Calls a function that takes a clift_observer last, and gives what it logged."""
    inbox = Inbox()
    call(name, *arguments, inbox.observer)
    return inbox.take()


def listed(name: str, handle: Handle) -> list[Any]:
    """Calls a function that takes a number last, from 0 until it gives null."""
    items = (call(name, handle, number) for number in itertools.count())
    return list(itertools.takewhile(bool, items))


def text(value: bytes) -> str:
    return value.decode(errors="replace")


def version() -> str:
    return text(call("clift_version"))


def sized(kind: Any, **members: Any) -> Any:
    return kind(size=ctypes.sizeof(kind), **members)


def is_path(value: Any) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def c_string(name: str, value: str | bytes | os.PathLike[Any] | None) -> bytes | None:
    encoded = None if value is None else os.fsencode(value)
    if encoded and b"\0" in encoded:
        raise ValueError(f"{name} holds a null character")
    return encoded


def c_integer(name: str, value: int, least: int = 0, most: int = 2**31 - 1) -> int:
    """ctypes would wrap a value that does not fit."""
    if not least <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return operator.index(value)


def c_choice(name: str, value: str, choices: Mapping[str, int]) -> int:
    if value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")
    return choices[value]


def _free(destructor: Any, pointer: ctypes.c_void_p, process: int, _needs: object) -> None:
    if process == os.getpid():  # a forked child would wait for threads that it does not have
        destructor(pointer)


class Handle:
    """An object of the library. It keeps alive the handles that it was made from."""

    def __init__(self, constructor: str, destructor: str, *arguments: Any) -> None:
        self._as_parameter_ = pointer = ctypes.c_void_p()
        self.close = weakref.finalize(
            self, _free, _function(destructor), pointer, os.getpid(), arguments
        )
        self.close.atexit = False  # a daemon thread may still be using it
        attempt(constructor, *arguments, ctypes.byref(pointer))

"""Loading a model. See docs/python.md."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Union

from . import _abi, _hub
from ._library import (
    HDF5_LOCK,
    Handle,
    OpenShapeError,
    attempt,
    c_choice,
    c_integer,
    c_string,
    messages,
    sized,
    warn,
)
from ._model import Model
from ._run import Shapes

Path = Union[str, os.PathLike[str]]


def _local(path: Path, member: str | None) -> Path:
    is_remote = isinstance(path, str) and path.startswith(_hub.SCHEME)
    return _hub.fetch(str(path), member) if is_remote else path


def _open(
    paths: Sequence[Path], options: _abi.clift_load_options, roles: _abi.clift_model_roles | None
) -> Handle:
    names = (ctypes.c_char_p * len(paths))(*(c_string("path", os.fspath(p)) for p in paths))
    with HDF5_LOCK:
        model = Handle("clift_model_open", "clift_model_free", names, len(paths), options)
    if roles:
        attempt("clift_model_set_roles", model, roles)
    return model


def _open_for(
    paths: Sequence[Path], model_options: _abi.clift_model_options, shapes: Shapes
) -> Handle:
    given = [
        _abi.clift_input_shape(
            c_string("an input's name", name),
            len(shape),
            tuple(c_integer(f"each axis of the input {name}", size, 1) for size in shape),
        )
        for name, shape in shapes.items()
    ]
    options = sized(
        _abi.clift_load_options,
        model=model_options,
        input_shapes=(_abi.clift_input_shape * (len(given) + 1))(*given),
    )
    return _open(paths, options, None)


def load(
    path: Path | Iterable[Path],
    *,
    device: str = "auto",
    threads: int | None = None,
    precision: Literal["exact", "fast"] = "exact",
    model_json: Path | None = None,
    member: str | None = None,
    input_length: int | None = None,
    image_size: int | None = None,
    proj_selector: int | None = None,
    sequence_input: str | None = None,
    profile_output: str | None = None,
    counts_output: str | None = None,
    tasks: int | None = None,
    no_profile: bool = False,
) -> Model:
    """Loads a model, or several as folds whose results are averaged.

    A path is a file, a folder, an archive, or hf://OWNER/NAME[/FOLDER] on the Hugging Face hub.
    The options are those of the command line. Nothing in a model's file is executed.
    """
    if isinstance(path, Mapping):
        raise TypeError("load takes one model or its folds; call it for each named model")
    paths = [path] if isinstance(path, (str, bytes, os.PathLike)) else list(path)
    if not paths:
        raise ValueError("the list of model files is empty")
    paths = [_local(p, member) for p in paths]
    model_options = _abi.clift_model_options(
        json=c_string("model_json", model_json and os.path.abspath(model_json)),
        member=c_string("member", member),
        image_size=0 if image_size is None else c_integer("image_size", image_size, 1),
        has_proj_selector=proj_selector is not None,
        proj_selector=c_integer("proj_selector", proj_selector or 0, -1),
    )
    options = sized(
        _abi.clift_load_options,
        model=model_options,
        input_length=0 if input_length is None else c_integer("input_length", input_length, 1),
    )
    roles = sized(
        _abi.clift_model_roles,
        sequence_input=c_string("sequence_input", sequence_input),
        profile_output=c_string("profile_output", profile_output),
        counts_output=c_string("counts_output", counts_output),
        tasks=0 if tasks is None else c_integer("tasks", tasks, 1),
        no_profile=no_profile,
    )
    device_options = _abi.clift_device_options(
        name=c_string("device", device),
        threads=0 if threads is None else c_integer("threads", threads, 1, 4096),
        precision=c_choice("precision", precision, _abi.PRECISIONS),
    )
    with HDF5_LOCK:
        opened = Handle("clift_device_open", "clift_device_close", device_options)
    reopen = functools.partial(_open_for, [os.path.abspath(p) for p in paths], model_options)
    try:
        model = _open(paths, options, roles)
    except OpenShapeError:
        return Model(None, opened, reopen)
    for line in messages("clift_model_advise", model):
        warn(line)
    return Model(model, opened, reopen)

"""PyTorch modules, through ONNX. See docs/pytorch.md."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import inspect
import io
import itertools
import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import ONE_HOT
from ._library import FormatError, c_integer
from ._load import load
from ._model import Model

INPUT = "sequence"
OPSET = 17  # of the TorchScript exporter; the other chooses its own
TOLERANCES = {"exact": 1e-3, "fast": 0.05}  # relative errors, well above those of rounding

Outputs = dict[str, NDArray[Any]]


class _ExportError(Exception):
    """Why one exporter did not serve, so that the other may be tried."""


def _named_tensors(torch: Any, result: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The tensors in what a module returns: by their keys or fields, else as output_0 and so on."""
    if isinstance(result, torch.Tensor):
        yield name or "output", result
    elif hasattr(result, "_asdict"):
        yield from _named_tensors(torch, result._asdict(), name)
    elif isinstance(result, Mapping):
        for key, value in result.items():
            yield from _named_tensors(torch, value, f"{name}_{key}" if name else str(key))
    elif dataclasses.is_dataclass(result):
        yield from _named_tensors(torch, vars(result), name)
    elif isinstance(result, (tuple, list)):
        for number, value in enumerate(result):
            yield from _named_tensors(torch, value, f"{name or 'output'}_{number}")


def _for_export(torch: Any, module: Any) -> Any:
    """A copy in eval mode, in float32 on the CPU, which returns a flat tuple of tensors.

    It shares the weights that are already so, since a large model may not fit twice.
    """

    class Flat(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, inner: Any) -> None:
            super().__init__()
            self.inner = inner

        def forward(self, sequence: Any) -> tuple[Any, ...]:
            return tuple(tensor for _, tensor in _named_tensors(torch, self.inner(sequence)))

    def converted(tensor: Any) -> Any:
        dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
        if isinstance(tensor, torch.nn.Parameter):
            return torch.nn.Parameter(tensor.detach().to("cpu", dtype), requires_grad=False)
        return tensor.detach().to("cpu", dtype, copy=True)  # a forward pass may update a buffer

    while isinstance(module, torch.nn.DataParallel) or hasattr(module, "_orig_mod"):
        module = getattr(module, "_orig_mod", None) or module.module
    attributes = (value for part in module.modules() for value in vars(part).values())
    tensors = itertools.chain(module.parameters(), module.buffers(), attributes)
    memo = {id(t): converted(t) for t in tensors if isinstance(t, torch.Tensor)}
    try:
        return Flat(copy.deepcopy(module, memo)).eval()
    except Exception as error:
        raise ValueError(
            f"the module cannot be copied for its export ({_summary(error)}); remove what "
            "copy.deepcopy refuses, or call torch.onnx.export yourself and clift.load its file"
        ) from error


def _summary(error: BaseException) -> str:
    """The exporters wrap the cause in pages of advice."""
    while error.__cause__:
        error = error.__cause__
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}"


def _random_dna(torch: Any, length: int, channels_first: bool, seed: int) -> Any:
    """Two sequences, since a module that calls squeeze() would lose a batch of one."""
    bases = np.random.default_rng(seed).integers(4, size=(2, length))
    one_hot = torch.from_numpy(ONE_HOT[bases])
    return one_hot.transpose(1, 2).contiguous() if channels_first else one_hot


def _outputs_of(torch: Any, result: Any) -> Outputs:
    tensors = list(_named_tensors(torch, result))
    names = [name for name, _ in tensors]
    if not names or len({INPUT, *names}) <= len(names):
        raise ValueError(
            f"the module must return tensors with distinct names other than {INPUT}, alone or in "
            f"tuples or dicts, but returns {names or type(result).__name__}"
        )
    return {name: tensor.detach().double().numpy() for name, tensor in tensors}


def _disagreement(ours: Outputs, theirs: Outputs, precision: str = "exact") -> str | None:
    for name, expected in theirs.items():
        if name not in ours or ours[name].shape != expected.shape:
            return f"no {name} of the shape {expected.shape}"
        finite = np.isfinite(expected)
        error = np.linalg.norm(ours[name][finite] - expected[finite])
        if not error <= TOLERANCES[precision] * np.linalg.norm(expected[finite]) + 1e-4:
            return f"other values of {name}"
    return None


def _probe(torch: Any, module: Any, length: int, layouts: list[bool]) -> tuple[bool, Outputs]:
    """Gives whether the module takes its channels first, and its outputs for the seed 0."""
    outputs, failures = {}, []
    for channels_first in layouts:
        dna = _random_dna(torch, length, channels_first, seed=0)
        try:
            result = module(dna)
        except Exception as error:
            failures.append(f"on {tuple(dna.shape)}, {_summary(error)}")
        else:
            outputs[channels_first] = _outputs_of(torch, result)
    if not outputs:
        raise ValueError(
            f"the module does not run on one-hot DNA of {length} bases: {'; '.join(failures)}. "
            "Check the length, and wrap a module with other arguments in one that supplies them"
        )
    if len(outputs) > 1 and _disagreement(outputs[True], outputs[False]):
        warnings.warn(
            "the module runs on both (N, 4, L) and (N, L, 4), with different results, and is "
            "given the first; set channels_first to choose",
            stacklevel=3,
        )
    return next(iter(outputs.items()))


@contextlib.contextmanager
def _exportable(torch: Any) -> Iterator[None]:
    """Turns off the fused attention that has no ONNX form, and keeps the random state."""
    with contextlib.ExitStack() as stack, torch.no_grad(), torch.random.fork_rng(devices=[]):
        if attention := getattr(torch.backends, "mha", None):
            stack.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
            attention.set_fastpath_enabled(False)
        yield


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporters print their progress and doubts, even about an attempt that is then dropped."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            with contextlib.redirect_stderr(io.StringIO()):
                yield
    finally:
        logging.disable(before)


def _exporters(torch: Any) -> dict[str, dict[str, Any]]:
    """TorchScript's is many times quicker. Both put over 2 GB of weights in files of their own."""
    if "dynamo" not in inspect.signature(torch.onnx.export).parameters:
        return {"TorchScript": {"opset_version": OPSET}}
    return {
        "TorchScript": {"dynamo": False, "opset_version": OPSET},
        "torch.export": {"dynamo": True},
    }


def _export_and_load(
    torch: Any, flat: Any, example: Any, settings: dict[str, Any], options: dict[str, Any]
) -> Model:
    with tempfile.TemporaryDirectory(prefix="clift-") as folder:
        path = Path(folder) / f"{type(flat.inner).__name__}.onnx"
        try:
            with _quietly():
                torch.onnx.export(flat, (example,), str(path), input_names=[INPUT], **settings)
        except (MemoryError, OSError):
            raise
        except Exception as error:
            raise _ExportError(f"failed with {_summary(error)}") from error
        try:
            model = load(path, **options)
        except FormatError as error:
            reason = str(error).replace(f"{path}: ", "")
            raise _ExportError(f"wrote a file that clift refuses: {reason}") from error
    model._forget_files()
    return model


def from_torch(
    module: Any, length: int, *, channels_first: bool | None = None, **options: Any
) -> Model:
    """Exports a torch.nn.Module of one-hot DNA through ONNX, and loads the result.

    The module takes (N, 4, length) or, if it fails on that, (N, length, 4); `channels_first`
    chooses outright. It runs in eval mode, and is left as it was. Outputs are named by the keys of
    a dict or the fields of a named tuple, and otherwise "output", or "output_0" and so on.
    Other options are those of `clift.load`.
    """
    try:
        import torch
    except ImportError as error:
        raise ImportError("from_torch needs PyTorch: pip install 'clift[torch]'") from error
    if not isinstance(module, torch.nn.Module):
        raise TypeError(
            f"module must be a torch.nn.Module, not {type(module).__name__}; for a file, "
            "call clift.load"
        )
    length = c_integer("length", length, 1, 2**24)
    layouts = [True, False] if channels_first is None else [bool(channels_first)]

    failures = []
    with _exportable(torch):
        flat = _for_export(torch, module)
        channels_first, expected = _probe(torch, flat.inner, length, layouts)
        probe, example = (_random_dna(torch, length, channels_first, seed) for seed in (0, 1))
        for exporter, settings in _exporters(torch).items():
            settings["output_names"] = list(expected)
            try:
                model = _export_and_load(torch, flat, example, settings, options)
                # Tracing fixes every branch as the example took it, so try other sequences.
                found = model.run({INPUT: probe.numpy()})
                if fault := _disagreement(found, expected, options.get("precision", "exact")):
                    raise _ExportError(
                        f"wrote a file that gives {fault}; the module may branch on its input, "
                        "or be random in eval mode"
                    )
                return model
            except _ExportError as error:
                failures.append(f"\n- the {exporter} exporter {error}")
    raise ValueError(f"cannot export {type(module).__name__}:{''.join(failures)}")

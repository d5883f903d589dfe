"""Model.torch: a model as a PyTorch module. This is the only file that imports torch at its top."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._samples import Samples

if TYPE_CHECKING:
    from ._model import Heads, Model


def _to_numpy(value: Any) -> NDArray[Any]:
    return torch.as_tensor(value).detach().to("cpu", torch.float32).numpy()


class _Outputs(torch.autograd.Function):
    """Some of the model's outputs, as its file has them."""

    @staticmethod
    def forward(ctx: Any, x: Any, module: Module, samples: Samples) -> tuple[Any, ...]:
        ctx.module, ctx.samples = module, samples
        ctx.save_for_backward(x)  # so that PyTorch notices if it is changed in place
        ctx.set_materialize_grads(False)  # an output that the loss does not use then costs nothing
        values = module.model._forward(samples, module.outputs, module.logits)
        dtype = torch.promote_types(x.dtype, torch.float32)
        return tuple(torch.from_numpy(value).to(x.device, dtype) for value in values)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, None, None]:
        (x,), module = ctx.saved_tensors, ctx.module
        weights = {
            output: _to_numpy(gradient)
            for output, gradient in zip(module.outputs, gradients)
            if gradient is not None
        }
        total = module.model._weighted_gradient(ctx.samples, weights, module.logits)
        return torch.from_numpy(total).transpose(1, 2).to(x.device, x.dtype), None, None


class _Tuple(tuple[Any, ...]):
    """Several outputs. Ledidi indexes a model's result as `y[:, target]`, which here chooses among
    the outputs that have no axis of positions, such as a BPNet's log counts."""

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, tuple):
            return super().__getitem__(index)
        columns = [y if y.ndim == 2 else y[:, None] for y in self if y.ndim <= 2]
        if not columns:
            raise TypeError("the model has several outputs; choose one with model.torch(HEAD)")
        return torch.cat(columns, 1)[index]


class Module(torch.nn.Module):
    """See `Model.torch`."""

    def __init__(self, model: Model, heads: Heads, task: int, logits: bool, controls: Any) -> None:
        super().__init__()
        if controls is not None and (np.ndim(controls) or controls != 0):
            raise ValueError("controls can only be 0 here; give tensors to the module, after X")
        if heads is None and task:
            raise ValueError("task needs heads, such as 'counts'")
        self.model, self.logits, self._controls = model, bool(logits), controls
        info = model._info
        self._sums = None if heads is None else model._summed_values(heads, task, logits)
        if self._sums is not None:
            self.outputs = sorted({output for output, _ in self._sums})
        elif model.profile_length:
            self.outputs = [info.logits_output, info.logcounts_output]
        else:
            self.outputs = list(range(info.output_count))
        # Callers ask a module's first parameter for its device and type.
        self.placeholder = torch.nn.Parameter(torch.empty(0), requires_grad=False)

    def __deepcopy__(self, memo: dict[int, Any]) -> Module:
        """Copies share the model, which never changes."""
        memo[id(self.model)] = self.model
        twin = memo[id(self)] = Module.__new__(Module)
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin

    def extra_repr(self) -> str:
        return repr(self.model)

    def forward(self, X: Any, *args: Any) -> Any:
        if hasattr(self, "_NON_LINEAR_OPS"):  # tangermeme sets it on every module that it explains
            raise RuntimeError(
                "tangermeme's DeepLIFT rules cannot reach the layers inside a clift model, so its "
                "scores would be plain gradients; use model.shap for DeepSHAP"
            )
        values = _Outputs.apply(X, self, self._samples(X, args))
        if self._sums is not None:
            flat = {
                output: value.flatten(1) if value.ndim > 1 else value[:, None]
                for output, value in zip(self.outputs, values)
            }
            return torch.stack([flat[output][:, at].sum(1) for output, at in self._sums], 1)
        if self.model.profile_length:
            values = self._as_bpnet_lite(*values)
        return _Tuple(values) if len(values) > 1 else values[0]

    def _samples(self, X: Any, args: tuple[Any, ...]) -> Samples:
        model = self.model
        if tuple(X.shape[1:]) != (4, model.sequence_length):
            raise ValueError(
                f"X must have the shape (N, 4, {model.sequence_length}), not {tuple(X.shape)}"
            )
        if torch.is_grad_enabled() and any(getattr(arg, "requires_grad", False) for arg in args):
            raise ValueError("only X has a gradient; detach the module's other arguments")
        names = list(model.input_shapes)
        if len(args) > (min(2, len(names)) if model.control_channels else len(names)):
            takes = "its controls" if model.control_channels else ", ".join(names) or "nothing"
            raise TypeError(f"after X the model takes {takes}, but got {len(args)} more arguments")
        if len(args) < (1 if model.control_channels else len(names)) and self._controls is None:
            raise TypeError(
                f"after X the model takes {'controls' if model.control_channels else names}; give "
                "them as further arguments (args= in tangermeme), or make the module with "
                "model.torch(controls=0) for zeros"
            )

        samples = Samples(_to_numpy(X).swapaxes(1, 2))
        arrays: list[Any] = [_to_numpy(arg).copy() for arg in args]
        if model.control_channels:
            controls, counts = [*(arrays or [0]), None][:2]
            model._ports.add_arrays(samples, None, controls, counts)
        else:
            inputs = dict.fromkeys(names, 0) | dict(zip(names, arrays))
            model._ports.add_arrays(samples, inputs, None, None)
        return samples

    def _as_bpnet_lite(self, logits: Any, logcounts: Any) -> tuple[Any, Any]:
        """(N, tracks, positions) and (N, counts)."""
        model, rows = self.model, len(logits)
        tracks, positions = sum(model.task_tracks), model.profile_length
        if model._tracks_first:
            logits = logits.reshape(rows, tracks, positions)
        else:
            logits = logits.reshape(rows, positions, tracks).transpose(1, 2).contiguous()
        return logits, logcounts.reshape(rows, model._info.outputs[self.outputs[1]].size)

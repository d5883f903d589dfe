"""The peers' networks in PyTorch. A sequence is an image of one row.

clift-check runs this file too, where there may be no package but PyTorch.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from bpnet import BPNet, Weights


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


class Conv(nn.Module):
    """A convolution with Keras' weights, then perhaps a residual, then perhaps a ReLU."""

    def __init__(
        self, weights: Weights, stride: int = 1, padding: int = 0, dilation: int = 1
    ) -> None:
        super().__init__()
        kernel, bias = (torch.asarray(array, dtype=torch.float32, copy=True) for array in weights)
        kernel = kernel[(None,) * (4 - kernel.ndim)].permute(3, 2, 0, 1)
        self.kernel = nn.Parameter(channels_last(kernel), requires_grad=False)
        self.bias = nn.Parameter(bias, requires_grad=False)
        self.stride, self.padding, self.dilation = [stride] * 2, [padding] * 2, [1, dilation]
        self.fused = False
        self.packed: Tensor | None = None

    def forward(self, x: Tensor, residual: Tensor | None = None, relu: bool = False) -> Tensor:
        if self.fused:
            return self.forward_fused(x, residual, relu)
        y = torch.conv2d(x, self.kernel, self.bias, self.stride, self.padding, self.dilation)
        y = y if residual is None else y.add_(residual)
        return y.relu_() if relu else y

    def forward_fused(self, x: Tensor, residual: Tensor | None, relu: bool) -> Tensor:
        """The oneDNN calls that torch.compile emits for frozen weights, without the long wait."""
        ops, geometry = torch.ops.mkldnn, (self.padding, self.stride, self.dilation, 1)
        if self.packed is None:
            self.packed = ops._reorder_convolution_weight(self.kernel, *geometry, x.shape)
        layer = self.packed, self.bias, *geometry
        if residual is None:
            return ops._convolution_pointwise(x, *layer, "relu" if relu else "none", [], "")
        last = "relu" if relu else None
        return ops._convolution_pointwise.binary(x, residual, *layer, "add", None, last, [], None)

    def transposed(self, m: Tensor) -> Tensor:
        return torch.conv_transpose2d(m, self.kernel, dilation=self.dilation)


def fuse(network: nn.Module, fused: bool) -> None:
    """Weights are packed anew, for the shape of the next batch."""
    for conv in network.modules():
        if isinstance(conv, Conv):
            conv.fused, conv.packed = fused, None


def middle(h: Tensor, length: int) -> Tensor:
    start = (h.shape[-1] - length) // 2
    return h[..., start : start + length]


class SequenceNetwork(nn.Module):
    """Takes (N, 4, 1, L) to logits (N, O, tracks) and log counts, without the controls' part."""

    def __init__(self, model: BPNet, output_length: int = 1000) -> None:
        super().__init__()
        self.first, self.profile, self.counts = map(
            Conv, (model.first, model.profile, model.counts)
        )
        self.dilated = nn.ModuleList(Conv(w, dilation=d) for d, w in model.dilated.items())
        self.relu_first = model.relu_first
        self.profile_span = output_length + len(model.profile[0]) - 1

    def body(self, x: Tensor, relu: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """Attribution gives its own `relu`, to see what goes into each."""

        def activated(conv: nn.Module, x: Tensor) -> Tensor:
            return relu(conv(x)) if relu else conv(x, relu=True)

        h = self.first(x) if self.relu_first else activated(self.first, x)
        for conv in self.dilated:
            skip = h[..., conv.dilation[1] : -conv.dilation[1]]
            if self.relu_first:
                h = conv((relu or torch.relu)(h), skip)
            else:
                h = activated(conv, h) + skip if relu else activated(conv, h).add_(skip)
        return (relu or torch.relu_)(h) if self.relu_first else h

    def logits(self, h: Tensor) -> Tensor:
        return self.profile(middle(h, self.profile_span))[:, :, 0].transpose(1, 2)

    def logcounts(self, h: Tensor) -> Tensor:
        return self.counts(h.mean((2, 3), keepdim=True)).flatten(1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        h = self.body(x)
        return self.logits(h), self.logcounts(h)

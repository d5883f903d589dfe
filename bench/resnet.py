"""A SimCLR network in PyTorch, for the peers."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from checkpoint import Network
from networks import Conv
from simclr_network import EPSILON, Layer


def folded(layer: Layer) -> Conv:
    """Folds the batch norm into the layer."""
    kernel, bias = layer.weights["kernel"], layer.weights.get("bias", 0)
    if norm := layer.norm:
        scale = norm["gamma"] / np.sqrt(norm["moving_variance"] + EPSILON)
        kernel, bias = kernel * scale, (bias - norm["moving_mean"]) * scale + norm.get("beta", 0)
    return Conv((kernel, bias), layer.stride, len(kernel) // 2 if kernel.ndim == 4 else 0)


class Chain(nn.ModuleList):
    def __init__(self, layers: list[Layer]) -> None:
        super().__init__(map(folded, layers))
        self.relus = [layer.relu for layer in layers]

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """A residual joins the last layer, and a ReLU follows."""
        for conv, relu in zip(self, self.relus, strict=True):
            joins = residual is not None and conv is self[-1]
            x = conv(x, residual, relu=True) if joins else conv(x, relu=relu)
        return x


class ResNet(nn.Module):
    """A plain SimCLR network. Takes (N, 3, S, S) to the embedding, projection and logits."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        blocks = network.blocks
        self.stem, self.head = Chain(network.stem), Chain(network.head)
        self.shortcuts = nn.ModuleList(Chain([b.shortcut] if b.shortcut else []) for b in blocks)
        self.branches = nn.ModuleList(Chain(block.branch) for block in blocks)
        self.classifier = folded(network.classifier)
        self.pools = network.variant.image_size > 32

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        h = self.stem(x)
        if self.pools:
            h = torch.max_pool2d(h, 3, 2, ceil_mode=True)  # TensorFlow's SAME, for even sizes
        for shortcut, branch in zip(self.shortcuts, self.branches, strict=True):
            h = branch(h, shortcut(h))
        h = h.mean((2, 3), keepdim=True)
        return tuple(y.flatten(1) for y in (h, self.head(h), self.classifier(h)))

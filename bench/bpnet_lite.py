"""Reads a BPNet that bpnet-lite pickled, without that package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bpnet import BPNet, Weights


class Pickled(nn.Module):
    """Stands for the package's classes, of which only the attributes are wanted."""


def weights(layer: nn.Module) -> Weights:
    state = layer.state_dict()
    return state["weight"].numpy().T, state["bias"].numpy()


def read(path: Path) -> BPNet:
    """For a model without controls. Its padding never reaches the outputs, so it is left out."""
    allowed: list[Any] = [
        (Pickled, "bpnetlite.bpnet.BPNet"),
        (Pickled, "bpnetlite.logging.Logger"),
        (np.float64().__reduce__()[0], "numpy.core.multiarray.scalar"),
        *(np.dtype, np.dtypes.Float32DType, np.dtypes.Float64DType),
        *(nn.ModuleList, nn.Conv1d, nn.ReLU, nn.Linear),
    ]
    with torch.serialization.safe_globals(allowed):
        model = torch.load(path, map_location="cpu")
    dilated = {conv.dilation[0]: weights(conv) for conv in model.rconvs}
    heads = weights(model.fconv), weights(model.linear)
    return BPNet(weights(model.iconv), dilated, *heads, relu_first=False)

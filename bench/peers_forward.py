"""PyTorch and ONNX Runtime as peers for a network's forward pass."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import nn

from networks import channels_last, fuse
from program import CORES
from race import Arrays, Trial

# The network on one batch, and the batches in the form that it likes.
Prepared = tuple[Callable[[Any], Sequence[Any]], list[Any]]
Prepare = Callable[[nn.Module, list[np.ndarray]], Prepared]


def pytorch(network: nn.Module, batches: list[np.ndarray], fused: bool) -> Prepared:
    network = deepcopy(network)
    fuse(network, fused)
    return torch.inference_mode()(network), [channels_last(torch.from_numpy(x)) for x in batches]


def onnx_session(graph: bytes | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(CORES)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def onnx(network: nn.Module, batches: list[np.ndarray]) -> Prepared:
    """The graph has fixed shapes, which ONNX Runtime lays out as it likes."""
    graph, example = io.BytesIO(), (torch.from_numpy(batches[0]),)
    with warnings.catch_warnings(action="ignore"):  # that the exporter is old, and it traces
        torch.onnx.export(network, example, graph, input_names=["x"], dynamo=False)
    session = onnx_session(graph.getvalue())
    return partial(session.run, None), [{"x": np.ascontiguousarray(x)} for x in batches]


def predict(prepared: Prepared, outputs: list[str]) -> Arrays:
    parts = zip(*map(*prepared), strict=True)
    return {name: np.concatenate(part) for name, part in zip(outputs, parts, strict=True)}


LAYER_FORMS = {"fused": partial(pytorch, fused=True), "eager": partial(pytorch, fused=False)}


def forward_peers(
    network: nn.Module,
    x: np.ndarray,
    batch_sizes: Sequence[int],
    outputs: list[str],
    inputs_a_row: int = 1,
    forms: Mapping[str, Prepare] = LAYER_FORMS,
) -> dict[str, Iterator[Trial]]:
    """A step takes all of x, which each batch size must divide. `forms` are PyTorch's."""

    def trials(forms: Mapping[str, Prepare]) -> Iterator[Trial]:
        for form, prepare in forms.items():
            for size in batch_sizes:
                step = partial(predict, prepare(network, np.split(x, len(x) // size)), outputs)
                yield Trial(f"{form}, batch {size}", step, len(x) / inputs_a_row)

    return {"PyTorch": trials(forms), "ONNX Runtime": trials({"fixed shapes": onnx})}

"""Exports a PyTorch model, and records what clift should make of it; see ../checks.py."""

import copy
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from tangermeme.deep_lift_shap import deep_lift_shap

SAMPLES, REFERENCES = 3, 2

logging.getLogger("torch.onnx").setLevel(logging.ERROR)


@dataclass
class Recipe:
    """A model of DNA. A form is EXPORTER-OPSET-BATCH, with N for any batch, and NL any length."""

    build: Callable
    forms: str
    has_rules: bool = False  # tangermeme has one for each of its nonlinearities
    length: int = 96
    channels_last: bool = False
    outputs: tuple = ("y",)

    def model(self):
        return randomized(self.build())

    def record(self, model):
        generator = torch.Generator().manual_seed(0)
        bases = torch.randint(4, (SAMPLES, 1 + REFERENCES, self.length), generator=generator)
        one_hot = F.one_hot(bases, 4).float()
        one_hot = one_hot if self.channels_last else one_hot.mT
        x, references = one_hot[:, 0].contiguous(), one_hot[:, 1:].contiguous()
        record = {"sequence": x, "references": references}
        with torch.no_grad():
            values = torch.utils._pytree.tree_leaves(model(x))
        record |= {f"expected/{name}": y for name, y in zip(self.outputs, values, strict=True)}
        if self.has_rules:
            head, index = self.outputs[-1], values[-1][0].numel() - 1
            scores = tangermeme_scores(model, x, references)
            record[f"scores/{head}:{index}" if index else f"scores/{head}"] = scores
        return {name: tensor.numpy() for name, tensor in record.items()}


def randomized(model):
    """The model, ready to predict, with no weight or statistic left at zero or one.

    Layers that start as the identity would otherwise hide mistakes.
    """
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, values in model.named_parameters():
            if values.ndim > 1:
                values.normal_(0, values.shape[1:].numel() ** -0.5, generator=generator)
            else:
                values.normal_(1 if name.endswith("weight") else 0, 0.2, generator=generator)
        for name, values in model.named_buffers():
            if name.endswith("running_mean"):
                values.normal_(0, 0.2, generator=generator)
            elif name.endswith("running_var"):
                values.uniform_(0.5, 1.5, generator=generator)
    return model.eval()


class LastValue(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return torch.utils._pytree.tree_leaves(self.model(x))[-1].flatten(1)[:, -1:]


def tangermeme_scores(model, x, references):
    """In float64, as a float32 secant is noisy where a value and its reference nearly meet."""
    exact = LastValue(copy.deepcopy(model).double())
    with warnings.catch_warnings(action="error", category=RuntimeWarning):  # of a missing rule
        scores = deep_lift_shap(
            exact, x, references=references, hypothetical=True, warning_threshold=1e-6, device="cpu"
        )
    return scores.float()


def export(model, inputs, outputs, form, path):
    """`inputs` has arrays by name, of at least two samples."""
    exporter, opset, batch = form.split("-")
    samples = int(batch) if batch.isdigit() else 2
    example = tuple(torch.from_numpy(x[:samples]) for x in inputs.values())
    axes = {} if batch.isdigit() else {0: "batch"}
    if batch == "NL":
        axes[1 + int(np.argmax(example[0].shape[1:]))] = "length"
    options = {"input_names": list(inputs), "output_names": list(outputs), "verbose": False}
    if exporter == "dynamo":
        any_size = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
        options |= {"dynamo": True, "dynamic_shapes": [any_size for _ in inputs]}
    else:
        options |= {"dynamo": False, "dynamic_axes": dict.fromkeys(inputs, axes)}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, example, path, opset_version=int(opset), **options)


def without_metadata(path):
    """The model in one piece, and without the stack traces, which are most of a small file."""
    model = onnx.load(path)
    graph = model.graph
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    for item in graph.value_info:
        del item.metadata_props[:]
    return model

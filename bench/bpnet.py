"""BPNet and ChromBPNet as NumPy arrays: read from Keras H5 files, or made up and written to one."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

INPUT_LENGTH, OUTPUT_LENGTH = 2114, 1000

Weights = tuple[np.ndarray, np.ndarray]  # Keras' kernel and bias


@dataclass
class BPNet:
    """The controls only add to the outputs, so their layers are folded into the heads."""

    first: Weights
    dilated: dict[int, Weights]  # by dilation
    profile: Weights
    counts: Weights
    relu_first: bool  # a block is h + conv(relu(h)), not ChromBPNet's h + relu(conv(h))
    control_weights: tuple[np.ndarray, np.ndarray] | None = None  # for the profile and the counts

    def flops(self) -> int:
        """Of one pass as direct convolutions, leaving out the logits that are cropped away."""
        length = INPUT_LENGTH
        products = OUTPUT_LENGTH * self.profile[0].size
        for dilation, (kernel, _) in [(1, self.first), *self.dilated.items()]:
            length -= dilation * (len(kernel) - 1)
            products += length * kernel.size
        return 2 * products


def fold(head: Weights, mixer: Weights) -> tuple[Weights, np.ndarray]:
    """Returns a head with the layer that mixes in the controls, and the controls' weights."""
    own, controls = np.split(mixer[0].reshape(-1, len(mixer[1])), [len(head[1])])
    return (head[0] @ own, head[1] @ own + mixer[1]), controls


def read(path: Path) -> BPNet:
    with h5py.File(path) as file:
        layers = json.loads(file.attrs["model_config"])["config"]["layers"]

        def of_class(name: str) -> list[Any]:
            return [layer["config"] for layer in layers if layer["class_name"] == name]

        def weights(config: Any) -> Weights:
            group = file["model_weights"][config["name"]]
            kernel, bias = (group[name][()] for name in group.attrs["weight_names"])
            return kernel, bias

        first, *convs = of_class("Conv1D")
        dilated = {c["dilation_rate"][0]: weights(c) for c in convs if c["dilation_rate"] != [1]}
        profile = [weights(conv) for conv in convs[len(dilated) :]]
        counts = [weights(dense) for dense in of_class("Dense")]
        model = BPNet(weights(first), dilated, profile[0], counts[0], bool(of_class("ReLU")))

    if len(profile) > 1:
        model.profile, for_profile = fold(*profile)
        model.counts, for_counts = fold(*counts)
        model.control_weights = for_profile, for_counts
    return model


class RandomModel:
    """A Keras H5 file, with the weights that Keras starts from: Glorot uniform, and zero biases."""

    def __init__(self, seed: int = 0) -> None:
        self.random = np.random.default_rng(seed)
        self.layers: list[dict[str, Any]] = []
        self.kernels: dict[str, np.ndarray] = {}

    def add(self, kind: str, *inputs: str, shape: tuple[int, ...] = (), **config: Any) -> str:
        name = config.setdefault("name", f"{kind.lower()}_{len(self.layers)}")
        calls = [[[source, 0, 0, {}] for source in inputs]] if inputs else []
        layer = {"class_name": kind, "name": name, "config": config, "inbound_nodes": calls}
        self.layers.append(layer)
        if shape:
            limit = np.sqrt(6 / (np.prod(shape[:-2]) * sum(shape[-2:])))
            self.kernels[name] = self.random.uniform(-limit, limit, shape).astype(np.float32)
        return name

    def conv(self, x: str, shape: tuple[int, int, int], dilation: int, activation: str) -> str:
        sizes = {"filters": shape[2], "kernel_size": [shape[0]], "dilation_rate": [dilation]}
        return self.add("Conv1D", x, shape=shape, activation=activation, padding="valid", **sizes)

    def write(self, path: Path, outputs: list[str]) -> None:
        inputs = [layer["name"] for layer in self.layers if layer["class_name"] == "InputLayer"]
        graph = {
            "name": "chrombpnet",
            "layers": self.layers,
            "input_layers": [[name, 0, 0] for name in inputs],
            "output_layers": [[name, 0, 0] for name in outputs],
        }
        with h5py.File(path, "w") as file:
            file.attrs["model_config"] = json.dumps({"class_name": "Functional", "config": graph})
            file.create_group("model_weights").attrs["layer_names"] = list(self.kernels)
            for name, kernel in self.kernels.items():
                group = file["model_weights"].create_group(name)
                group.attrs["weight_names"] = roles = [f"{name}/kernel:0", f"{name}/bias:0"]
                group[roles[0]], group[roles[1]] = kernel, np.zeros(kernel.shape[-1], np.float32)


def write_random_chrombpnet(
    path: Path, filters: int, depth: int, length: int = INPUT_LENGTH, seed: int = 0
) -> None:
    model = RandomModel(seed)
    add, conv = model.add, model.conv

    sequence = add("InputLayer", batch_input_shape=[None, length, 4])
    h = conv(sequence, (21, 4, filters), 1, "relu")
    for dilation in (2 << i for i in range(depth)):
        branch = conv(h, (3, filters, filters), dilation, "relu")
        h = add("Add", branch, add("Cropping1D", h, cropping=[dilation] * 2))
    logits = conv(h, (75, filters, 1), 1, "linear")
    mean = add("GlobalAveragePooling1D", h)
    model.write(path, [add("Flatten", logits), add("Dense", mean, shape=(filters, 1), units=1)])


def write_cheap_model(path: Path, seed: int, controls: int = 0) -> None:
    """It has ChromBPNet's input and outputs, and next to no arithmetic. Nearly every base reaches
    both outputs, so that its results compress as little as a real model's do."""
    model, filters, stride = RandomModel(seed), 4, 8
    add, conv = model.add, model.conv

    sequence = add("InputLayer", batch_input_shape=[None, INPUT_LENGTH, 4])
    sizes: dict[str, Any] = {"filters": filters, "kernel_size": [stride], "strides": [stride]}
    h = add("Conv1D", sequence, shape=(stride, 4, filters), activation="relu", **sizes)
    span = INPUT_LENGTH // stride - OUTPUT_LENGTH // filters
    logits = conv(h, (2, filters, filters), span, "linear")
    logits = add("Reshape", logits, target_shape=[OUTPUT_LENGTH, 1])
    mean = add("GlobalAveragePooling1D", h)
    if controls:
        shape = [None, OUTPUT_LENGTH, controls]
        profile = add("InputLayer", batch_input_shape=shape, name="profile_bias_input_0")
        counts = add("InputLayer", batch_input_shape=[None, controls], name="counts_bias_input_0")
        logits = conv(add("Concatenate", logits, profile), (1, 1 + controls, 1), 1, "linear")
        mean = add("Concatenate", mean, counts)
    model.write(path, [logits, add("Dense", mean, shape=(filters + controls, 1), units=1)])

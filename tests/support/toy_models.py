"""Small Keras models without a profile: written with h5py, and computed in float64 with NumPy."""

import csv
import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np

FIXTURES = Path(__file__).parents[1] / "fixtures"
GENOME = FIXTURES / "genome" / "genome.fa"
LENGTH, FILTERS, POSITIONS, TRACKS = 40, 6, 36, 3

# Between them they need every kind of quoting, and two become one when made safe for a file.
CLASSES = ["T cell, CD4", "T cell", "CD4", "L2/3", "L2_3", "=1+1", 'the "best"', "β:1", "0-1", "3"]

ACTIVATIONS = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "softmax": lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True),
}


def one_hot(sequences):
    return np.array([[[b == base for base in "ACGT"] for b in s] for s in sequences], np.float64)


def random_sequences(count, seed=0):
    return ["".join(row) for row in np.random.RandomState(seed).choice([*"ACGT"], (count, LENGTH))]


class Toy:
    """Its outputs are some of these:

    out     `size` values, from the whole sequence and from the input `extra`, if it has a `width`
    tracks  (POSITIONS, TRACKS), through a softplus
    flat    those, flattened
    joined  `out`, and then two more values through a sigmoid
    """

    def __init__(
        self, path, outputs=("out",), size=3, activation="sigmoid", width=0, classes=(), seed=0
    ):
        self.path, self.outputs, self.activation = Path(path), outputs, activation
        self.width, self._layers, self._weights = width, [], {}
        self._random = np.random.RandomState(seed)

        self._add("InputLayer", "sequence", [], batch_input_shape=[None, LENGTH, 4])
        self._convolve("conv", "sequence", (5, 4, FILTERS), "tanh")
        self._add("Flatten", "features", ["conv"])
        if width:
            self._add("InputLayer", "extra", [], batch_input_shape=[None, width])
            self._add("Concatenate", "both", ["features", "extra"], axis=-1)
        shape = (POSITIONS * FILTERS + width, size)
        source = "both" if width else "features"
        self._add("Dense", "out", [source], shape, units=size, activation=activation)
        if {"tracks", "flat"} & {*outputs}:
            self._convolve("tracks", "conv", (1, FILTERS, TRACKS), "softplus")
        if "flat" in outputs:
            self._add("Flatten", "flat", ["tracks"])
        if "joined" in outputs:
            self._add("Dense", "two", [source], (shape[0], 2), units=2, activation="sigmoid")
            self._add("Concatenate", "joined", ["out", "two"], axis=-1)
        self._save()
        if classes:
            names = self.path.with_name(f"{self.path.stem}_output_classes.tsv")
            names.write_text("".join(f"{name}\n" for name in classes))

    def _add(self, kind, name, sources, shape=None, **config):
        inbound = [[[source, 0, 0, {}] for source in sources]] if sources else []
        config["name"] = name
        self._layers.append(dict(class_name=kind, name=name, config=config, inbound_nodes=inbound))
        if shape:
            kernel = self._random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))
            bias = self._random.normal(size=shape[-1])
            self._weights[name] = {"kernel": np.float32(kernel), "bias": np.float32(bias)}

    def _convolve(self, name, source, shape, activation):
        options = dict(filters=shape[2], kernel_size=[shape[0]], activation=activation)
        self._add("Conv1D", name, [source], shape, **options)

    def _save(self):
        inputs = ["sequence", "extra"] if self.width else ["sequence"]
        config = {
            "layers": self._layers,
            "input_layers": [[name, 0, 0] for name in inputs],
            "output_layers": [[name, 0, 0] for name in self.outputs],
        }
        with h5py.File(self.path, "w") as file:
            file.attrs["keras_version"] = "2.15.0"
            file.attrs["model_config"] = json.dumps({"class_name": "Functional", "config": config})
            layers = file.create_group("model_weights")
            layers.attrs["layer_names"] = list(self._weights)
            for layer, weights in self._weights.items():
                group = layers.create_group(layer)
                group.attrs["weight_names"] = [f"{layer}/{name}:0" for name in weights]
                for name, values in weights.items():
                    group[f"{layer}/{name}:0"] = values

    def __call__(self, sequences, extra=None, logits=False):
        def layer(name, x, activation):
            kernel, bias = self._weights[name].values()
            result = x @ kernel.reshape(-1, len(bias)) + bias
            return result if logits and name != "conv" else ACTIVATIONS[activation](result)

        x = sequences if isinstance(sequences, np.ndarray) else one_hot(sequences)
        windows = np.concatenate([x[:, tap : tap + POSITIONS] for tap in range(5)], axis=-1)
        hidden = layer("conv", windows, "tanh")
        features = hidden.reshape(len(x), -1)
        if self.width:
            features = np.hstack([features, np.broadcast_to(extra, (len(x), self.width))])
        values = {"out": layer("out", features, self.activation)}
        if "tracks" in self._weights:
            values["tracks"] = layer("tracks", hidden, "softplus")
            values["flat"] = values["tracks"].reshape(len(x), -1)
        if "two" in self._weights:
            values["joined"] = np.hstack([values["out"], layer("two", features, "sigmoid")])
        return {name: values[name] for name in self.outputs}

    def deltas(self, sequence, window, **options):
        """By output: (window, 4, ...), the change after each substitution."""
        first = LENGTH // 2 - window // 2
        mutated = [
            sequence[:at] + base + sequence[at + 1 :]
            for at in range(first, first + window)
            for base in "ACGT"
        ]
        before, after = self([sequence], **options), self(mutated, **options)
        return {
            name: (after[name] - before[name]).reshape(window, 4, *before[name].shape[1:])
            for name in self.outputs
        }


def write_fasta(path, sequences):
    Path(path).write_text("".join(f">s{i}\n{bases}\n" for i, bases in enumerate(sequences)))


def read_table(path):
    with open(path, newline="") as file:
        headings, *rows = csv.reader(file, delimiter="\t")
    assert len(set(headings)) == len(headings)
    return dict(zip(headings, map(np.array, zip(*rows, strict=True)), strict=True))


def run(line, *more, status=0, **options):
    """Runs a job on the CPU, into the folder `out`. Returns what it logged."""
    words = [*line.split(), *map(str, more), "--device", "cpu", "-o", "out"]
    done = subprocess.run([os.environ["CLIFT"], *words], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr

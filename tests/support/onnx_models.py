"""Small ONNX models in PyTorch's order of axes, with ONNX Runtime as their reference."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

LENGTH = 40


class Network:
    """Each op is a method, which takes names and arrays, and gives the name of its result."""

    def __init__(self, seed=0):
        self._random = np.random.RandomState(seed)
        self._nodes, self._weights, self._inputs = [], [], []

    def input(self, name, *shape, kind=TensorProto.FLOAT):
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["N", *shape]))
        return name

    def weights(self, *shape):
        return np.float32(self._random.normal(size=shape) / np.sqrt(np.prod(shape[1:])))

    def __getattr__(self, op):
        def add(*operands, name=None, **attributes):
            inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
            name = name or f"value{len(self._nodes)}"
            self._nodes.append(helper.make_node(op, inputs, [name], **attributes))
            return name

        return add

    def _constant(self, values):
        self._weights.append(numpy_helper.from_array(np.asarray(values), f"w{len(self._weights)}"))
        return self._weights[-1].name

    def conv(self, x, filters, channels, taps, name=None):
        return self.Conv(x, self.weights(filters, channels, taps), self.weights(filters), name=name)

    def pooled(self, x, values, channels, name=None):
        mean = self.ReduceMean(x, axes=[2], keepdims=0)
        return self.Gemm(mean, self.weights(values, channels), transB=1, name=name)

    def save(self, path, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "test", self._inputs, results, self._weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return Reference(path)


class Reference:
    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.path, self._session = path, onnxruntime.InferenceSession(path, options)

    def __call__(self, *arrays):
        inputs = {port.name: x for port, x in zip(self._session.get_inputs(), arrays, strict=True)}
        names = (port.name for port in self._session.get_outputs())
        return dict(zip(names, self._session.run(None, inputs), strict=True))


def dna(sequences):
    """(N, 4, L)"""
    return np.float32([[[letter == base for letter in s] for base in "ACGT"] for s in sequences])


def tracks(path, names=("tracks",), extra=None, length=LENGTH, seed=0):
    """Each output is (3, 36). The input `extra` is (2, 40)."""
    net = Network(seed)
    x = net.input("input.1", 4, length)
    if extra:
        x = net.Concat(x, net.input(extra, 2, length), axis=1)
    hidden = net.Tanh(net.conv(x, 6, 6 if extra else 4, 5))
    return net.save(path, *(net.conv(hidden, 3, 6, 1, name) for name in names))


def bpnet(path, names=("y_profile", "y_counts"), strands=2, control=False, bias=False):
    """As bpnet-lite's, with the outputs (strands, 30) and (1)."""
    net = Network()
    x = net.input("X", 4, LENGTH)
    hidden, channels = net.Relu(net.conv(x, 6, 4, 7)), 6
    if control:
        cropped = net.Slice(net.input("X_ctl", 2, LENGTH), [3], [-3], [2])
        hidden, channels = net.Concat(hidden, cropped, axis=1), 8
    counts = net.pooled(hidden, 1, channels)
    if bias:
        counts = net.Log(net.Add(net.Exp(counts), net.Exp(net.pooled(x, 1, 4))))
    net.conv(hidden, strands, channels, 5, names[0])
    net.Identity(counts, name=names[1])
    return net.save(path, *names)


def contacts(path):
    """A map of (2, 6, 6) from the sums of two positions' features, as in Akita."""
    net = Network()
    hidden = net.Tanh(net.conv(net.input("sequence", 4, LENGTH), 3, 4, 5))
    binned = net.AveragePool(hidden, kernel_shape=[6], strides=[6])
    pairs = net.Add(net.Unsqueeze(binned, [2]), net.Unsqueeze(binned, [3]))
    return net.save(path, net.Conv(pairs, net.weights(2, 3, 3, 3), pads=[1] * 4, name="map"))


def steep(path):
    """It weighs each base by about 1e8. Shuffles keep their counts, so vast scores must cancel."""
    net = Network()
    vast = net.Mul(net.input("sequence", 4, LENGTH), np.float32(1e8))
    return net.save(path, net.pooled(vast, 1, 4, "y"))


def masked(path):
    """Finite, but through an infinity: exp(log(relu(x)))."""
    net = Network()
    hidden = net.Exp(net.Log(net.Relu(net.conv(net.input("sequence", 4, LENGTH), 3, 4, 5))))
    return net.save(path, net.pooled(hidden, 1, 3, "y"))


def tagger(path):
    """Token ids from 0 to 49 and a mask, of any length, to floats, integers and a single value."""
    net = Network()
    ids = net.input("ids", "L", kind=TensorProto.INT64)
    mask = net.input("/mask", "L", kind=TensorProto.INT64)
    weights = net.Unsqueeze(net.Cast(mask, to=TensorProto.FLOAT), [2])
    embedded = net.Mul(net.Gather(net.weights(50, 8), ids), weights)
    logits = net.MatMul(embedded, net.weights(8, 5), name="/head/MatMul_output_0")
    mean = net.ReduceMean(logits, axes=[1, 2], keepdims=0, name="mean")
    return net.save(path, logits, net.Add(ids, mask, name="sum"), mean)

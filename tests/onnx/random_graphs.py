"""Seeded random ONNX graphs of one input and one output.

The axis of samples wanders, as it does in PyTorch's attention and recurrent layers.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from onnx import TensorProto, helper, numpy_helper

N = -1  # in a shape, the axis of samples
MOST_AXES, MOST_CELLS = 5, 3000  # of a tensor; the cells are those of one sample
END = 2**62  # of a slice


@dataclass
class Tensor:
    name: str
    shape: list

    @property
    def rank(self):
        return len(self.shape)

    @property
    def batch_axis(self):
        return self.shape.index(N)

    @property
    def cells(self):
        return -prod(self.shape)

    def resized(self, axis, *sizes):
        """The shape, with one axis replaced by any number."""
        return [*self.shape[:axis], *sizes, *self.shape[axis + 1 :]]


class RandomGraph:
    """`batch` is a fixed size, or None. A step gives None if it cannot apply to its tensor."""

    def __init__(self, seed, batch, mixes=False, takes_dna=False):
        self.random, self.batch = np.random.default_rng(seed), batch
        self.nodes, self.constants = [], []
        if takes_dna:
            shape = self.random.permutation([4, self.pick([6, 12, 25, 40])]).tolist()
        else:
            shape = [self.size() for _ in range(self.between(1, 3))]
        self.input = x = Tensor("sequence", [N, *shape])
        self.tensors = [x]
        steps = self.between(3, 9)
        mixing_step = self.between(0, steps - 1) if mixes else None
        for step in range(steps):
            x = self.grow(x, MIXING_STEPS if step == mixing_step else STEPS)
        x = self.samples_first(x)
        self.output = self.reshape(x, [N, x.cells]) if x.rank > 4 else x

    def model(self):
        def info(tensor):
            shape = [self.batch or "batch", *tensor.shape[1:]]
            return [helper.make_tensor_value_info(tensor.name, TensorProto.FLOAT, shape)]

        graph = helper.make_graph(
            self.nodes, "random", info(self.input), info(self.output), self.constants
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def grow(self, x, steps):
        while True:
            counts = len(self.nodes), len(self.constants)
            y = self.pick(steps)(self, x)
            if y and y.rank <= MOST_AXES and 0 < y.cells <= MOST_CELLS and min(y.shape) >= N:
                self.tensors.append(y)
                return y
            del self.nodes[counts[0] :], self.constants[counts[1] :]

    # Choices

    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def pick(self, choices):
        return choices[self.between(0, len(choices) - 1)]

    def size(self):
        return self.pick([1, 2, 3, 4, 5, 6, 8, 12])

    def axis(self, x):
        """Any but that of the samples. Every tensor has one."""
        return self.pick([axis for axis in range(x.rank) if axis != x.batch_axis])

    def spelled(self, x, axis):
        return self.pick([axis, axis - x.rank])

    # Nodes

    def node(self, op, inputs, shape=None, **attributes):
        """A list among the inputs is a constant of integers."""
        names = [self.name_of(x) for x in inputs]
        name = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return Tensor(name, shape)

    def name_of(self, x):
        if x is None or isinstance(x, Tensor):
            return x.name if x else ""
        array = np.array(x, np.int64) if isinstance(x, list | int) else x
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, shape, fan_in=1):
        return np.asarray(self.random.normal(0, fan_in**-0.5, shape), np.float32)

    def sizes(self, shape):
        """A shape as a tensor, with the batch as a number or read from the input."""
        if self.batch and self.between(0, 1):
            return [self.batch if size == N else size for size in shape]
        batch = self.node("Shape", [self.input], end=1)
        return self.node("Concat", [batch if size == N else [size] for size in shape], axis=0)

    def reshape(self, x, shape):
        return self.node("Reshape", [x, shape if self.between(0, 1) else self.sizes(shape)], shape)

    def permute(self, x, order):
        return self.node("Transpose", [x], [x.shape[axis] for axis in order], perm=order)

    def samples_first(self, x):
        others = [axis for axis in range(x.rank) if axis != x.batch_axis]
        return self.permute(x, [x.batch_axis, *others])

    def reduce_axes(self, x, axes, keep):
        shape = [
            1 if a in axes else size for a, size in enumerate(x.shape) if keep or a not in axes
        ]
        op = self.pick(["ReduceSum", "ReduceMean", "ReduceMax"])
        return self.node(op, [x, [self.spelled(x, a) for a in axes]], shape, keepdims=keep)

    def arithmetic(self, x, other, shape):
        op = self.pick(["Add", "Sub", "Mul"])
        return self.node(op, self.pick([[x, other], [other, x]]), shape)

    # Steps that keep the samples apart

    def transpose(self, x):
        return self.permute(x, self.random.permutation(x.rank).tolist())

    def regroup(self, x):
        """Gives new sizes to the axes on one side of the samples."""
        before, after = x.shape[: x.batch_axis], x.shape[x.batch_axis + 1 :]
        side = self.pick([before, after])
        rest, sizes = prod(side), []
        for _ in range(self.between(0, 2)):
            sizes.append(self.pick([size for size in range(1, rest + 1) if rest % size == 0]))
            rest //= sizes[-1]
        side[:] = *sizes, rest
        return self.reshape(x, [*before, N, *after])

    def squeeze(self, x):
        axis = self.axis(x)
        if x.shape[axis] == 1 and x.rank > 2:
            return self.node("Squeeze", [x, [self.spelled(x, axis)]], x.resized(axis))
        return self.node("Unsqueeze", [x, [axis]], x.resized(axis, 1, x.shape[axis]))

    def slice(self, x):
        axis, step = self.axis(x), self.pick([1, 1, 2, 3, -1, -2])
        size = x.shape[axis]
        start = self.between(-size, size - 1)
        stop = self.pick([self.between(-size, size), END if step > 0 else -END])
        shape = x.resized(axis, len(range(size)[start:stop:step]))
        return self.node("Slice", [x, [start], [stop], [self.spelled(x, axis)], [step]], shape)

    def gather(self, x):
        axis = self.axis(x)
        count = self.pick([(), (1,), (3,)] if x.rank > 2 else [(1,), (3,)])
        indices = np.asarray(self.random.integers(-x.shape[axis], x.shape[axis], count))
        return self.node("Gather", [x, indices], x.resized(axis, *count), axis=axis)

    def pad(self, x):
        axis, before, after = self.axis(x), self.between(0, 3), self.between(0, 3)
        pads = [0] * 2 * x.rank
        pads[axis], pads[x.rank + axis] = before, after
        modes = ["constant", "edge", "reflect"][: 3 if max(pads) < x.shape[axis] else 2]
        inputs = [x, pads, self.weights(())][: self.between(2, 3)]
        shape = x.resized(axis, before + x.shape[axis] + after)
        return self.node("Pad", inputs, shape, mode=self.pick(modes))

    def concat(self, x):
        axis = self.axis(x)
        fitting = [y for y in self.tensors if y.rank == x.rank and y.shape[axis] != N]
        y = self.pick([y for y in fitting if y.resized(axis) == x.resized(axis)] or [x])
        shape = x.resized(axis, x.shape[axis] + y.shape[axis])
        return self.node("Concat", [x, y], shape, axis=self.spelled(x, axis))

    def repeat(self, x):
        axis = self.axis(x)
        shape = x.resized(axis, 3 * x.shape[axis])
        if x.shape[axis] == 1:
            return self.node("Expand", [x, self.sizes(shape)], shape)
        return self.node("Tile", [x, [3 if a == axis else 1 for a in range(x.rank)]], shape)

    def with_constant(self, x):
        shape = [3 if size == 1 and self.between(0, 1) else size for size in x.shape]
        own = [
            new if new != old or (old != N and self.between(0, 1)) else 1
            for old, new in zip(x.shape, shape, strict=True)
        ]
        while own and own[0] == 1 and self.between(0, 1):
            del own[0]
        return self.arithmetic(x, self.weights(own), shape)

    def with_tensor(self, x):
        """An earlier one that broadcasts against it, or its own summary."""
        fitting = [
            y
            for y in self.tensors
            if y is not x
            and (y.rank, y.batch_axis) == (x.rank, x.batch_axis)
            and all(a == b or 1 in (a, b) for a, b in zip(x.shape, y.shape, strict=True))
        ]
        y = self.pick(fitting) if fitting else self.reduce_axes(x, [self.axis(x)], keep=1)
        return self.arithmetic(x, y, list(map(max, x.shape, y.shape)))

    def outer(self, x):
        axis = self.axis(x)
        size = x.shape[axis]
        column, row = (self.reshape(x, x.resized(axis, *pair)) for pair in [(size, 1), (1, size)])
        return self.arithmetic(column, row, x.resized(axis, size, size))

    def reduce(self, x):
        axes = list({self.axis(x), self.axis(x)})
        return self.reduce_axes(x, axes, keep=self.between(x.rank - len(axes) < 2, 1))

    def activate(self, x):
        return self.node(self.pick(["Relu", "Tanh", "Sigmoid", "Neg", "Abs"]), [x], x.shape)

    def softmax(self, x):
        bounded = self.node("Tanh", [x])
        op = self.pick(["Softmax", "LogSoftmax"])
        return self.node(op, [bounded], x.shape, axis=self.spelled(x, self.axis(x)))

    def normalize(self, x):
        axis = self.axis(x)
        if axis < x.batch_axis:
            return None
        scale, shift = (self.weights(x.shape[axis:]) for _ in range(2))
        return self.node("LayerNormalization", [x, scale, shift], x.shape, axis=axis, epsilon=0.1)

    def dense(self, x):
        """The weights are on either side, and may differ along the leading axes."""
        axis, size = x.rank - self.between(1, 2), self.size()
        if x.shape[axis] == N:
            return None
        leading = [max(size, 1) for size in x.shape[:-2]] if self.between(0, 2) == 0 else []
        if axis == x.rank - 1:
            inputs = [x, self.weights([*leading, x.shape[axis], size], x.shape[axis])]
        else:
            inputs = [self.weights([*leading, size, x.shape[axis]], x.shape[axis]), x]
        return self.node("MatMul", inputs, x.resized(axis, size))

    def product(self, x):
        if N in x.shape[-2:]:
            return None
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        other = self.permute(self.node("Tanh", [x], x.shape), order)
        return self.node("MatMul", [x, other], x.resized(x.rank - 1, x.shape[-2]))

    def einsum(self, x):
        """With weights or with itself, whose letters are kept, summed or shared at random."""
        letters = "abcde"[: x.rank]
        sizes = dict(zip(letters, x.shape, strict=True)) | {"z": self.size()}
        own = [letter for letter in letters if sizes[letter] != N]
        if self.between(0, 1):
            theirs = [letter for letter in own if self.between(0, 1)] + ["z"]
            self.random.shuffle(theirs)
            other = self.weights([sizes[letter] for letter in theirs], x.cells)
        else:
            renamed = self.pick(own)
            theirs, sizes["z"] = letters.replace(renamed, "z"), sizes[renamed]
            other = self.node("Tanh", [x])
        kept = [letter for letter in sizes if letter not in own or self.between(0, 1)]
        self.random.shuffle(kept)
        equation = f"{letters},{''.join(theirs)}->{''.join(kept)}"
        return self.node("Einsum", [x, other], [sizes[k] for k in kept], equation=equation)

    def recurrent(self, x):
        if x.rank != 3:
            return None
        x = self.permute(self.samples_first(x), self.pick([[1, 0, 2], [2, 0, 1]]))
        op, gates = self.pick([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
        direction, count = self.pick([("forward", 1), ("reverse", 1), ("bidirectional", 2)])
        units, (steps, _, width) = self.size(), x.shape
        weights = [self.weights([count, gates * units, size], size) for size in (width, units)]
        inputs = [self.node("Tanh", [x]), *weights, self.weights([count, 2 * gates * units], 4)]
        attributes = {"linear_before_reset": self.between(0, 1)} if op == "GRU" else {}
        shape = [steps, count, N, units]
        y = self.node(op, inputs, shape, hidden_size=units, direction=direction, **attributes)
        if self.between(0, 1):
            return y
        self.nodes[-1].output[:] = "", y.name
        return Tensor(y.name, shape[1:])

    def resize(self, x):
        if x.rank not in (3, 4):
            return None
        x = self.samples_first(x)
        shape = [N, x.shape[1], *(self.between(2, 2 * size + 1) for size in x.shape[2:])]
        attributes = {
            "mode": self.pick(["nearest", "linear"]),
            "coordinate_transformation_mode": self.pick(
                ["asymmetric", "half_pixel", "align_corners"]
            ),
            "nearest_mode": self.pick(["floor", "round_prefer_floor"]),
        }
        return self.node("Resize", [x, None, None, self.sizes(shape)], shape, **attributes)

    def masked(self, x):
        mask = self.random.random([self.pick([1, max(size, 1)]) for size in x.shape]) < 0.5
        mask.flat[0] = True  # or the result might be a constant
        other = self.pick([self.weights(()), self.node("Tanh", [x])])
        return self.node("Where", self.pick([[mask, x, other], [~mask, other, x]]), x.shape)

    def window(self, x):
        """A convolution, a transposed one or a pooling, in one or two dimensions."""
        if x.rank not in (3, 4):
            return None
        x = self.samples_first(x)
        op = self.pick(["Conv", "Conv", "ConvTranspose", "MaxPool", "AveragePool"])
        channels, lengths = x.shape[1], np.array(x.shape[2:])
        taps, strides = (self.random.integers(1, 4, len(lengths)) for _ in range(2))
        dilations = self.random.integers(1, 3 if "Conv" in op else 2, len(lengths))
        pads = self.random.integers(0, taps, (2, len(lengths)))
        span = dilations * (taps - 1) + 1
        attributes = {"kernel_shape": taps, "strides": strides, "pads": pads.ravel()}
        if op == "ConvTranspose":
            lengths = (lengths - 1) * strides + span - pads.sum(0)
        else:
            lengths = (lengths + pads.sum(0) - span) // strides + 1
        if lengths.min() < 1:
            return None
        if "Pool" in op:
            return self.node(op, [x], [N, channels, *lengths.tolist()], **attributes)

        groups = self.pick([1, *(size for size in (1, 2, channels) if channels % size == 0)])
        filters = groups * self.between(1, 4)
        pair = [filters, channels // groups] if op == "Conv" else [channels, filters // groups]
        inputs = [x, self.weights([*pair, *taps], channels * prod(taps)), self.weights([filters])]
        shape = [N, filters, *lengths.tolist()]
        return self.node(op, inputs, shape, group=groups, dilations=dilations, **attributes)

    def merged(self, x):
        """A step on a tensor whose samples share an axis with a neighbour, as heads do."""
        axis = x.batch_axis - self.between(0, 1)
        if not 0 <= axis < x.rank - 1 or x.rank < 3:
            return None
        pair = x.shape[axis : axis + 2]
        shape = [*x.shape[:axis], N, *x.shape[axis + 2 :]]
        step = self.pick([RandomGraph.dense, RandomGraph.product, RandomGraph.softmax])
        y = step(self, self.node("Reshape", [x, shape], shape))
        return y and self.reshape(y, y.resized(y.batch_axis, *pair))

    # Steps that mix them

    def against_batch_summary(self, x):
        return self.arithmetic(x, self.reduce_axes(x, [x.batch_axis], keep=1), x.shape)

    def against_first_sample(self, x):
        return self.arithmetic(x, self.node("Gather", [x, [0]], axis=x.batch_axis), x.shape)

    def batch_softmax(self, x):
        return self.node("Softmax", [self.node("Tanh", [x])], x.shape, axis=x.batch_axis)

    def batch_reversal(self, x):
        return self.node("Slice", [x, [-1], [-END], [x.batch_axis], [-1]], x.shape)

    def batch_rotation(self, x):
        ranges = ([1], [END]), ([0], [1])
        parts = [self.node("Slice", [x, *bounds, [x.batch_axis]]) for bounds in ranges]
        return self.node("Concat", parts, x.shape, axis=x.batch_axis)

    def reshape_for_transpose(self, x):
        """The classic mistake."""
        return self.reshape(x, x.shape[1:] + x.shape[:1])

    def attention_across_samples(self, x):
        rows = self.reshape(self.samples_first(x), [N, x.cells])
        scores = self.node("MatMul", [rows, self.permute(rows, [1, 0])])
        return self.node("MatMul", [self.node("Tanh", [scores]), rows], rows.shape)

    def constant_for_each_sample(self, x):
        shape = [self.batch if size == N else 1 for size in x.shape]
        return self.batch and self.arithmetic(x, self.weights(shape), x.shape)


def steps(names):
    return [getattr(RandomGraph, name) for name in names.split()]


STEPS = steps(
    "transpose transpose regroup regroup squeeze slice gather pad concat repeat with_constant "
    "with_tensor outer reduce activate softmax normalize dense product window window "
    "merged einsum recurrent resize masked"
)
MIXING_STEPS = steps(
    "against_batch_summary against_first_sample batch_softmax batch_reversal batch_rotation "
    "reshape_for_transpose attention_across_samples constant_for_each_sample"
)

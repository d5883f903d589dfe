"""ONNX's own node tests, each in several forms.

As they stand, most of those tests have weights and axes as inputs, and no axis of samples, so
clift would refuse them and little would be learned. The kinds of form are:

    as it is       but for an opset under 11, which is raised if the op has not changed since
    on inputs      some inputs are constants, or all are behind a new axis of samples, or both
    folded         all inputs are constants, so the importer computes the result
    first output   as on inputs, but without the node's optional outputs
"""

import copy
import warnings
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OLDEST_OPSET = 11
KINDS = AS_IT_IS, ON_INPUTS, FOLDED, FIRST_OUTPUT = (
    "as it is",
    "on inputs",
    "folded",
    "first output",
)


@dataclass
class Form:
    model: onnx.ModelProto
    inputs: dict
    expected: dict | None  # None if a type is one that clift lacks
    step: int = 1  # between the samples that `expected` describes


def collect():
    """The tests by op. A test of a function's expansion is listed under "OP expanded"."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        cases = collect_testcases()
    by_op, op = {}, None
    for case in cases:  # Expansions follow the test that they expand.
        if "_expanded" in case.name:
            by_op.setdefault(f"{op} expanded", []).append(case)
        else:
            op = case.model.graph.node[-1].op_type
            by_op.setdefault(op, []).append(case)
    return by_op


def arrays(infos, values):
    """By name; None if any is a sequence, a string or of a type that NumPy lacks."""
    values = [numpy_helper.to_array(v) if isinstance(v, TensorProto) else v for v in values]
    if all(isinstance(v, np.ndarray | np.generic) and v.dtype.isbuiltin == 1 for v in values):
        named = {info.name: np.asarray(v) for info, v in zip(infos, values, strict=True)}
        if all(array.dtype.kind in "fiub" for array in named.values()):
            return named
    return None


def with_constants(model, constants):
    """The test's model, with some inputs as initializers, and an opset that clift reads."""
    model = copy.deepcopy(model)
    graph = model.graph
    for info in [info for info in graph.input if info.name in constants]:
        graph.input.remove(info)
        graph.initializer.append(numpy_helper.from_array(constants[info.name], info.name))
    for opset in model.opset_import:
        if not opset.domain and opset.version < OLDEST_OPSET and is_unchanged(graph, opset.version):
            opset.version = OLDEST_OPSET
    return model


def is_unchanged(graph, version):
    schemas = (onnx.defs.get_schema(node.op_type, OLDEST_OPSET) for node in graph.node)
    return all(schema.since_version <= version for schema in schemas)


def behind_samples(model, inputs, outputs, varying):
    """The `varying` inputs and all outputs are flat, behind an axis for one sample.

    Each output comes with its shape. The test's sample runs on both sides of another one, which
    must not leak into it.
    """
    model = with_constants(model, {name: x for name, x in inputs.items() if name not in varying})
    graph = model.graph
    nodes = list(graph.node)
    del graph.node[:], graph.input[:], graph.output[:]

    def add(op, operands, output, **attributes):
        graph.node.append(helper.make_node(op, operands, [output], **attributes))
        return output

    def constant(name, values):
        graph.initializer.append(numpy_helper.from_array(np.array(values, np.int64), name))
        return name

    def row(name, array):
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        return helper.make_tensor_value_info(name, kind, [1, array.size])

    given = {"zero": np.zeros((3, 1), np.float32)}
    graph.input.append(row("zero", given["zero"][0]))
    for name in varying:
        x = inputs[name].ravel()
        given[f"{name}/flat"] = np.stack([x, x[::-1], x])
        graph.input.append(row(f"{name}/flat", x))
        add("Reshape", [f"{name}/flat", constant(f"{name}/sizes", inputs[name].shape)], name)
    graph.node.extend(nodes)

    expected, flat, one = {}, constant("one row", [1, -1]), constant("one", [1])
    for name, y in outputs.items():
        shape = add("Concat", [one, add("Shape", [name], f"{name}/sizes")], f"{name}/shape", axis=0)
        for part, values in (name, y), (shape, (1, *y.shape)):
            floats = add("Cast", [part], f"{part}/floats", to=TensorProto.FLOAT)
            # The sum makes even a constant depend on an input.
            result = add(
                "Add", [add("Reshape", [floats, flat], f"{part}/row"), "zero"], f"{part}/y"
            )
            with np.errstate(over="ignore"):
                expected[result] = np.tile(np.ravel(values).astype(np.float32), (2, 1))
            graph.output.append(row(result, expected[result][0]))
    return Form(model, given, expected, step=2)


def rewritten(case, inputs, outputs):
    """Yields the forms in which some inputs vary, and the others are constants."""
    names = list(inputs)
    floats = [name for name in names if inputs[name].dtype.kind == "f"]
    choices = dict.fromkeys(map(tuple, (names, floats, names[:1], names[:3], names[1:2])))
    for varying in filter(None, choices):
        constants = {name: x for name, x in inputs.items() if name not in varying}
        if constants:
            given = {name: inputs[name] for name in varying}
            yield Form(with_constants(case.model, constants), given, outputs)
        yield behind_samples(case.model, inputs, outputs, varying)


def with_first_output(case):
    """The test without the optional outputs of its node, or None if it has none."""
    node, *others = case.model.graph.node
    if others or node.domain or len(node.output) < 2 or not node.output[0]:
        return None
    schema = onnx.defs.get_schema(node.op_type)
    if schema.outputs[-1].option != schema.FormalParameterOption.Optional:
        return None
    model = copy.deepcopy(case.model)
    del model.graph.node[0].output[1:], model.graph.output[1:]
    return replace(case, model=model)


def forms(case):
    """Yields (kind, form)."""
    graph, [(given, results)] = case.model.graph, case.data_sets
    inputs, outputs = arrays(graph.input, given), arrays(graph.output, results)
    if inputs is None or outputs is None:
        names = (info.name for info in graph.input)
        yield AS_IT_IS, Form(case.model, dict(zip(names, given, strict=True)), None)
        return
    yield AS_IT_IS, Form(with_constants(case.model, {}), inputs, outputs)
    for form in rewritten(case, inputs, outputs):
        yield ON_INPUTS, form
    yield FOLDED, behind_samples(case.model, inputs, outputs, ())
    if shorter := with_first_output(case):
        for form in rewritten(shorter, inputs, dict([next(iter(outputs.items()))])):
            yield FIRST_OUTPUT, form

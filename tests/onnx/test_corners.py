"""Small graphs whose results are easy to get silently wrong."""

import json
import os
import subprocess

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from checks import SEQUENCE, assert_close, load_graph
from numpy.testing import assert_array_equal
from onnx import numpy_helper

LENGTH, TRACKS = 40, 3
RANDOM = np.random.default_rng(0)
SEQUENCES = np.eye(4, dtype="f4")[RANDOM.integers(4, size=(5, LENGTH))].swapaxes(1, 2)
CONSTANTS = {
    "zero": np.float32(0),
    "one": np.float32(1),
    "low": np.float32(-np.inf),
    "first": [0],
    "second": [1],
    "last": [2],
    "end": [2**62],
    "back": [-1],
    "start": [-(2**62)],
    "profile": [0, TRACKS, LENGTH],
    "filters": RANDOM.normal(size=(TRACKS, 4, 5)).astype("f4"),
    "plane": RANDOM.normal(size=(2, 1, 4, 5)).astype("f4"),
    "dense": RANDOM.normal(size=(4 * LENGTH, TRACKS * LENGTH)).astype("f4"),
    "wide": RANDOM.normal(size=(4, 2 * LENGTH)).astype("f4"),
    "gates": RANDOM.normal(size=(1, 8, 4)).astype("f4"),
    "recurrent": RANDOM.normal(size=(1, 8, 2)).astype("f4"),
}
TRACKS_OF_X = f"h = Conv<pads = [2, 2]>({SEQUENCE}, filters)"
BOTH_STRANDS = f"""
    reversed = Slice({SEQUENCE}, back, start, last, back)
    both = Concat<axis = 0>({SEQUENCE}, reversed)"""


def graph_of(body, opset=18, **constants):
    """From `sequence`, with an open batch, to `y`."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    graph = onnx.parser.parse_model(
        f"{header} g (float[N,4,{LENGTH}] {SEQUENCE}) => (y) {{{body}}}"
    )
    used = {name for node in graph.graph.node for name in node.input}
    for name, values in (CONSTANTS | constants).items():
        if name in used:
            graph.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return graph


def both_results(graph, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    inputs = {SEQUENCE: SEQUENCES}
    return load_graph(graph, folder).run(inputs)["y"], session.run(None, inputs)[0]


@pytest.mark.parametrize("op", ["Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"])
@pytest.mark.parametrize("other", ["low", "zero"])
def test_comparisons_of_infinities_and_nans(op, other, folder):
    """The logarithms are NaN, -inf and positive for A, C and G."""
    body = f"a = Mul({SEQUENCE}, signs) b = Log(a) y = {op}(b, {other})"
    graph = graph_of(body, signs=np.float32([[-1], [0], [2], [1]]))
    assert_array_equal(*both_results(graph, folder))


@pytest.mark.parametrize(
    "quotient",
    [
        "q = Div(counts, divisor)",
        "d = Mul(ones, divisor) q = Div(counts, d)",
        "q = ReduceMean(padded, last)",
    ],
)
def test_a_quotient_is_exact_before_a_comparison(quotient, folder):
    """41 * (1 / 41) is below 1 in float32."""
    body = f"""
        ones = ReduceSum({SEQUENCE}, second) counts = Mul(ones, divisor)
        padded = Pad(ones, pads, one) {quotient} y = Floor(q)"""
    graph = graph_of(body, divisor=np.float32(41), pads=[0, 0, 0, 0, 0, 1])
    found, expected = both_results(graph, folder)
    assert_array_equal(found, expected)
    assert (found == 1).all()


@pytest.mark.parametrize(
    "body",
    [
        f"s = Shape({SEQUENCE}) n = Gather(s, first) f = Cast<to = 1>(n) y = Div({SEQUENCE}, f)",
        f"""s = Shape({SEQUENCE}) ones = Expand(one, s) n = ReduceSum(ones, first)
            y = Mul({SEQUENCE}, n)""",
        f"y = Slice({SEQUENCE}, first, last, first)",
    ],
)
def test_depending_on_the_batchs_size_is_refused(body, folder):
    with pytest.raises(ValueError, match="batch"):
        load_graph(graph_of(body), folder)


def test_folded_integers_are_never_rounded(folder):
    body = f"n = ReduceSum(terms) odd = Mod(n, last) f = Cast<to = 1>(odd) y = Add({SEQUENCE}, f)"
    with pytest.raises(ValueError, match="integers are too large"):
        load_graph(graph_of(body, terms=[2**24, 1]), folder)


@pytest.mark.parametrize(
    "body",
    [
        """steps = Transpose<perm = [2, 0, 1]>(both)
           , last_output = LSTM<hidden_size = 2>(steps, gates, recurrent)
           z = Squeeze(last_output, first)""",
        "image = Unsqueeze(both, second) z = Conv(image, plane)",
    ],
)
def test_both_strands_may_be_stacked(body, folder):
    halves = "a, b = Split<axis = 0, num_outputs = 2>(z) y = Sub(a, b)"
    assert_close(*both_results(graph_of(f"{BOTH_STRANDS} {body} {halves}"), folder))


def test_interleaved_strands_can_be_parted(folder):
    body = f"""
        reversed = Slice({SEQUENCE}, back, start, last, back)
        pair = Concat<axis = 1>({SEQUENCE}, reversed) both = Reshape(pair, strands)
        z = Conv(both, filters) y = Slice(z, second, end, first, last)"""
    assert_close(*both_results(graph_of(body, strands=[-1, 4, LENGTH]), folder))


def test_an_index_outside_the_classes_is_all_zeros(folder):
    body = f"""best = ArgMax<axis = 1, keepdims = 0>({SEQUENCE}) hot = OneHot(best, last, values)
               y = Flatten(hot)"""
    assert_array_equal(*both_results(graph_of(body, values=np.float32([0, 1])), folder))


def test_a_query_whose_keys_are_all_masked_gives_zeros(folder):
    body = f"""
        mask = Log({SEQUENCE}) blocked = Add(mask, lows) scores = Add({SEQUENCE}, blocked)
        p = Softmax(scores) nans = IsNaN(p) guarded = Where(nans, zero, p) y = Flatten(guarded)"""
    graph = graph_of(body, lows=np.float32([[-np.inf], [0], [0], [0]]))
    assert_close(*both_results(graph, folder))


@pytest.mark.parametrize(
    "body, axis, is_guess",
    [
        (f"{TRACKS_OF_X} y = Softplus(h)", 1, False),
        (f"{TRACKS_OF_X} y = Transpose<perm = [0, 2, 1]>(h)", 2, False),
        (f"t = Transpose<perm = [0, 2, 1]>({SEQUENCE}) y = MatMul(t, wide)", 2, False),
        (f"{TRACKS_OF_X} f = Flatten(h) g = LogSoftmax(f) y = Reshape(g, profile)", 1, True),
        (f"f = Flatten({SEQUENCE}) g = MatMul(f, dense) y = Reshape(g, profile)", 1, True),
    ],
)
def test_a_tracks_sum_is_over_positions(body, axis, is_guess, folder, recwarn):
    model = load_graph(graph_of(body), folder)
    assert any("the shorter one" in str(w.message) for w in recwarn) == is_guess
    x, reference = SEQUENCES[:2]
    totals = model.run({SEQUENCE: SEQUENCES[:2]})["y"].take(1, axis).sum(1)
    [scores] = model.shap(x, heads="y:sum:1", references=reference[None], projected=True).values()
    assert scores.sum() == pytest.approx(totals[0] - totals[1], abs=1e-3)


def steps_of(body, folder):
    numbers = {"half": 0.5, "two": 2, "three": 3, "twenty": 20, "epsilon": 1e-5, "root": 2**0.5}
    numbers |= {"cubic": 0.044715, "linear": (2 / np.pi) ** 0.5, "ones": [1] * LENGTH}
    constants = {name: np.float32(value) for name, value in numbers.items()}
    path = folder / "steps.onnx"
    onnx.save(graph_of(f"{TRACKS_OF_X} {body}", opset=23, **constants), path)
    options = "--steps", "--json", "--job", "predict", "--seconds", "0.001", "--device", "cpu"
    output = subprocess.check_output([os.environ["CLIFT"], "bench", "-m", path, *options])
    return [step["step"] for step in json.loads(output)[0]["steps"]]


ROOT = "p = Pow({0}, two) v = ReduceMean(p, last) e = Add(v, epsilon) s = Sqrt(e)"
HALF_TIMES = "c = Add(t, one) d = Mul(h, c) y = Mul(d, half)"


@pytest.mark.parametrize(
    "whole, pieces",
    [
        ("Gelu(h)", f"a = Div(h, root) t = Erf(a) {HALF_TIMES}"),
        (
            'Gelu<approximate = "tanh">(h)',
            f"""p = Pow(h, three) q = Mul(cubic, p) r = Add(h, q) s = Mul(r, linear)
                t = Tanh(s) {HALF_TIMES}""",
        ),
        ("Mish(h)", "s = Softplus(h) t = Tanh(s) y = Mul(h, t)"),
        ("Softplus(h)", "g = Greater(h, twenty) s = Softplus(h) y = Where(g, h, s)"),
        ("Softmax(h)", "s = Softmax(h) n = IsNaN(s) y = Where(n, zero, s)"),
        (
            "LayerNormalization(h, ones)",
            f"m = ReduceMean(h, last) c = Sub(h, m) {ROOT.format('c')} y = Div(c, s)",
        ),
        ("RMSNormalization(h, ones)", f"{ROOT.format('h')} r = Reciprocal(s) y = Mul(h, r)"),
    ],
)
def test_pieces_run_as_the_whole_does(whole, pieces, folder):
    assert steps_of(pieces, folder) == steps_of(f"y = {whole}", folder)

"""Random graphs against ONNX Runtime. CLIFT_RANDOM_GRAPHS=N tries more seeds."""

import os

import numpy as np
import onnxruntime
import pytest
from checks import SEQUENCE, TOLERANCE, Target, load_graph
from random_graphs import RandomGraph

SEEDS = range(int(os.environ.get("CLIFT_RANDOM_GRAPHS", 300)))
SAMPLES = 6


def runtime_outputs(graph, x):
    """In batches of the graph's own size. Its optimizer is off, to keep the reference plain."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph.model().SerializeToString(), options)
    batches = np.split(x, len(x) // (graph.batch or len(x)))
    return np.concatenate([session.run(None, {SEQUENCE: batch})[0] for batch in batches])


def clift_outputs(graph, x, folder):
    return load_graph(graph.model(), folder).run({SEQUENCE: x})[graph.output.name]


def samples(graph):
    return graph.weights([SAMPLES, *graph.input.shape[1:]])


def is_close(found, expected):
    assert found.shape == expected.shape
    return abs(found - expected).max() <= TOLERANCE * max(1, abs(expected).max())


def batch_of(seed, choices):
    return choices[seed % len(choices)]


@pytest.mark.parametrize("seed", SEEDS)
def test_results_are_onnx_runtimes(seed, folder):
    graph = RandomGraph(seed, batch_of(seed, [None, None, 1, 2, 3]))
    x = samples(graph)
    assert is_close(clift_outputs(graph, x, folder), runtime_outputs(graph, x))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_mixing_samples_is_refused(seed, folder):
    """A later step may undo the mixing, and then right results will do."""
    graph = RandomGraph(seed, batch_of(seed, [None, 2, 3]), mixes=True)
    x = samples(graph)
    expected = runtime_outputs(graph, x)
    try:
        found = clift_outputs(graph, x, folder)
    except ValueError as error:
        assert "sample" in str(error) or "batch" in str(error)
    else:
        assert is_close(found, expected)
        assert is_close(np.roll(found, 1, 0), runtime_outputs(graph, np.roll(x, 1, 0)))


@pytest.mark.parametrize("seed", SEEDS)
def test_scores_add_up_and_mutagenesis_is_whole(seed, folder):
    graph = RandomGraph(seed, batch_of(seed, [None, 1, 2]), takes_dna=True)
    _, *shape = graph.input.shape
    one_hot = np.eye(4, dtype=np.float32)[graph.random.integers(4, size=(2, 3, max(shape)))]
    one_hot = one_hot.swapaxes(2, 3) if shape[0] == 4 else one_hot
    x, model = one_hot[:, 0], load_graph(graph.model(), folder)
    [(name, y)] = model.run({SEQUENCE: x}).items()
    record = {SEQUENCE: x, "references": one_hot[:, 1:], f"expected/{name}": y}
    # The value that differs most between the two sequences is the least likely to be constant.
    target = Target(model, record, int(np.ptp(y, axis=0).argmax()))
    tolerance = TOLERANCE * max(1, abs(y).max())
    sums = target.projected_scores().sum((1, 2))
    assert abs(sums - target.differences_from_references()).max() <= tolerance
    found, expected = target.effects(max(shape))
    assert abs(found - expected).max() <= tolerance

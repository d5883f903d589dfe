"""Random graphs against ONNX Runtime. CLIFT_RANDOM_GRAPHS=N tries more seeds."""

import os

import numpy as np
import onnxruntime
import pytest
from checks import load_graph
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
    return np.concatenate([session.run(None, {"x": batch})[0] for batch in batches])


def clift_outputs(graph, x, folder):
    return load_graph(graph.model(), folder).run({"x": x})[graph.output.name]


def samples(graph):
    return graph.weights([SAMPLES, *graph.input.shape[1:]])


def is_close(found, expected):
    assert found.shape == expected.shape
    return abs(found - expected).max() <= 1e-4 * max(1, abs(expected).max())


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

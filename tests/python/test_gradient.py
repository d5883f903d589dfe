"""model.gradient, against finite differences. tests/notebooks compares it with autograd."""

import numpy as np
import pytest
from conftest import FIXTURES
from numpy.testing import assert_allclose, assert_array_equal

import clift

FOLDS = [FIXTURES / "models" / f"chrombpnet-nobias{end}.h5" for end in ("", "-fold1", "-fold2")]


def soft_sequences(model, count):
    return np.random.default_rng(0).dirichlet([0.3] * 4, (count, model.sequence_length))


@pytest.mark.parametrize("name", ["activations", "branched", "operators", "pooled"])
def test_a_gradient_is_the_slope(name):
    model = clift.load(FIXTURES / "models" / f"{name}.h5", device="cpu")
    rng = np.random.default_rng(1)
    x = soft_sequences(model, 1)
    outputs = model.predict("A" * model.sequence_length)
    weights = {key: rng.normal(size=(1, *value.shape)) for key, value in outputs.items()}
    gradient = model.gradient(x, weights=weights)["weighted"]
    (sequence,) = (port.name.decode() for port in model._ports.inputs)

    # Along the gradient, its slope stands far above the rounding of a difference.
    steps = np.array([-1e-3, 1e-3])[:, None, None] * gradient / np.linalg.norm(gradient)
    moved = model.run({sequence: x + steps})
    slope = sum((weights[key][0] * (y[1] - y[0])).sum() for key, y in moved.items()) / 2e-3
    assert_allclose(slope, np.linalg.norm(gradient), rtol=1e-2)


def test_heads_are_weights_of_the_outputs(load):
    model, expected = load("bpnet-twotask")
    strings, controls = expected["strings"], expected["control_profile"]
    by_head = model.gradient(strings, task=1, controls=controls)
    predicted = model.predict(strings, controls=controls)

    counts = np.zeros_like(predicted["logcounts"])
    counts[:, 2:] = 1
    profile = np.zeros_like(predicted["logits"])
    shares = np.exp(predicted["logits"][..., 2:])
    profile[..., 2:] = shares / shares.sum(axis=(1, 2), keepdims=True) - 1 / shares[0].size
    for head, weights in {"counts": {"logcounts": counts}, "profile": {"logits": profile}}.items():
        wanted = model.gradient(strings, weights=weights, controls=controls)["weighted"]
        assert np.abs(wanted).max() > 0
        assert_allclose(by_head[head], wanted, atol=1e-5 * np.abs(wanted).max())


def test_any_layout_and_each_fold():
    model = clift.load(FOLDS, device="cpu")
    x = soft_sequences(model, 3)
    each = model.gradient(x, per_fold=True)["counts"]
    for fold, path in enumerate(FOLDS):
        assert_array_equal(each[:, fold], clift.load(path, device="cpu").gradient(x)["counts"])
    mean = model.gradient(x)["counts"]
    assert_allclose(mean, each.mean(axis=1), atol=1e-7)
    assert_array_equal(model.gradient(x.swapaxes(1, 2))["counts"], mean.swapaxes(1, 2))
    assert_array_equal(model.gradient(x[1])["counts"], mean[1])
    assert model.gradient([])["counts"].shape == (0, 300, 4)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.full((300, 4), np.nan), {}, "finite float32 number is needed"),
        (np.zeros((299, 4)), {}, "must end in the axes"),
        ("A" * 300, {"weights": {"profile": 1}}, "some of logits, logcounts"),
        ("A" * 300, {"weights": {"logcounts": [1, 2]}}, r"shape \(1,\), not \(2,\)"),
        ("A" * 300, {"weights": {"logcounts": [1]}, "heads": "counts"}, "either weights or heads"),
    ],
)
def test_bad_input(load, x, options, message):
    with pytest.raises(ValueError, match=message):
        load("chrombpnet-nobias")[0].gradient(x, **options)

"""What is special to ONNX files in the Python package."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clift

sys.path.append(str(Path(__file__).parents[1] / "support"))
import onnx_models
from onnx_models import dna
from toy_models import random_sequences

SEQUENCES, REFERENCE = random_sequences(3), random_sequences(1, seed=1)
EXTRA = np.float32(np.random.RandomState(0).uniform(size=(3, 2, 40)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(got, expected):
    for name, values in expected.items():
        assert (got[name].dtype, got[name].shape) == (values.dtype, values.shape)
        assert_allclose(got[name], values, atol=1e-5)


def test_open_axes_follow_each_call(monkeypatch):
    reference = onnx_models.tagger("m.onnx")
    model = clift.load("m.onnx", device="cpu")
    monkeypatch.chdir("/")
    for shape in [(2, 7), (1, 12), (5, 12), (2, 7), (3, 1)]:
        ids, mask = np.random.RandomState(0).randint(50, size=(2, *shape))
        check(model.run({"ids": ids.tolist(), "/mask": mask}), reference(ids, mask))
    with pytest.raises(ValueError, match="no input 'mask'; it takes ids, /mask"):
        model.run({"ids": ids, "mask": mask})
    with pytest.raises(ValueError, match=r"cannot take the arrays ids \(1, 3\), /mask \(1, 2\)"):
        model.run({"ids": [[1, 2, 3]], "/mask": [[1, 1]]})
    with pytest.raises(ValueError, match="token inputs are not explained"):
        model.shap(ids)


def test_run_leaves_the_loaded_length():
    reference = onnx_models.tracks("m.onnx", length="L")
    model = clift.load("m.onnx", device="cpu", input_length=40)
    x = dna(SEQUENCES)
    check(model.run({"input.1": x[..., :25]}), reference(x[..., :25]))
    check(model.predict(SEQUENCES), reference(x))


def test_references_share_the_other_inputs():
    reference = onnx_models.tracks("m.onnx", extra="x")
    model = clift.load("m.onnx", device="cpu")
    assert model.input_shapes == {"x": (2, 40)}
    expected = reference(dna(SEQUENCES), EXTRA)
    check(model.predict(SEQUENCES, inputs={"x": EXTRA}), expected)

    options = {"references": [REFERENCE], "inputs": {"x": EXTRA}, "projected": True}
    scores = model.shap(SEQUENCES, heads="tracks:54", **options)["tracks:54"]
    change = expected["tracks"] - reference(dna(REFERENCE * 3), EXTRA)["tracks"]
    assert_allclose(scores.sum((1, 2)), change[:, 1, 18], atol=1e-5)


def test_a_contact_maps_scores_add_up():
    reference = onnx_models.contacts("m.onnx")
    model = clift.load("m.onnx", device="cpu")
    scores = model.shap(SEQUENCES, heads="map:40", references=[REFERENCE], projected=True)
    change = reference(dna(SEQUENCES))["map"] - reference(dna(REFERENCE))["map"]
    assert_allclose(scores["map:40"].sum((1, 2)), change[:, 1, 0, 4], atol=1e-5)


@pytest.mark.parametrize(("logits", "counts"), [("y", "profile"), ("profile", "expected_profile")])
def test_a_bpnet_keeps_its_names(logits, counts):
    expected = onnx_models.bpnet("m.onnx", (logits, "z"), control=True)(dna(SEQUENCES), EXTRA)
    model = clift.load("m.onnx", device="cpu")
    assert (model.kind, model.profile_length, model.control_channels) == ("BPNet", 30, 2)
    for given in ({"controls": EXTRA}, {"inputs": {"X_ctl": EXTRA}}):
        got = model.predict(SEQUENCES, **given)
        check(got, expected)
        assert_array_equal(got["logits"], got[logits])
        shares = np.exp(got[logits]) / np.exp(got[logits]).sum((1, 2), keepdims=True)
        assert_allclose(got[counts], shares * np.expm1(got["z"])[..., None], atol=1e-6)


def test_scores_that_miss_their_change_are_warned_of():
    onnx_models.steep("m.onnx")
    with pytest.warns(UserWarning, match="3 of 3 sums of scores are off"):
        clift.load("m.onnx", device="cpu").shap(SEQUENCES)


def test_whole_passes_get_through_an_infinity():
    reference, first = onnx_models.masked("m.onnx"), SEQUENCES[0]
    model = clift.load("m.onnx", device="cpu")
    mutated = reference(dna([first[:20] + base + first[21:] for base in "ACGT"]))["y"]
    expected = (mutated - reference(dna([first]))["y"]).T
    for full in (False, True):
        assert_allclose(model.ism(first, window=1, full=full)["y"], expected, atol=1e-5)


def test_an_input_may_have_one_value_a_sample():
    net = onnx_models.Network()
    cell = net.Gather(net.weights(5, 3), net.input("cell", kind=onnx.TensorProto.INT64))
    reference = net.save("m.onnx", net.Add(net.pooled(net.input("x", 4, 40), 3, 4), cell, name="y"))
    cells = np.array([4, 0, 2])
    got = clift.load("m.onnx", device="cpu").predict(SEQUENCES, inputs={"cell": cells})
    check(got, reference(cells, dna(SEQUENCES)))


def test_coverage_and_a_probability_are_no_bpnet():
    net = onnx_models.Network()
    x = net.input("x", 4, 40)
    coverage, score = net.conv(x, 3, 4, 5), net.pooled(x, 1, 4)
    net.save("m.onnx", net.Softplus(coverage, name="signal"), net.Sigmoid(score, name="p"))
    assert list(clift.load("m.onnx", device="cpu").predict(SEQUENCES)) == ["signal", "p"]

    net.save("m.onnx", coverage, score)
    with pytest.warns(UserWarning, match="is read as bpnet-lite's kind of model"):
        assert clift.load("m.onnx", device="cpu").kind == "BPNet"


def test_logits_of_an_exponentiated_log_softmax():
    net = onnx_models.Network()
    raw = net.pooled(net.input("x", 4, 40), 3, 4)
    expected = net.save("raw.onnx", raw)(dna(SEQUENCES))[raw]
    net.save("m.onnx", net.Exp(net.LogSoftmax(raw), name="y"))
    check(clift.load("m.onnx", device="cpu").predict(SEQUENCES, logits=True), {"y": expected})


def test_a_replaced_file_does_not_change_the_model():
    onnx_models.tracks("m.onnx", length="L")
    model = clift.load("m.onnx", device="cpu", input_length=40)
    onnx_models.tracks("m.onnx", length="L", seed=1)
    with pytest.raises(ValueError, match="has changed since it was loaded"):
        model.run({"input.1": dna(SEQUENCES)[..., :25]})

"""The Python package gives TensorFlow's numbers, and the command's."""

import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import FIXTURES
from numpy.testing import assert_allclose, assert_array_equal

import clift

ONE_HOT = np.eye(5, 4, dtype=np.float32)
MODELS = ["bpnet", "bpnet-perstrand", "bpnet-twotask", "chrombpnet-nobias", "branched"]


def controls_of(expected, rows=slice(None)):
    if "control_profile" not in expected:
        return {}
    return {
        "controls": expected["control_profile"][rows],
        "control_counts": expected["control_counts"][rows],
    }


def assert_scores(found, expected):
    assert found.shape == expected.shape
    errors = np.linalg.norm(found - expected, axis=(1, 2)) / np.linalg.norm(expected, axis=(1, 2))
    assert errors.max() < 1e-4


@pytest.mark.parametrize("name", MODELS)
def test_predictions_are_tensorflows(load, name):
    model, expected = load(name)
    found = model.predict(expected["strings"], **controls_of(expected))
    found.pop("profile", None)
    wanted = [key for key in expected if key.startswith(("log", "outputs/"))]
    assert len(found) == len(wanted) == 2
    for key in wanted:
        assert found[key.removeprefix("outputs/")].shape == expected[key].shape
        assert_allclose(found[key.removeprefix("outputs/")], expected[key], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", MODELS)
def test_scores_are_tensorflows(load, name):
    model, expected = load(name)
    options = controls_of(expected) | expected["settings"]
    shuffled = model.shap(expected["strings"], shuffles=4, **options)
    given = model.shap(expected["strings"], references=ONE_HOT[expected["references"]], **options)
    wanted = {k.removeprefix("hyp/").removesuffix("_hyp"): k for k in expected if "hyp" in k}
    assert shuffled.keys() == wanted.keys()
    for head, key in wanted.items():
        assert_scores(shuffled[head], expected[key])
        assert_array_equal(given[head], shuffled[head])


def test_projected_scores_add_up_against_references_of_ones_own(load):
    model, expected = load("chrombpnet-nobias")
    sequences, references = expected["strings"][:3], ["ACGT" * 75, "N" * 300]
    scores = model.shap(sequences, references=[references], heads="counts", projected=True)
    change = model.predict(sequences)["logcounts"] - model.predict(references)["logcounts"].mean()
    assert list(scores) == ["counts"]
    assert_allclose(scores["counts"].sum(axis=(1, 2)), change[:, 0], atol=1e-4)


def test_the_seed_and_precision_reach_the_library(load):
    model, expected = load("chrombpnet-nobias", precision="fast", threads=3)
    one, other = (model.shap(expected["strings"][0], seed=s)["counts"] for s in (0, 2**32 - 1))
    assert not np.allclose(one, other)
    assert "3 threads" in model.device


def test_control_counts_default_to_those_of_the_tracks(load):
    model, expected = load("bpnet")
    tracks = expected["control_profile"]
    for controls in (tracks, tracks.swapaxes(1, 2).astype(float)):
        found = model.predict(expected["strings"], controls=controls)
        assert_allclose(found["logcounts"], expected["logcounts"], atol=1e-4, rtol=0)
    zeros, explicit = (model.predict(expected["strings"], controls=c) for c in (0, 0 * tracks))
    assert_array_equal(zeros["profile"], explicit["profile"])


@pytest.mark.parametrize("name", MODELS[:4])
def test_the_profile_is_the_commands(load, name, tmp_path):
    model, expected = load(name)
    inputs = ["-m", f"models/{name}.h5", "-g", "genome/genome.fa", "-r", "genome/peaks.bed"]
    inputs += ["--no-control"] if model.control_channels else []
    command = [os.environ["CLIFT"], "predict", *inputs, "--device", "cpu", "-o", tmp_path]
    subprocess.run(command, cwd=FIXTURES, check=True)
    found = model.predict(expected["strings"], controls=0 if model.control_channels else None)
    with h5py.File(tmp_path / "predictions.h5") as file:
        assert found["profile"].shape == file["profile"].shape
        assert_allclose(found["profile"], file["profile"][:], rtol=1e-5)


def test_folds_are_averaged(load, tmp_path):
    _, expected = load("chrombpnet-nobias")
    first = FIXTURES / "models" / "chrombpnet-nobias.h5"
    second, layer = shutil.copy(first, tmp_path), "wo_bias_bpnet_logcount_predictions"
    with h5py.File(second, "r+") as file:
        file[f"model_weights/{layer}/{layer}/bias:0"][0] += 1

    model = clift.load([first, second], device="cpu")
    found = model.predict(expected["strings"])["logcounts"]
    assert model.folds == 2
    assert_allclose(found, expected["logcounts"] + 0.5, atol=1e-4, rtol=0)


def test_a_mutation_changes_the_prediction_by_its_effect(load):
    model, expected = load("bpnet-twotask")
    one_hot, window = ONE_HOT[expected["bases"][:2]], 7
    effects = model.ism(one_hot, window=window, task=1, **controls_of(expected, slice(2)))
    assert effects["profile"].shape == (2, window, 4)

    mutants = np.tile(one_hot[1], (window, 4, 1, 1))
    for place in range(window):
        mutants[place, :, 180 // 2 - window // 2 + place] = np.eye(4)
    found = model.predict(mutants.reshape(-1, 180, 4), **controls_of(expected, [1] * 4 * window))
    changes = (found["logcounts"] - expected["logcounts"][1])[:, 2:].sum(axis=1)
    assert np.abs(changes).max() > 1e-3
    assert_allclose(effects["counts"][1].ravel(), changes, atol=1e-5)

    flipped = model.ism(one_hot[1].T, window=window, task=1, **controls_of(expected, 1))
    assert_array_equal(flipped["counts"], effects["counts"][1].T)


def test_images():
    model = clift.load(FIXTURES / "simclr" / "ckpt-tf2-basic", image_size=18, device="cpu")
    with h5py.File(FIXTURES / "simclr" / "expected-ckpt-tf2-basic.h5") as file:
        images, hidden = file["input"][:], file["hidden"][:]
    assert_scores(model.predict(images)["hidden"][:, None], hidden[:, None])

    pixels = (images[0] * 255).astype(np.uint8)
    assert_allclose(model.predict(pixels)["hidden"], model.predict(pixels / 255)["hidden"], 1e-4)
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict(images * 255)
    with pytest.raises(ValueError, match=r"\(N, 18, 18, 3\), not \(12, 3, 18, 18\)"):
        model.predict(images.transpose(0, 3, 1, 2))
    with pytest.raises(ValueError, match="no input of one-hot DNA"):
        model.shap("ACGT")


@pytest.mark.filterwarnings("error")
def test_explaining_a_full_chrombpnet_warns_as_the_command_does():
    full = clift.load(FIXTURES / "models/chrombpnet-full.h5")
    sequence = "".join(np.random.default_rng(0).choice(list("ACGT"), full.sequence_length))
    full.predict(sequence)
    clift.load(FIXTURES / "models/chrombpnet-nobias.h5").shap(sequence, shuffles=1)
    with pytest.warns(UserWarning, match="enzyme's bias") as caught:
        full.shap(sequence, shuffles=1)
        full.ism(sequence, window=1)
    assert [warning.filename for warning in caught] == [__file__] * 2


@pytest.mark.filterwarnings("error")
def test_sequences_that_equal_their_shuffles_are_counted_in_a_warning():
    model = clift.load(FIXTURES / "models/chrombpnet-nobias.h5")
    length = model.sequence_length
    ordinary = "".join(np.random.default_rng(0).choice(list("ACGT"), length))
    with pytest.warns(UserWarning, match="for 2 of 3 sequences, half or more of the shuffles"):
        model.shap(["N" * length, ordinary, "AC" * (length // 2)])
    model.shap([ordinary] * 3)
    model.shap("A" * length, references=[[ordinary]])

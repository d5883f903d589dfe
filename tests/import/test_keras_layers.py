"""Keras' recurrent and attention layers give its numbers, and can be explained."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import clift

FOLDER = Path(__file__).parents[1] / "fixtures" / "layers"
ALL = sorted(path.name for path in FOLDER.glob("keras*") if path.suffix != ".json")
ON_DNA = [name for name in ALL if name.endswith(".h5") and "tokens" not in name]


def read_expected(name):
    with h5py.File(FOLDER / "expected" / f"{Path(name).stem}.h5") as file:
        if "bases" in file:
            inputs = {"sequence": np.eye(4, dtype=np.float32)[file["bases"][:]]}
        else:
            inputs = {key: values[:] for key, values in file["inputs"].items()}
        return inputs, {key: values[:] for key, values in file["outputs"].items()}


def check_outputs(name, **options):
    inputs, expected = read_expected(name)
    results = clift.load(FOLDER / name, device="cpu", **options).run(inputs)
    assert results.keys() == expected.keys()
    for key, values in expected.items():
        np.testing.assert_allclose(results[key], values, atol=1e-5, rtol=0, strict=True)


def test_every_format_is_there():
    assert len(ALL) == 13


@pytest.mark.parametrize("name", ALL)
def test_outputs_are_keras_own(name):
    check_outputs(name)


def test_cudnn_weights_fit_the_plain_layers():
    check_outputs("keras2-cudnn.h5", model_json=FOLDER / "keras2-cudnn-plain.json")


def heads_of(name):
    return [f"{key}:1" for key, values in read_expected(name)[1].items() if values.ndim == 2]


def value_of(model, sequences, head):
    output, index = head.split(":")
    return model.predict(sequences)[output][:, int(index)].astype(np.float64)


@pytest.mark.parametrize("name", ON_DNA)
def test_scores_add_up(name):
    model = clift.load(FOLDER / name, device="cpu")
    sequences = read_expected(name)[0]["sequence"]
    references = np.eye(4)[np.random.default_rng(0).integers(4, size=(5, sequences.shape[1]))]
    heads = heads_of(name)
    scores = model.shap(sequences, heads=heads, references=references[None], projected=True)
    for head in heads:
        change = value_of(model, sequences, head) - value_of(model, references, head).mean()
        assert np.abs(change).max() > 1e-2
        np.testing.assert_allclose(scores[head].sum(axis=(1, 2)), change, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ON_DNA)
def test_mutations_reach_every_position(name):
    model = clift.load(FOLDER / name, device="cpu")
    sequence = read_expected(name)[0]["sequence"][:1]
    length, head = sequence.shape[1], heads_of(name)[-1]
    mutants = np.tile(sequence, (length, 4, 1, 1))
    mutants[np.arange(length), :, np.arange(length)] = np.eye(4)
    effects = value_of(model, mutants.reshape(-1, length, 4), head) - value_of(
        model, sequence, head
    )
    np.testing.assert_allclose(model.ism(sequence, heads=head)[head].ravel(), effects, atol=1e-4)

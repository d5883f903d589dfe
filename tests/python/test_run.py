"""Model.run on Keras files. test_onnx.py has what only ONNX files can do."""

import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clift

sys.path.append(str(Path(__file__).parents[1] / "support"))
from toy_models import FIXTURES, LENGTH, Toy, one_hot, random_sequences

SEQUENCES = random_sequences(5)
EXTRA = np.arange(10).reshape(5, 2) / 10


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return Toy(tmp_path_factory.mktemp("run") / "toy.h5", ("out", "tracks"), width=2)


@pytest.mark.parametrize("dtype", ["float32", ">f8", "float16", "uint8", "int64", "bool"])
def test_gives_outputs_by_name(toy, dtype):
    model = clift.load(toy.path, device="cpu")
    got = model.run({"extra": EXTRA, "sequence": np.asfortranarray(one_hot(SEQUENCES), dtype)})
    assert list(got) == ["out", "tracks"]
    for name, expected in toy(SEQUENCES, EXTRA).items():
        assert got[name].dtype == np.float32
        assert_allclose(got[name], expected, atol=1e-5)


def test_dna_takes_any_floats(toy):
    x = (one_hot(SEQUENCES) + one_hot(random_sequences(5, seed=1))) / 2
    got = clift.load(toy.path, device="cpu").run({"sequence": x, "extra": EXTRA})
    assert_allclose(got["out"], toy(x, EXTRA)["out"], atol=1e-5)


def test_takes_no_samples(toy):
    empty = {"sequence": np.zeros((0, LENGTH, 4)), "extra": np.zeros((0, 2))}
    assert clift.load(toy.path, device="cpu").run(empty)["out"].shape == (0, 3)


def with_value(value):
    extra = EXTRA.copy()
    extra[3, 1] = value
    return extra


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"other": EXTRA}, "no input 'other'; it takes sequence, extra"),
        ({"extra": None}, r"extra, of the shape \(N, 2\), was not given"),
        ({"extra": EXTRA[:4]}, "extra has 4 rows, but sequence has 5"),
        ({"extra": EXTRA[:, :1]}, r"extra must have the shape \(N, 2\), not \(5, 1\)"),
        ({"sequence": np.zeros((5, 4, LENGTH))}, r"must have the shape \(N, 40, 4\)"),
        ({"extra": 0}, "needs an axis of samples"),
        ({"extra": with_value(np.nan)}, r"row 3: the input extra has nan at \[1\]"),
        ({"extra": with_value(1e300)}, r"row 3: the input extra has inf at \[1\]"),
    ],
)
def test_refuses(toy, changes, message):
    given = {"sequence": one_hot(SEQUENCES), "extra": EXTRA} | changes
    with pytest.raises(ValueError, match=message):
        clift.load(toy.path, device="cpu").run({k: v for k, v in given.items() if v is not None})


def test_token_ids_must_be_in_their_table():
    """The model embeds all its words, but only the second of its kinds."""
    model = clift.load(FIXTURES / "layers" / "keras3-tokens.h5", device="cpu")
    expected = model.run({"words": [[1, 2, 3]], "kinds": [[0, 1]]})["score"]
    assert_array_equal(model.run({"words": [[1, 2, 3]], "kinds": [[999, 1]]})["score"], expected)
    for words, kinds, message in [
        ([1, 2], [0, 999], r"kinds has 999 at \[1\], but its embedding"),
        ([1, -1], [0, 1], r"words has -1 at \[1\], but its embedding"),
        ([0.5], [0, 1], r"words has 0.5 at \[0\], but it takes integers"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.run({"words": [words], "kinds": [kinds]})

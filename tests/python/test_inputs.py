"""Every way of writing the same input gives the same result, and all else a clear error."""

import numpy as np
import pytest
from conftest import FIXTURES
from numpy.testing import assert_array_equal

import clift
from clift import _inputs

SEQUENCE = "ACGT" * 75
ONE_HOT = clift.one_hot([SEQUENCE] * 2)


@pytest.fixture(scope="module")
def model(load):
    return load("chrombpnet-nobias")[0]


@pytest.fixture(scope="module")
def strings(load):
    return load("chrombpnet-nobias")[1]["strings"]


def counts(model, sequences, **options):
    return model.shap(sequences, heads=["counts"], **(options or {"shuffles": 2}))["counts"]


def test_one_hot():
    assert clift.one_hot("aCgTN-").tolist() == [*np.eye(4).tolist(), [0] * 4, [0] * 4]


@pytest.mark.parametrize(
    "write",
    [
        tuple,
        iter,
        np.array,
        lambda strings: np.array(strings, dtype="S"),
        lambda strings: np.array(strings, dtype=object),
        lambda strings: [s.lower().replace("n", "r") for s in strings],
        clift.one_hot,
        lambda strings: list(clift.one_hot(strings)),
        lambda strings: clift.one_hot(strings).tolist(),
        lambda strings: clift.one_hot(strings).astype(bool),
        lambda strings: clift.one_hot(strings).astype(">f2"),
        lambda strings: np.asfortranarray(clift.one_hot(strings), dtype=np.int8),
        lambda strings: clift.one_hot(strings[::-1])[::-1],
    ],
)
def test_spellings(model, strings, write, monkeypatch):
    monkeypatch.setattr(_inputs, "ROWS_AT_ONCE", 4)
    assert_array_equal(counts(model, write(strings)), counts(model, strings))


def test_results_are_laid_out_like_the_input(model, strings):
    scores, one_hot = counts(model, strings), clift.one_hot(strings)
    assert scores.shape == (6, 300, 4)
    assert_array_equal(counts(model, one_hot.swapaxes(1, 2).copy()), scores.swapaxes(1, 2))
    assert_array_equal(counts(model, strings[4]), scores[4])
    assert_array_equal(counts(model, one_hot[4].T), scores[4].T)
    assert_array_equal(counts(model, strings[4:5]), scores[4:5])
    assert model.predict(strings[0])["profile"].shape == (196,)
    assert counts(model, []).shape == counts(model, one_hot[:0]).shape == (0, 300, 4)
    assert model.predict([])["profile"].shape == (0, 196)


def test_references_may_be_shared(model, strings):
    sequences, references = strings[:2], strings[2:4]
    scores = counts(model, sequences, references=[references, references])
    assert_array_equal(counts(model, sequences, references=[references]), scores)
    assert_array_equal(counts(model, sequences[1], references=references), scores[1])
    flipped = clift.one_hot(references).swapaxes(1, 2)
    assert_array_equal(counts(model, sequences, references=flipped[None]), scores)
    assert_array_equal(
        counts(model, sequences, references=references[0]),
        counts(model, sequences, references=[references[:1]] * 2),
    )


def with_position(values):
    array = np.tile(ONE_HOT, (200, 1, 1))
    array[301, 17] = values
    return array


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        ("ACGT", "sequences has 4 bases where 300 are needed"),
        ([SEQUENCE, SEQUENCE + "A"], r"sequences\[1\] has 301 bases"),
        (SEQUENCE + "\n", r"'\\n' at position 300"),
        (SEQUENCE[:-1] + "é", "'é' at position 299"),
        ([SEQUENCE, float("nan")], r"sequences\[1\] is float"),
        ({SEQUENCE: 1}, "cannot be a dict"),
        ({SEQUENCE}, "cannot be a set"),
        (None, "give sequences, or regions="),
        (ONE_HOT[:, :200], r"\(300, 4\) or \(4, 300\), but the shape is \(2, 200, 4\)"),
        (ONE_HOT.argmax(axis=2), r"the shape is \(2, 300\)"),
        (np.tile([0, 1, 2, 3], (4, 75)), "is not one-hot"),
        (ONE_HOT[None], "one leading axis"),
        (with_position(0.25), r"sequences\[301\] is not one-hot: position 17 holds \[0.25,"),
        (with_position([1, 1, 0, 0]), "position 17"),
        (with_position([1, -1, 1, 0]), "position 17"),
        (with_position([0, np.nan, 0, 0]), "position 17"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_sequences(model, sequences, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.predict(sequences)


def test_a_square_array_is_ambiguous():
    with pytest.raises(ValueError, match="ambiguous"):
        _inputs.read_sequences("sequences", np.eye(4), 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"references": ONE_HOT}, "ambiguous whether 2 references are shared"),
        ({"references": [[SEQUENCE]] * 3}, r"\(2, R\) or \(1, R\).*not \(3, 1\)"),
        ({"references": ONE_HOT[:0][None]}, "R above 0"),
        ({"references": [[SEQUENCE, SEQUENCE], [SEQUENCE]]}, "references"),
        ({"references": ONE_HOT[None] / 2}, r"references\[0\]\[0\] is not one-hot"),
        ({"references": SEQUENCE, "seed": 1}, "cannot apply"),
        ({"shuffles": 0}, "shuffles must be from 1"),
        ({"shuffles": 2.5}, "integer"),
        ({"seed": 2**32}, "seed must be from 0 to 4294967295"),
        ({"task": 1}, "there is no task 1"),
        ({"heads": "count"}, "the heads are counts, profile"),
        ({"heads": "counts\0"}, "null character"),
        ({"heads": []}, "there is no head"),
        ({"controls": 0}, "no control inputs"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.shap(ONE_HOT, **options)
    assert counts(model, ONE_HOT).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"takes controls, of the shape \(6, 120, 2\); give controls=0"),
        ({"controls": 1}, "must end in the axes"),
        ({"controls": "plus.bw"}, "array of numbers"),
        ({"controls": np.ones((5, 120, 2))}, r"\(6, 120, 2\), not \(5, 120, 2\)"),
        ({"controls": np.full((6, 120, 2), np.nan)}, "must be finite"),
        ({"controls": -np.ones((6, 120, 2))}, "read counts"),
        ({"controls": 0, "control_counts": np.ones((2, 6))}, r"\(6, 2\), not \(2, 6\)"),
    ],
)
def test_bad_controls(load, options, message):
    model, expected = load("bpnet")
    with pytest.raises((ValueError, TypeError), match=message):
        model.predict(expected["strings"], **options)


def test_a_failure_names_its_row_among_all(load):
    model, expected = load("bpnet", threads=1)
    controls = expected["control_profile"].copy()
    controls[4] = np.finfo(np.float32).max
    huge = np.where(np.arange(6)[:, None] == 4, controls[:, 0], 0) * [1, -1]
    with pytest.raises(ValueError, match="^row 4: .* not finite"):
        model.shap(expected["strings"], controls=controls, control_counts=huge)


@pytest.mark.parametrize(
    ("path", "options", "error", "message"),
    [
        ("absent.h5", {}, OSError, "absent.h5"),
        ("lstm.h5", {}, ValueError, "recurrent"),
        ("bpnet.h5", {"device": "gpu"}, ValueError, 'no device "gpu"'),
        ("bpnet.h5", {"precision": "half"}, ValueError, "'exact' or 'fast'"),
        ("bpnet.h5", {"threads": -1}, ValueError, "threads must be from 1"),
        ("pooled.h5", {"model_json": "absent.json"}, OSError, "absent.json"),
    ],
)
def test_bad_loads(path, options, error, message, capfd):
    with pytest.raises(error, match=message):
        clift.load(FIXTURES / "models" / path, **options)
    assert capfd.readouterr() == ("", "")

"""The whole Python interface of release 0.1.0, held to TensorFlow's results."""

import re

import h5py
import numpy as np
import pytest
from command_lines import FIXTURES, NOBIAS_FILE, lay_out_inputs

import clift

MODELS = FIXTURES / "models"
ATTRIBUTES = """kind folds tasks sequence_length profile_length control_length control_channels
    image_size"""


def expected(name):
    with h5py.File(FIXTURES / name) as file:
        return {key: item[:2] for key, item in file.items() if isinstance(item, h5py.Dataset)}


def one_hot(bases):
    return np.eye(5, 4, dtype=np.float32)[bases]


def text(bases):
    return ["".join("ACGTN"[base] for base in row) for row in bases]


def assert_close(found, wanted):
    assert isinstance(found, np.ndarray)
    assert (found.dtype, found.shape) == (np.float32, wanted.shape)
    assert np.linalg.norm(found - wanted) <= 1e-3 * np.linalg.norm(wanted)


def attributes(model):
    return [getattr(model, name) for name in ATTRIBUTES.split()]


@pytest.fixture(scope="module")
def nobias():
    return clift.load(path=str(FIXTURES / NOBIAS_FILE)), expected("expected/chrombpnet-nobias.h5")


def test_the_names():
    assert {"Model", "load", "one_hot"} <= set(clift.__all__)
    assert re.match(r"\d+\.\d+\.\d+", clift.__version__)
    assert_close(clift.one_hot("AcGTN"), one_hot([0, 1, 2, 3, 4]))
    assert_close(clift.one_hot(sequences=["AU", "-t"]), one_hot([[0, 4], [4, 3]]))


@pytest.mark.parametrize(
    ("name", "options", "described"),
    [
        ("bpnet-twotask", {"task": 1}, ["BPNet", 1, 2, 180, 100, 100, 4, 0]),
        ("bpnet-perstrand", {"per_strand": True}, ["BPNet", 1, 1, 160, 80, 80, 3, 0]),
    ],
)
def test_a_model_with_controls(name, options, described):
    model = clift.load(MODELS / f"{name}.h5", device="cpu", threads=2, precision="exact")
    assert isinstance(model, clift.Model)
    assert attributes(model) == described
    assert model.device.startswith("cpu")

    tf = expected(f"expected/{name}.h5")
    x = one_hot(tf["bases"])
    controls = {"controls": tf["control_profile"], "control_counts": tf["control_counts"]}
    predicted = model.predict(inputs=x, **controls)
    assert list(predicted)[:3] == ["logits", "logcounts", "profile"]
    assert_close(predicted["logits"], tf["logits"])
    assert_close(predicted["logcounts"], tf["logcounts"])
    assert_close(predicted["profile"].sum(axis=1), np.exp(tf["logcounts"]))

    scores = model.shap(sequences=x, shuffles=4, **options, **controls)
    assert list(scores) == ["counts", "profile"]
    for head, values in scores.items():
        assert_close(values, tf[f"{head}_hyp"])

    effects = model.ism(sequences=x, heads=["counts"], window=1, **options, **controls)
    assert list(effects) == ["counts"]
    x[:, model.sequence_length // 2] = [0, 0, 1, 0]
    change = model.predict(x, **controls)["logcounts"] - predicted["logcounts"]
    assert abs(change).max() > 1e-3
    assert np.allclose(effects["counts"][:, 0, 2], change[:, -2:].sum(axis=1), atol=1e-5)

    zeros = model.predict(x, controls=np.zeros_like(tf["control_profile"]).swapaxes(1, 2))
    assert_close(model.predict(x, controls=0)["logits"], zeros["logits"])


def test_every_layout_of_sequences(nobias):
    model, tf = nobias
    x, scores = one_hot(tf["bases"]), tf["counts_hyp"]
    for given, wanted in [
        (text(tf["bases"]), scores),
        (iter(text(tf["bases"])), scores),
        (text(tf["bases"])[0].lower(), scores[0]),
        (x.astype(np.int8), scores),
        (x[0], scores[0]),
        (x.swapaxes(1, 2), scores.swapaxes(1, 2)),
        (x[0].T, scores[0].T),
    ]:
        assert_close(model.shap(given, heads="counts", shuffles=4)["counts"], wanted)
    assert model.ism(x[0].T)["profile"].shape == (4, 300)


def test_references_and_their_defaults(nobias):
    model, tf = nobias
    x, references = one_hot(tf["bases"]), one_hot(tf["references"])

    def counts(x, **options):
        return model.shap(x, **options)["counts"]

    assert_close(counts(x, references=references, projected=True), tf["counts_hyp"] * x)
    assert_close(counts(x, references=references[:1])[0], tf["counts_hyp"][0])
    assert_close(counts(x[0], references=text(tf["references"][0])), tf["counts_hyp"][0])
    assert_close(counts(x, references="N" * 300), counts(x, references=0 * references))
    assert_close(counts(x), counts(x, shuffles=20, seed=20210304))
    assert not np.allclose(counts(x), counts(x, seed=7))


def test_folds_are_averaged(tmp_path):
    lay_out_inputs(tmp_path)
    names = ["chrombpnet-nobias-fold1.h5", "chrombpnet-nobias-fold2.h5"]
    a, b = (expected(f"expected/{name}") for name in names)
    listed = clift.load([MODELS / name for name in names])
    for model in listed, clift.load(tmp_path / "folds.tar", member="*fold[12]*"):
        assert model.folds == 2
        assert_close(model.predict(text(a["bases"]))["logits"], (a["logits"] + b["logits"]) / 2)


def test_outputs_go_by_name(tmp_path):
    (tmp_path / "weights.h5").symlink_to(MODELS / "pooled.h5")
    model = clift.load(tmp_path / "weights.h5", model_json=MODELS / "pooled.json")
    with h5py.File(FIXTURES / "expected/pooled.h5") as tf:
        x = text(tf["bases"])
        [output], head = tf["outputs"], list(tf["hyp"])[-1]
        assert_close(model.predict(x)[output], tf["outputs"][output][:])
        assert_close(model.shap(x, heads=head, shuffles=4)[head], tf["hyp"][head][:])


def test_images():
    model = clift.load(FIXTURES / "simclr/ckpt-tf1-linear", image_size=34, proj_selector=-1)
    assert attributes(model) == ["SimCLR", 1, 0, 0, 0, 0, 0, 34]
    tf = expected("simclr/expected-ckpt-tf1-linear.h5")
    for name in "hidden", "projection", "logits":
        assert_close(model.predict(tf["input"])[name], tf[name])
    white = np.ones((34, 34, 3), np.uint8)
    assert_close(model.predict(255 * white)["hidden"], model.predict(1.0 * white)["hidden"])


def test_fast_precision(nobias):
    _, tf = nobias
    logits = clift.load(FIXTURES / NOBIAS_FILE, precision="fast").predict(text(tf["bases"]))
    assert np.allclose(logits["logits"], tf["logits"], atol=0.05)


def test_errors_and_warnings_keep_their_types(nobias):
    model, tf = nobias
    with pytest.raises(OSError):
        clift.load(MODELS / "missing.h5")
    with pytest.raises(ValueError):
        clift.load(FIXTURES / "genome/peaks.bed")
    with pytest.raises(ValueError):
        model.predict("ACGT")
    with pytest.raises(TypeError):
        model.ism(text(tf["bases"]), window=1.5)
    with pytest.warns(UserWarning):
        clift.load(MODELS / "chrombpnet-full.h5").shap(text(tf["bases"]), shuffles=1)

"""The models that clift-check times, and lean PyTorch on them."""

import os

import numpy as np
import pytest
from conftest import BUILD, BUILT, SOURCE, assert_close, run

import clift

GFLOP = {"bpnet.h5": "0.404", "chrombpnet.h5": "23.4", "cherimoya.torch": "2.59"}


def random_sequences(*shape):
    return np.eye(4, dtype=np.float32)[np.random.default_rng(0).integers(4, size=shape)]


def test_the_models_have_their_full_size_and_lifelike_logits(tmp_path):
    assert run(BUILD / "write-models", "full", tmp_path) == "2114\n"
    for name, kind in zip(GFLOP, ("BPNet", "ChromBPNet", "Cherimoya")):
        assert f" {GFLOP[name]} GFLOP a prediction" in run(BUILT, "inspect", tmp_path / name)
        model = clift.load(tmp_path / name, device="cpu")
        assert (model.kind, model.sequence_length, model.profile_length) == (kind, 2114, 1000)
        logits = model.predict(random_sequences(2114))["logits"]
        assert logits.std() > 0.1 and abs(logits).max() < 10


def test_what_cannot_be_written_is_an_error():
    assert "usage:" in run(BUILD / "write-models", "huge", "folder", status=2)
    assert os.devnull in run(BUILD / "write-models", "small", f"{os.devnull}/folder", status=1)


@pytest.mark.parametrize("name", ["bpnet", "chrombpnet"])
def test_lean_pytorch_computes_clifts_scores(name, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(SOURCE / "bench")
    import time_lean

    run(BUILD / "write-models", "small", tmp_path)
    network, length = time_lean.load(tmp_path / f"{name}.weights")
    inputs = random_sequences(1 + 2, 3, length)  # three sequences, and two references of each
    x, references = inputs[0], inputs[1:]
    found = time_lean.scores_of(network, torch.tensor(x), torch.tensor(references).flatten(0, 1))
    model = clift.load(tmp_path / f"{name}.h5", device="cpu")
    expected = model.shap(x, references=references.swapaxes(0, 1))
    for head, scores in zip(("counts", "profile"), found.numpy()):
        assert_close(scores, expected[head])

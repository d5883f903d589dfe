"""A job that would not fit in memory is made to fit, or is refused before it starts."""

import os
import re
import resource
import sys
from pathlib import Path

import h5py
import pytest
from numpy.testing import assert_allclose, assert_array_equal

sys.path.append(str(Path(__file__).parents[1] / "support"))
from onnx_models import Network
from toy_models import run, write_fasta

SHAP = "shap -m m.onnx --fasta s.fa --shuffles 1 --dtype float32 --threads 2 --overwrite --heads"


def write_model(path, seed=0):
    """Its hidden layer takes 16 MB, and reading it whole makes each head's multipliers do so."""
    net = Network(seed)
    hidden = net.Tanh(net.conv(net.input("sequence", 4, 8192), 512, 4, 1))
    gated = net.Mul(hidden, net.ReduceMean(hidden, axes=[2]))
    net.save(path, net.pooled(gated, 4, 512, "y"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLIFT_OVERSUBSCRIBE", "1")
    write_model("m.onnx")
    write_fasta("s.fa", ["ACGTTGCA" * 1024, "AACGTCGT" * 1024])


def within(megabytes, line, **options):
    return run(line, env=os.environ | {"CLIFT_FREE_MB": str(megabytes)}, **options)


def needed(line):
    logged = within(1, line, status=1)
    assert not Path("out").exists()
    return int(re.search(r"needs (\d+) MB of memory .* only 1 MB is free", logged)[1]) + 1


def scores():
    with h5py.File("out/y:3_scores.h5") as file:
        return file["hyp_scores"][:]


def test_threads_share_an_arena():
    assert "share 1 sample at a time" in within(needed(f"{SHAP} y:3"), f"{SHAP} y:3")
    shared = scores()
    assert "at a time" not in within(4000, f"{SHAP} y:3")
    assert_array_equal(shared, scores())


def test_all_folds_keep_to_the_first_ones_budget():
    write_model("n.onnx", seed=1)
    line = f"{SHAP} y:3 -m n.onnx"
    assert within(needed(line), line).count("share 1 sample at a time") == 1


def test_heads_run_in_smaller_groups():
    assert "the heads run 1 at a time" in within(needed(f"{SHAP} y"), f"{SHAP} y")
    alone = scores()
    assert "at a time" not in within(4000, f"{SHAP} y")
    assert_allclose(alone, scores(), atol=1e-5 * abs(alone).max())


def test_prediction_is_protected():
    line = "predict -m m.onnx --fasta s.fa --threads 2"
    within(needed(line), line)


def test_an_address_limit_counts():
    net = Network()
    hidden = net.Tanh(net.conv(net.input("sequence", 4, 8192), 32768, 4, 1))
    net.save("m.onnx", net.pooled(net.Mul(hidden, net.ReduceMean(hidden, axes=[2])), 1, 32768, "y"))
    limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))  # noqa: E731
    logged = run(f"{SHAP} y", status=1, preexec_fn=limit)
    assert re.search(r"DeepSHAP needs [\d.]+ GB .* only .* is free under ulimit -v", logged)

"""The trained models that bpnet-lite publishes, against its own results in float64."""

import os
from pathlib import Path

import numpy as np
import pytest
from pytorch_runs import PYTORCH, assert_outputs, assert_rows, fasta, predict, read, run, scores

MODELS = Path(os.environ["CLIFT_SHARED_DIR"]) / "wild" / "models"
if not MODELS.is_dir():
    pytest.skip("the shared data are absent", allow_module_level=True)


@pytest.mark.parametrize("name", ["bpnet-lite-example", "bpnet-lite-rbpnet"])
def test_outputs_and_scores(name):
    expected = read(PYTORCH / "published" / f"{name}.h5")
    options = "-m", MODELS / f"{name}.torch", *fasta(expected["bases"])
    one_hot = np.eye(5, 4)[expected["bases"]]

    assert_outputs(predict(*options), expected)
    assert_rows((scores("counts", *options) * one_hot).sum(2), expected["counts_projected"])
    profile = scores("profile", *options, "--shap-rule", "cherimoya")
    assert_rows((profile * one_hot).sum(2), expected["cherimoya_rule/profile_projected"])


def test_fast_precision_does_not_ruin_the_packages_own_rule(tmp_path):
    """Rounding to 16 bits would change these profile scores by about as much as they are worth."""
    bases = read(PYTORCH / "published" / "bpnet-lite-rbpnet.h5")["bases"]
    options = "-m", MODELS / "bpnet-lite-rbpnet.torch", *fasta(bases[:1]), "--device", "cpu"
    fast = "--precision", "fast"

    np.testing.assert_array_equal(scores("profile", *options, *fast), scores("profile", *options))
    note = "the arithmetic is exact"
    assert note in run("shap", *options, *fast, "--shuffles", 1, "-o", tmp_path / "both")
    counts = "--heads", "counts", "--shuffles", 1
    assert note not in run("shap", *options, *fast, *counts, "-o", tmp_path / "counts")

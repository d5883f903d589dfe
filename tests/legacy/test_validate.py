"""`clift validate` against a folder as bpnet-shap writes it."""

import json

import h5py
import hdf5plugin
import numpy as np
import pytest
from running import FIXTURES, PEAKS, arrays, clift


def old_folder(folder, expected, noise=0.0, **config):
    """As bpnet-shap would have written TensorFlow's scores."""
    theirs = arrays(FIXTURES / "expected" / f"{expected}.h5")
    one_hot = np.eye(5, 4, dtype="i1")[theirs["bases"]]
    one_hot[0] = 0  # a window that it could not read
    for head in ("counts", "profile"):
        scores = theirs[f"{head}_hyp"].copy()
        scores[-1] *= 1 + noise
        with h5py.File(folder / f"{head}_scores.h5", "w") as file:
            file.create_dataset("hyp_scores", data=scores.astype("f2"), **hdf5plugin.Blosc())
            file.create_dataset("input_seqs", data=one_hot, **hdf5plugin.Blosc())
            file["coords_chrom"] = theirs["chrom"].astype(str).astype("S8")
    ends = [f"\t{start}\t{start + one_hot.shape[1]}\n" for start in theirs["start"]]
    (folder / "peaks_valid_scores.bed").write_text(
        "".join(a.strip() + b for a, b in zip(PEAKS, ends, strict=True))
    )
    config = {"reference_genome": "genome/genome.fa", "num_shuffles": 4, "sample": None} | config
    (folder / "config.json").write_text(json.dumps(config))
    return f"validate --expected {folder} -m {FIXTURES}/models/{expected}.h5"


@pytest.mark.parametrize(
    ("expected", "config"),
    [
        ("chrombpnet-nobias", {"input_data": None}),
        ("bpnet-perstrand", {"input_data": "genome/smoothed.json", "orig_multi_loss": True}),
        ("bpnet-twotask", {"input_data": "genome/twotask.json", "task_id": 1}),
    ],
)
def test_validate_takes_the_settings_from_the_folder(tmp_path, expected, config):
    line = old_folder(tmp_path, expected, **config)
    said = clift(line)
    assert said.count(" ok\n") == 2
    assert "compared 5 of the 6 rows" in said
    assert "FAILED" in clift(f"{line} --seed 1", status=1)


def test_validate_finds_the_model_that_the_run_had(tmp_path):
    line = f"validate --expected {tmp_path}"
    assert "name the model with --model" in clift(line, status=1)
    old_folder(tmp_path, "chrombpnet-nobias")
    assert "names no model" in clift(line, status=1)
    old_folder(tmp_path, "chrombpnet-nobias", model="models/chrombpnet-nobias.h5")
    assert clift(line).count(" ok\n") == 2
    assert "run where bpnet-shap ran" in clift(line, status=1, cwd=tmp_path)
    assert "FAILED" in clift(f"{line} -m models/chrombpnet-full.h5", status=1)
    assert "name a model" in clift("validate --expected cpu", status=2)


def test_validate_fails_for_another_model(tmp_path):
    line = old_folder(tmp_path, "chrombpnet-nobias")
    assert clift(line.replace("-nobias.h5", "-full.h5"), status=1).count("FAILED") == 2
    assert "come from another model" in clift(
        line.replace("chrombpnet-nobias.h5", "bpnet.h5"), status=1
    )


def test_validate_sees_an_error_as_small_as_float16s_rounding(tmp_path):
    said = clift(old_folder(tmp_path, "chrombpnet-nobias", noise=1e-3), status=1)
    assert "FAILED" in said
    assert "TF32" in said


def test_validate_elsewhere_needs_the_controls_named(tmp_path):
    line = old_folder(tmp_path, "bpnet", input_data="genome/control.json")
    assert "run where bpnet-shap ran" in clift(line, status=1, cwd=tmp_path)
    genome = FIXTURES / "genome"
    clift(
        f"{line} -g {genome}/genome.fa --control {genome}/control_plus.bw "
        f"--control {genome}/control_minus.bw",
        cwd=tmp_path,
    )
    assert "has no counts_scores.h5" in clift(
        "validate -m models/bpnet --expected genome", status=1
    )


@pytest.mark.parametrize("damage", [np.nan, np.inf, 0])
def test_validate_fails_on_one_damaged_row(tmp_path, damage):
    line = old_folder(tmp_path, "chrombpnet-nobias")
    with h5py.File(tmp_path / "profile_scores.h5", "r+") as file:
        file["hyp_scores"][2] = damage
    said = clift(line, status=1)
    assert (said.count(" ok\n"), said.count("FAILED")) == (1, 1)

"""Roles on a model that has another output besides its profile and counts."""

import json
import os
import shutil
import subprocess

import h5py
import pytest
from conftest import FIXTURES
from numpy.testing import assert_array_equal

import clift

BRANCHED = FIXTURES / "models" / "branched.h5"
ROLES = {"profile_output": "tissues", "counts_output": "strength"}
SEQUENCE = "ACG" * 40


def with_third_output(folder, name, exponentials):
    """Adds exp(exp(...(strength))), which overflows from the sixth exponential on."""
    path = shutil.copy(BRANCHED, folder / "three.h5")
    with h5py.File(path, "r+") as file:
        model = json.loads(file.attrs["model_config"])
        names = ["strength", *(f"exp{i}" for i in range(1, exponentials)), name]
        for source, layer in zip(names, names[1:], strict=False):
            model["config"]["layers"].append(
                {
                    "class_name": "Activation",
                    "name": layer,
                    "config": {"name": layer, "activation": "exponential"},
                    "inbound_nodes": [[[source, 0, 0, {}]]],
                }
            )
        model["config"]["output_layers"].append([name, 0, 0])
        file.attrs["model_config"] = json.dumps(model)
    return path


def test_other_outputs_keep_their_names(tmp_path):
    plain = clift.load(BRANCHED).predict(SEQUENCE)
    results = clift.load(with_third_output(tmp_path, "extra", 1), **ROLES).predict(SEQUENCE)
    assert list(results) == ["logits", "logcounts", "profile", "extra"]
    assert_array_equal(results["logits"], plain["tissues"])
    assert_array_equal(results["logcounts"], plain["strength"])


def test_an_output_cannot_take_the_name_of_a_result(tmp_path):
    with pytest.raises(ValueError, match="the output logcounts would be confused"):
        clift.load(with_third_output(tmp_path, "logcounts", 1), **ROLES)


@pytest.mark.parametrize(("job", "status"), [("predict", 1), ("shap", 0), ("ism", 0)])
def test_only_predict_computes_the_other_output(tmp_path, job, status):
    (tmp_path / "one.fa").write_text(f">one\n{SEQUENCE}\n")
    model = with_third_output(tmp_path, "overflows", 6)
    roles = ["--model-role", "profile=tissues", "--model-role", "counts=strength"]
    command = [os.environ["CLIFT"], job, "-m", model, *roles, "--fasta", "one.fa", "-o", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (run.returncode, "results overflow" in run.stderr) == (status, status == 1), run.stderr

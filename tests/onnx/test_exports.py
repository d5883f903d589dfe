"""Small exports from PyTorch, against its outputs and tangermeme's scores.

zoo/write_exports.py makes them. A name gives the model, the exporter, the opset, and the batch:
fixed, N for any, or NL for any length too.
"""

import subprocess
from os import environ
from pathlib import Path

import checks
import h5py
import numpy as np
import pytest

import clift

EXPORTS = sorted(Path(__file__).with_name("exports").glob("*.onnx"))


def record_path(export):
    return export.with_name(export.name.split(".")[0] + ".npz")


def each(exports):
    assert exports
    return pytest.mark.parametrize("export", exports, ids=lambda path: path.stem)


def load(export):
    record = dict(np.load(record_path(export)))
    length = checks.length_of(record) if export.stem.endswith("NL") else None
    return clift.load(export, device="cpu", input_length=length), record


@each(EXPORTS)
def test_outputs(export):
    model, record = load(export)
    checks.assert_outputs(model.run(checks.inputs_of(record)), record)
    checks.assert_outputs(model.predict(record[checks.SEQUENCE]), record)


@each(EXPORTS)
def test_command_line(export, tmp_path):
    record = dict(np.load(record_path(export)))
    np.savez(tmp_path / "x.npz", **checks.inputs_of(record))
    command = ["run", "-m", export, "-i", "x.npz", "-o", "y.h5", "--device", "cpu"]
    if export.stem.endswith("NL"):
        command += ["--input-length", str(checks.length_of(record))]
    subprocess.run([environ["CLIFT"], *command], cwd=tmp_path, check=True)
    with h5py.File(tmp_path / "y.h5") as file:
        checks.assert_outputs({name: file[name][()] for name in file}, record)


@each([export for export in EXPORTS if checks.part(np.load(record_path(export)), "scores/")])
def test_scores_are_tangermemes(export):
    checks.assert_scores_match(*load(export))


@each(EXPORTS)
def test_scores_add_up(export):
    checks.assert_scores_add_up(*load(export))


@each(EXPORTS)
def test_mutagenesis_equals_whole_predictions(export):
    model, record = load(export)
    checks.assert_mutagenesis_is_whole(model, record, checks.length_of(record))

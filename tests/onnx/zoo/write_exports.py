"""Writes ../exports, for test_exports.py. It needs the packages of requirements.txt."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from exporting import export, without_metadata
from layers import RECIPES

EXPORTS = Path(__file__).resolve().parents[1] / "exports"

for name, recipe in RECIPES.items():
    model = recipe.model()
    record = recipe.record(model)
    np.savez_compressed(EXPORTS / f"{name}.npz", **record)
    for form in recipe.forms.split():
        with TemporaryDirectory() as scratch:
            path = Path(scratch, f"{name}.{form}.onnx")
            export(model, {"sequence": record["sequence"]}, recipe.outputs, form, path)
            (EXPORTS / path.name).write_bytes(without_metadata(path).SerializeToString())

"""Other people's model files, held to NumPy or to the models that they were made from."""

import io
import json
import os
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import clift

SHARED = Path(os.environ["CLIFT_SHARED_DIR"])
FILES, MODELS = SHARED / "faults", SHARED / "reference" / "models"
if not FILES.is_dir():
    pytest.skip("the shared data are absent", allow_module_level=True)


def sequences(length):
    return np.eye(4)[np.random.default_rng(0).integers(4, size=(3, length))]


def by_numpy(name, x):
    """Each is a convolution, and then perhaps a mean over positions and a dense layer."""
    archive = zipfile.ZipFile(FILES / name)
    file = h5py.File(io.BytesIO(archive.read("model.weights.h5")))
    stored = file.get("layers") or file["_layer_checkpoint_dependencies"]
    for layer in json.loads(archive.read("config.json"))["config"]["layers"]:
        kind, options = layer["class_name"], layer["config"]
        if kind == "GlobalAveragePooling1D":
            x = x.mean(axis=1)
        if kind not in ("Conv1D", "Dense"):
            continue
        kernel, bias = (stored[f"{kind.lower()}/vars/{i}"][:] for i in range(2))
        if kind == "Conv1D":
            padding = len(kernel) - 1 if options["padding"] == "same" else 0
            x = np.pad(x, [(0, 0), (padding // 2, padding - padding // 2), (0, 0)])
            windows = np.lib.stride_tricks.sliding_window_view(x, len(kernel), axis=1)
            x = np.einsum("npct,tcf->npf", windows, kernel) + bias
        else:
            x = x @ kernel + bias
        x = {"linear": x, "relu": np.maximum(x, 0), "tanh": np.tanh(x)}[options["activation"]]
    return x


@pytest.mark.parametrize("name", ["spatial-dropout.keras", "keras214.keras", "mixed-float16.keras"])
def test_keras_files(name, recwarn):
    x = sequences(37)
    (output,) = clift.load(FILES / name, device="cpu").predict(x).values()
    np.testing.assert_allclose(output, by_numpy(name, x), atol=1e-5)
    assert ["runs in float32" in str(w.message) for w in recwarn] == [True] * ("mixed" in name)


def test_the_log_sum_exp_class_equals_the_lambda():
    ported = clift.load(FILES / "logsumexp-class.h5", device="cpu")
    original = clift.load(MODELS / "chrombpnet-small.h5", device="cpu")
    assert ported.kind == "full ChromBPNet"
    np.testing.assert_equal(ported.predict(sequences(2114)), original.predict(sequences(2114)))


def test_a_second_input_is_not_taken_for_zeros():
    with pytest.raises(ValueError, match="the input z, which was not given"):
        clift.load(FILES / "two-inputs.h5", device="cpu").predict(sequences(120))

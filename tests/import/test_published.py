"""Other people's Keras files give TensorFlow's numbers, or are refused by name."""

import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

import clift

SHARED = Path(os.environ["CLIFT_SHARED_DIR"])
MODELS = SHARED / "wild" / "models"
if not MODELS.is_dir():
    pytest.skip("the shared data are absent", allow_module_level=True)
EXPECTED = np.load(Path(__file__).parents[1] / "fixtures" / "expected" / "published.npz")


def arrays(prefix):
    return {key[len(prefix) :]: EXPECTED[key] for key in EXPECTED if key.startswith(prefix)}


@pytest.mark.parametrize("name", sorted({key.split("/")[0] for key in EXPECTED}))
def test_predictions(name):
    bases, expected = EXPECTED[f"{name}/bases"], arrays(f"{name}/outputs/")
    model = clift.load(MODELS / name, device="cpu", input_length=bases.shape[1])
    results = model.predict(np.eye(4)[bases], inputs=arrays(f"{name}/inputs/"))
    names = ["logits", "logcounts"] if model.profile_length else list(expected)
    for output, values in zip(names, expected.values()):
        np.testing.assert_allclose(results[output], values, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("wild/models/deepatt.h5", r"\(MultiHeadAttention\): .* custom class"),
        ("wild/models/mmsplice-intron3.h5", "input_length"),
        ("wild/models/reb1_chipexo.h5", r"rev_comp_conv1d_1 \(RevCompConv1D\)"),
    ],
)
def test_refusals(path, message):
    with pytest.raises(ValueError, match=message):
        clift.load(SHARED / path)


def test_a_crested_archive_names_its_classes():
    path = SHARED / "faults" / "crested-classes.tar.gz"
    with tarfile.open(path) as archive:
        names = archive.extractfile("deepbiccn2/deepbiccn2_output_classes.tsv").read().decode()
    assert list(clift.load(path).class_names) == names.split()

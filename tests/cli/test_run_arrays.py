"""clift run."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

sys.path.append(str(Path(__file__).parents[1] / "support"))
import onnx_models
from toy_models import Toy

RANDOM = np.random.RandomState(0)
IDS, MASK = RANDOM.randint(50, size=(300, 7)), RANDOM.randint(2, size=(300, 7))


@pytest.fixture(autouse=True)
def tagger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return onnx_models.tagger("m.onnx")


def run(*more, model="m.onnx", inputs="in.npz", output="out.h5", status=0, **options):
    before = set(os.listdir())
    words = ["run", "-m", model, "-i", inputs, "-o", output, "--device", "cpu", *more]
    done = subprocess.run([os.environ["CLIFT"], *words], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert set(os.listdir()) == before | (set() if status else {Path(output).parts[0]})
    return done.stderr


def check(expected):
    with h5py.File("out.h5") as file:
        for name, values in expected.items():
            assert file[name].dtype == (np.int64 if values.dtype.kind == "i" else np.float32)
            assert file[name].shape == values.shape
            assert_allclose(file[name], values, atol=1e-5)


def save_h5(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values, compression="gzip")
        file["title"] = "Neither a string nor an array of them is in the way."


def save(ids=IDS, mask=MASK, **more):
    np.savez("in.npz", ids=ids, **{"/mask": mask}, **more)


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed, save_h5])
@pytest.mark.parametrize(
    ("dtype", "order"), [("<i8", "C"), (">i2", "F"), ("u1", "C"), ("<f2", "F"), (">f8", "C")]
)
def test_takes_any_usual_array(tagger, write, dtype, order):
    write("in.npz", ids=np.array(IDS, dtype, order=order), **{"/mask": MASK > 0})
    run()
    check(tagger(IDS, MASK))


def test_channels_first_and_an_open_length():
    model = onnx_models.tracks("m.onnx", length="L")
    x = np.float32(RANDOM.normal(size=(5, 4, 23)))
    np.savez("in.npz", **{"input.1": np.asfortranarray(x)}, labels=np.array(list("abcde")))
    assert "no input for the array labels" in run()
    check(model(x))


def test_keras():
    toy = Toy("toy.h5", ("out", "tracks"), width=2)
    x, extra = RANDOM.uniform(size=(1, 40, 4)), RANDOM.normal(size=(1, 2))
    np.savez("in.npz", sequence=x, extra=extra)
    run(model="toy.h5")
    check(toy(x, extra))


def test_names_that_cannot_all_be_paths():
    model = onnx_models.tracks("m.onnx", ["a", "a/b"])
    x = np.float32(RANDOM.normal(size=(2, 4, 40)))
    np.savez("in.npz", **{"input.1": x})
    assert "the output a/b is stored as a_b" in run()
    check(dict(zip(["a", "a_b"], model(x).values(), strict=True)))


def test_threads_change_no_byte():
    save()
    run("--threads", "1", output="new/one.h5")
    run("--threads", "3", env=os.environ | {"CLIFT_OVERSUBSCRIBE": "1"})
    assert Path("out.h5").read_bytes() == Path("new/one.h5").read_bytes()


def changed(array, value):
    array = array.astype(type(value))
    array[271, 4] = value
    return array


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            {"ids": changed(IDS, 50)},
            "row 271: the input ids has 50 at [4], but its embedding has the ids 0 to 49",
        ),
        ({"ids": changed(IDS, -100)}, "has -100 at [4], but its embedding"),
        ({"ids": changed(IDS, 1.5)}, "has 1.5 at [4], but it takes integers"),
        ({"ids": changed(IDS, np.nan)}, "has nan at [4], where a finite"),
        ({"mask": changed(MASK, 2**24 + 1)}, "must be from -16777215 to 16777215"),
        ({"mask": changed(MASK, 2**24 - 1), "ids": IDS | 1}, "the output sum has"),
        ({"mask": MASK[:299]}, "/mask has 299 rows, but ids has 300"),
        ({"ids": IDS[..., None]}, "ids has the shape (300, 7, 1), but the model takes (N, 7)"),
        ({"mask": MASK[:, :6]}, "do not match"),
        ({"ids": IDS[:0], "mask": MASK[:0]}, "have no rows"),
        ({"ids": IDS.astype(object)}, "ids: its values have the type '|O'"),
        ({"ids": 3}, "ids: it is one number"),
    ],
)
def test_refuses_arrays(arrays, message):
    save(**arrays)
    assert message in run(status=1)


def test_refuses_other_names():
    np.savez("in.npz", IDS, MASK)
    assert "no array ids; it has arr_0, arr_1, and the model takes ids, /mask" in run(status=1)


def test_refuses_other_files():
    save()
    whole = Path("in.npz").read_bytes()
    at = whole.index(IDS[200].tobytes())
    for damaged in (whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        Path("in.npz").write_bytes(damaged)
        assert "in.npz: it is truncated or damaged" in run(status=1)
    np.save("one.npy", IDS)
    assert "numpy.savez" in run(inputs="one.npy", status=1)
    assert "not an HDF5 file, nor is it an .npz file" in run(inputs="m.onnx", status=1)
    assert "absent.npz" in run(inputs="absent.npz", status=1)


def test_replaces_only_when_asked(tagger):
    save()
    Path("out.h5").write_text("earlier")
    assert "give --overwrite" in run(status=1)
    for own in ("in.npz", "m.onnx"):
        assert own in run("--overwrite", output=own, status=1)
    assert "is not a file" in run("--overwrite", output=".", status=1)
    save(ids=changed(IDS, 50))
    run("--overwrite", status=1)
    assert Path("out.h5").read_text() == "earlier"
    save()
    run("--overwrite")
    assert_array_equal(h5py.File("out.h5")["sum"], IDS + MASK)


def test_a_full_disk_leaves_nothing():
    save_h5("in.h5", ids=IDS, mask=MASK)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))  # noqa: E731
    assert "File too large" in run(inputs="in.h5", status=1, preexec_fn=limit)


def test_an_open_axis_does_not_hide_what_is_wrong_with_its_array():
    onnx_models.tracks("dna.onnx", length="L")
    np.savez("in.npz", IDS[:, :2])
    assert "no usable array gives the input input.1 its shape" in run(model="dna.onnx", status=1)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("ids", data=IDS, compression="lzf")
        file["mask"] = MASK
    assert "compress" in run(inputs="in.h5", status=1)


def test_the_output_is_not_named_as_numpys():
    np.savez("in.npz", ids=IDS, **{"/mask": MASK})
    assert "end its name in .h5" in run(output="out.npz", status=1)

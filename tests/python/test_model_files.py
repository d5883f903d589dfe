"""Models as each Keras saves them, and the files around them."""

import contextlib
import fcntl
import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import time
import warnings
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import clift

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSIONS = FIXTURES / "versions"
NO_BIAS = FIXTURES / "models" / "chrombpnet-nobias.h5"
CLIFT = os.environ["CLIFT"]


def assert_gives_keras_results(path):
    expected = np.load(VERSIONS / "expected.npz")
    score = clift.load(path, device="cpu").predict(expected["sequences"])["score"]
    np.testing.assert_allclose(score, expected["score"], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("keras-2.13.keras", None),
        ("keras-2.14.keras", None),
        ("keras-2.14-float64.h5", "float64"),
        ("keras-2.15-mixed_bfloat16.keras", "mixed_bfloat16"),
        ("keras-3.6-mixed_float16.keras", "mixed_float16"),
        ("keras-3.16-bfloat16.keras", "bfloat16"),
        ("savedmodel-float16", "float16"),
    ],
)
def test_every_version_and_policy_runs_in_float32(name, policy):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_gives_keras_results(VERSIONS / name)
    notices = [f"compute in {policy}, and runs in float32" in str(w.message) for w in caught]
    assert notices == ([True] if policy else [])


@contextlib.contextmanager
def edited_weights(name, folder):
    zipfile.ZipFile(VERSIONS / name).extractall(folder)
    with h5py.File(folder / "model.weights.h5", "r+") as file:
        yield file


@pytest.mark.filterwarnings("ignore:.*float32")
@pytest.mark.parametrize("name", ["keras-2.13.keras", "keras-2.15-mixed_bfloat16.keras"])
def test_paths_that_were_joined_on_windows(name, tmp_path):
    with edited_weights(name, tmp_path) as file:
        paths = []
        file.visit(paths.append)
        for path in (p for p in paths if p.endswith("/vars")):
            file.move(path, path.removesuffix("/vars").replace("/", "\\") + "/vars")
        del file[paths[0]]
    assert_gives_keras_results(tmp_path)


@pytest.mark.parametrize("name", ["keras-2.13.keras", "keras-2.14.keras"])
def test_gaps_in_the_numbers_hide_no_missing_or_extra_layer(name, tmp_path):
    dense = "_layer_checkpoint_dependencies/dense"
    with edited_weights(name, tmp_path) as file:
        file.copy(dense, f"{dense}_4")
    with pytest.raises(ValueError, match="dense_4 are left over"):
        clift.load(tmp_path)
    with edited_weights(name, tmp_path) as file:
        del file[dense]
    with pytest.raises(ValueError, match="not stored"):
        clift.load(tmp_path)


@pytest.mark.parametrize("evidence", ["version", "config", "weights"])
def test_keras_1_is_named(evidence, tmp_path):
    layer = {"name": "d", "output_dim": 1, "batch_input_shape": [None, 4], "input_dtype": "float32"}
    config = {"class_name": "Sequential", "config": [{"class_name": "Dense", "config": layer}]}
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file.attrs["layer_names"] = ["d"]
        file.create_group("d").attrs["weight_names"] = ["d_W:0" if evidence == "weights" else "w"]
        if evidence == "version":
            file.attrs["keras_version"] = "1.2.2"
        if evidence == "config":
            file.attrs["model_config"] = json.dumps(config)
    with pytest.raises(ValueError, match="Keras 1 wrote this file"):
        clift.load(tmp_path / "old.h5")


@pytest.mark.parametrize("name", ["flags.json", "checkpoint"])
def test_utf_16_is_named(name, tmp_path):
    folder = shutil.copytree(FIXTURES / "simclr" / "ckpt-tf2-sk-se", tmp_path / "run")
    (folder / name).write_text((folder / name).read_text(), encoding="utf-16")
    with pytest.raises(ValueError, match=f"{name}.*UTF-16"):
        clift.load(folder)


def test_a_locked_model_is_read(tmp_path):
    with open(shutil.copy(NO_BIAS, tmp_path)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        locking = {**os.environ, "HDF5_USE_FILE_LOCKING": "TRUE"}
        assert b"ChromBPNet" in subprocess.check_output([CLIFT, "inspect", file.name], env=locking)


def test_an_input_that_nobody_supplied_is_an_error(tmp_path):
    def layer(kind, name, calls, **options):
        return {"class_name": kind, "config": {"name": name, **options}, "inbound_nodes": calls}

    inputs = [["x", 0, 0], ["z", 0, 0]]
    layers = [layer("InputLayer", name, [], batch_input_shape=[None, 4, 4]) for name in "xz"]
    layers.append(layer("Subtract", "y", [inputs]))
    graph = {"layers": layers, "input_layers": inputs, "output_layers": [["y", 0, 0]]}
    with h5py.File(tmp_path / "two.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"class_name": "Functional", "config": graph})
        file.attrs["layer_names"] = ["y"]
        file.create_group("y")
    model = clift.load(tmp_path / "two.h5", device="cpu")
    for method in (model.predict, model.shap, model.ism):
        with pytest.raises(ValueError, match="the input z, which was not given"):
            method("ACGT")


def has_file_in(process, folder):
    with contextlib.suppress(FileNotFoundError):
        links = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(
            os.readlink(link).startswith(str(folder)) and link.stat().st_size for link in links
        )
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_unpacking_leaves_nothing(number, tmp_path):
    content = NO_BIAS.read_bytes() + np.random.default_rng(0).bytes(8 << 20)
    with tarfile.open(tmp_path / "m.tar.gz", "w:gz", compresslevel=0) as archive:
        for fold in range(3):
            member = tarfile.TarInfo(f"fold_{fold}/nobias.h5")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (temporary := tmp_path / "tmp").mkdir()

    # Stopping it between looks makes sure that the signal finds it with the archive unpacked.
    command = [CLIFT, "inspect", tmp_path / "m.tar.gz"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not has_file_in(process, temporary):
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == -number
    assert not list(temporary.iterdir())

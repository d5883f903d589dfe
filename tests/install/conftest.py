"""What every kind of installation must do. All of it happens in temporary folders."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

SOURCE = Path(__file__).parents[2]
BUILT = Path(os.environ["CLIFT"])
BUILD = BUILT.parent
SIMULATOR = BUILD / "tests" / "cuda" / "simulator"


def run(*command, cwd=None, status=0, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr if status else done.stdout


def score_demo(clift, demo, output):
    """The first four peaks, which even a build without optimisation does quickly."""
    peaks = output.with_suffix(".bed")
    peaks.write_text("".join((demo / "peaks.bed").read_text().splitlines(keepends=True)[:4]))
    inputs = ["-m", demo / "model.h5", "-g", demo / "genome.fa", "-r", peaks]
    run(clift, "shap", *inputs, "--dtype", "float32", "--bigwig", "-o", output, cwd=output.parent)
    assert (output / "counts_scores.bw").stat().st_size > 0
    with h5py.File(output / "counts_scores.h5") as file:
        return file["input_seqs"][:], file["hyp_scores"][:]


def assert_close(found, expected):
    assert np.linalg.norm(found - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    """The sequences and scores of the demo, from the program in the build folder."""
    return score_demo(BUILT, SOURCE / "models" / "demo", tmp_path_factory.mktemp("built") / "out")


def assert_the_demo_runs(prefix, folder, expected):
    clift = prefix / "bin" / "clift"
    assert run(clift, "examples") == f"{prefix.resolve()}/share/clift\n"
    _, scores = score_demo(clift, prefix / "share/clift/demo", folder / "out")
    assert_close(scores, expected[1])


@pytest.fixture
def bundle(tmp_path):
    run(SOURCE / "scripts/bundle/stage", BUILD, tmp_path / "staged")
    return (tmp_path / "staged").rename(tmp_path / "moved copy")

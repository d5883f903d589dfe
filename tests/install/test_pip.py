"""`pip install` of a git URL into a fresh environment. It needs a package index."""

import shutil
import sys

import numpy as np
import pytest
from conftest import BUILT, SOURCE, assert_close, assert_the_demo_runs, run

pytestmark = pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="not a git checkout")


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip")
    repository, venv = folder / "repository", folder / "venv"

    # A copy, so that changes which are not committed yet are tested too.
    files = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=SOURCE)
    for name in files.split("\0"):
        if (SOURCE / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, repository / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Test"]):
        run(*git, *arguments, cwd=repository)

    # Optimisation and CUDA take most of a build's time, and the other tests cover both.
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    run(
        *(*pip, "install", "--no-compile", f"git+{repository.as_uri()}"),
        CMAKE_ARGS="-DCLIFT_CUDA=OFF -DCMAKE_C_FLAGS_RELEASE=-O0",
        PIP_CACHE_DIR=folder / "cache",
    )
    shutil.rmtree(repository)
    return venv


def test_the_demo_runs(venv, tmp_path, expected):
    assert_the_demo_runs(venv, tmp_path, expected)


SCRIPT = """
import importlib.metadata, importlib.resources, sys
import clift, numpy as np

assert clift.__file__.startswith(sys.prefix)
assert importlib.metadata.version("clift") == clift.__version__
assert (importlib.resources.files("clift") / "py.typed").is_file()
assert clift.demo().samefile(f"{sys.prefix}/share/clift/demo")
model = clift.load(clift.demo() / "model.h5")
np.save("scores.npy", model.shap(np.load("sequences.npy"))["counts"])
print("clift", clift.__version__)
"""


def test_the_package_runs(venv, tmp_path, expected):
    np.save(tmp_path / "sequences.npy", expected[0])
    assert run(venv / "bin" / "python", "-c", SCRIPT, cwd=tmp_path) == run(BUILT, "--version")
    assert_close(np.load(tmp_path / "scores.npy"), expected[1])
    assert run(venv / "bin" / "python", "-m", "clift", "--version") == run(BUILT, "--version")

import os
import subprocess
from pathlib import Path

import h5py
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


def run_clift(*arguments):
    subprocess.run([os.environ["CLIFT"], *map(str, arguments)], cwd=FIXTURES, check=True)


@pytest.fixture(scope="session")
def load():
    """Loads a fixture's model, and gives it with TensorFlow's results as a dict."""
    import clift

    def load(name, **options):
        with h5py.File(FIXTURES / "expected" / f"{name}.h5") as file:
            paths = []
            file.visit(paths.append)
            expected = {p: file[p][:] for p in paths if isinstance(file[p], h5py.Dataset)}
            expected["settings"] = dict(file.attrs)
        expected["strings"] = ["".join("ACGTN"[b] for b in row) for row in expected["bases"]]
        return clift.load(FIXTURES / "models" / f"{name}.h5", device="cpu", **options), expected

    return load

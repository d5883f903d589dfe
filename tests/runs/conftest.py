import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "compat"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the inputs that the lines of tests/compat name."""
    from command_lines import lay_out_inputs

    lay_out_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path

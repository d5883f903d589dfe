import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "support"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    from studies import lay_out_inputs

    monkeypatch.chdir(tmp_path)
    lay_out_inputs()
    return tmp_path

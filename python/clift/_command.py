"""The clift command that was installed with this package."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

# From the folder that holds the package: after pip's --target, in a build, and in a prefix or a
# virtual environment.
_PLACES = ["bin/clift", "../clift", "../../../bin/clift"]


def find_command() -> Path:
    places = [Path(__file__).absolute().parents[1] / place for place in _PLACES]
    for path in places:
        if path.is_file():
            return path.resolve()
    raise FileNotFoundError(
        f"found no clift command beside the Python package; looked for "
        f"{', '.join(map(os.path.normpath, places))}. Install the wheel again"
    )


def demo() -> Path:
    """The folder of the installed demo, with model.h5, genome.fa and peaks.bed."""
    printed = subprocess.run([find_command(), "examples"], capture_output=True)
    if printed.returncode:
        raise FileNotFoundError(os.fsdecode(printed.stderr).strip())
    return Path(os.fsdecode(printed.stdout).removesuffix("\n")) / "demo"

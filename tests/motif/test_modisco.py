"""TF-MoDISco's results as a file of motifs, seen in the letters that a footprint inserts."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

DEMO = Path(__file__).parents[2] / "models" / "demo"


def add_pattern(file, path, core, sign=1):
    """The flanks are as conserved as the core, but contribute less than 30% as much."""
    bases = np.eye(4)[["ACGT".index(base) for base in f"CCC{core}TT"]]
    heights = np.array([0.1, 0.1, 0.29, 1, 0.1, *[0.31] * (len(core) - 2), 0.2, 0])
    file[f"{path}/sequence"] = 0.8 * bases + 0.05
    file[f"{path}/contrib_scores"] = sign * heights[:, None] * bases
    file[f"{path}/seqlets/sequence"] = np.zeros((2, len(bases), 4))


def footprint(folder):
    (folder / "peak.bed").write_text("chr1\t900\t1100\n")
    inputs = ["-m", DEMO / "model.h5", "-g", DEMO / "genome.fa", "-r", "peak.bed"]
    command = [os.environ["CLIFT"], "footprint", *inputs, "--motifs", "modisco.h5", "-o", "out"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_patterns_come_in_order_and_trimmed(tmp_path):
    cores = {
        "pos_patterns.pattern_2": "GATAAG",
        "pos_patterns.pattern_10": "TGACTCA",
        "neg_patterns.pattern_0": "CAGGTG",
    }
    with h5py.File(tmp_path / "modisco.h5", "w") as file:
        for name, core in cores.items():
            add_pattern(file, name.replace(".", "/"), core, -1 if "neg" in name else 1)
        add_pattern(file, "pos_patterns/pattern_2/subpattern_0", "GATTAG")

    assert footprint(tmp_path).returncode == 0
    motifs = json.loads((tmp_path / "out" / "run.json").read_text())["settings"]["motifs"]
    assert [(motif["name"], motif["sequence"]) for motif in motifs[1:]] == list(cores.items())


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ({"metacluster_idx_to_submetacluster_results/x": 1}, "modisco convert"),
        ({"pos_patterns/p/sequence": (5, 4)}, "has no dataset pos_patterns/p/contrib_scores"),
        ({"pos_patterns/p/sequence": (4, 5)}, "sequence must have four columns"),
        ({"pos_patterns/p/sequence": (1001, 4)}, "1 to 1000 positions"),
        (
            {"pos_patterns/p/sequence": (5, 4), "pos_patterns/p/contrib_scores": (6, 4)},
            "contrib_scores must have",
        ),
    ],
)
def test_other_layouts_are_refused(tmp_path, shapes, cause):
    with h5py.File(tmp_path / "modisco.h5", "w") as file:
        for path, shape in shapes.items():
            file[path] = np.ones(shape)
    done = footprint(tmp_path)
    assert done.returncode == 1 and cause in done.stderr

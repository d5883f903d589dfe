"""Inputs for studies, and running and comparing them."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
from toy_models import FIXTURES

MODELS = {
    "a.h5": FIXTURES / "models/chrombpnet-nobias.h5",
    "a1.h5": FIXTURES / "models/chrombpnet-nobias-fold1.h5",
    "b.h5": FIXTURES / "models/chrombpnet-nobias-fold2.h5",
    "controlled.h5": FIXTURES / "models/bpnet.h5",
    "long.h5": FIXTURES.parents[1] / "models/demo/model.h5",  # 600 bases, and the others 300
}
NAMED = "-m A=a.h5 -m B=b.h5 -m A=a1.h5"
ALONE = {"A": "-m a.h5 a1.h5", "B": "-m b.h5"}
VARIANTS = "variants -g genome/genome.fa -v gwas.tsv"
POSITIONS = [1100 + 13 * i for i in range(12)] + [200, 1113]  # one near the edge, and a repeat


def lay_out_inputs():
    for name, path in MODELS.items():
        Path(name).symlink_to(path)
    Path("genome").symlink_to(FIXTURES / "genome")
    Path("motifs.txt").write_text("GATA\tAGATAAG\nAP1\tTGACTCA\n")
    bases = "".join(Path("genome/genome.fa").read_text().split(">")[1].split()[1:]).upper()
    rows = ["chr\tpos\tref\talt\tid\tbeta\tp"]
    for at in POSITIONS:
        ref = bases[at - 1]
        alt = "ACGT"[("ACGT".index(ref) + 1) % 4] + "T" * (at % 5 == 0)
        rows.append(f"chr1\t{at}\t{ref}\t{alt}\trs{at}\t{(at % 7 - 3) / 10}\t{at}e-400")
    Path("gwas.tsv").write_text("\n".join(rows) + "\n")


def write_overflowing_model(path):
    """It loads, but none of its results is finite."""
    shutil.copyfile(MODELS["b.h5"], path)

    def enlarge(_, item):
        if isinstance(item, h5py.Dataset):
            item[...] = np.abs(item[...]) * 1e15

    with h5py.File(path, "r+") as file:
        file["model_weights"].visititems(enlarge)


def command(line):
    words = shlex.split(line)
    device = ["--device", "cpu"] if words[0] not in ("merge", "report", "tracks") else []
    return [os.environ["CLIFT"], *words, *device]


def clift(line, status=0, **options):
    done = subprocess.run(command(line), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


def contents(folder):
    """Every file under a folder, without what run.json says of the command and the clock."""

    def read(path):
        if path.name != "run.json":
            return path.read_bytes()
        return record(path.parent) | {"arguments": None, "timing": None, "device": None}

    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return {str(path.relative_to(folder)): read(path) for path in files}

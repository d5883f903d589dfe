"""Runs to report on. CLIFT names the program."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEMO, FIXTURES = ROOT / "models/demo", ROOT / "tests/fixtures"
MODEL = ["-m", DEMO / "model.h5", "-g", DEMO / "genome.fa"]
HOSTILE = "</script><!--<img/src=x/onerror=document.title=1>&amp;'${0}\\u003cé"
SMALL = FIXTURES / "models/chrombpnet-nobias.h5"  # 300 bases in, where the demo has 600
PLANTED = {"CTCF": "CCASYAGRGGGC", "GATA1": "WGATAAGR", "AP-1": "ATGASTCAT"}
CHR1 = "".join((DEMO / "genome.fa").read_text().split(">")[1].splitlines()[1:])


def clift(*arguments, status=0):
    """Gives the messages."""
    done = subprocess.run(
        [os.environ["CLIFT"], *map(str, arguments)], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def run(folder, *arguments):
    clift(*arguments, "--device", "cpu", "-o", folder)
    return folder


def study(folder, job, models, *arguments):
    named = [word for name, path in models.items() for word in ("-m", f"{name}={path}")]
    return run(folder, job, *named, "-g", DEMO / "genome.fa", *arguments)


def multiply(folder, count):
    """Makes a study of m0 into one of many copies."""
    record = json.loads((folder / "run.json").read_text())
    record["names"] = [f"m{i}" for i in range(count)]
    (folder / "run.json").write_text(json.dumps(record))
    for name in record["names"][1:]:
        (folder / name).symlink_to("m0")
    return folder


def write(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


def substitution(position, *cells):
    """A row of variants on chr1, at a position counted from 1."""
    base = CHR1[position - 1]
    return ("chr1", position, base, "C" if base == "A" else "A", *cells)

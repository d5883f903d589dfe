"""The files in cluster/, under a real Slurm and a real Snakemake, give the results of one run."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from slurm import ask, cluster, wait_until

ROOT = Path(__file__).parents[2]
CLIFT = os.environ["CLIFT"]
DEMO = ROOT / "models" / "demo"
JOB = [CLIFT, "shap", "-m", DEMO / "model.h5", "-g", DEMO / "genome.fa", "--bigwig"]
AWKWARD = "it's 100%a $(exit) `text`"


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    subprocess.run([*JOB, "-r", DEMO / "peaks.bed", "-o", folder], check=True)
    return folder


@pytest.fixture
def peaks(tmp_path):
    path = tmp_path / f"{AWKWARD}.bed"
    path.write_bytes((DEMO / "peaks.bed").read_bytes())
    return path


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("slurm")):
        yield


def assert_same_results(folder, expected):
    for head in ("counts", "profile"):
        with (
            h5py.File(folder / f"{head}_scores.h5") as ours,
            h5py.File(expected / f"{head}_scores.h5") as theirs,
        ):
            for name in theirs:
                np.testing.assert_array_equal(ours[name][:], theirs[name][:])
        track = f"{head}_scores.bw"
        assert (folder / track).read_bytes() == (expected / track).read_bytes()


def submit(folder, peaks, *options):
    command = [ROOT / "cluster" / "submit", "3", folder, *options, "--", *JOB, "-r", peaks]
    said = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return re.findall(r"job (\d+)", said)


def ending(job):
    wait_until(lambda: not ask("squeue", "-h"), "the jobs")
    return ask("squeue", "-h", "--states=all", "-j", job, "-o", "%T")


def test_slurm_names_a_lost_shard_and_a_second_submission_completes_it(
    slurm, one_run, peaks, tmp_path
):
    folder = tmp_path / AWKWARD
    array, merge = submit(folder, peaks, "--hold", "--time=5")
    subprocess.run(["scancel", f"{array}_1"], check=True)
    subprocess.run(["scontrol", "release", f"{array}_0,{array}_2,{merge}"], check=True)
    assert ending(merge) == "FAILED"
    assert "shard 1 " in (folder / "logs" / "merge.log").read_text()
    assert not (folder / "counts_scores.h5").exists()

    _, merge = submit(folder, peaks, "--cpus-per-task=1")
    assert ending(merge) == "COMPLETED"
    assert "resuming: 40 of 40" in (folder / "logs" / "shard-0.log").read_text()
    assert "1 thread" in (folder / "logs" / "shard-1.log").read_text()
    assert_same_results(folder, one_run)


def test_snakemake_runs_the_shards_and_again_when_the_regions_change(one_run, peaks, tmp_path):
    folder = tmp_path / AWKWARD
    (tmp_path / "demo").symlink_to(ROOT / "models" / "demo")
    ours = tmp_path / "ours.json"
    ours.write_text(json.dumps({"clift": CLIFT, "regions": str(peaks), "output": str(folder)}))
    snakemake = [sys.executable, "-m", "snakemake", "-s", ROOT / "cluster" / "Snakefile"]
    snakemake += ["--cores", "2", "--configfile", ROOT / "cluster" / "config.yaml", ours]

    subprocess.run(snakemake, cwd=tmp_path, check=True)
    assert_same_results(folder, one_run)

    peaks.write_text("".join(peaks.read_text().splitlines(keepends=True)[:7]))
    subprocess.run(snakemake, cwd=tmp_path, check=True)
    assert json.loads((folder / "run.json").read_text())["rows"] == 7

    named = {"models": ["A=demo/model.h5", "B=demo/model.h5"], "output": str(tmp_path / "study")}
    ours.write_text(json.dumps(json.loads(ours.read_text()) | named))
    subprocess.run(snakemake, cwd=tmp_path, check=True)
    assert_same_results(tmp_path / "study" / "B", folder)

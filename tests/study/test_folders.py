"""Each named model's folder is that of a run of it alone, whatever happens on the way."""

import signal
import subprocess
from pathlib import Path

import pytest
from studies import (
    ALONE,
    NAMED,
    VARIANTS,
    clift,
    command,
    contents,
    record,
    write_overflowing_model,
)
from toy_models import read_table

REGIONS = "-g genome/genome.fa -r genome/peaks.bed"
JOBS = {
    "predict": f"predict {REGIONS} --bigwig",
    "shap": "shap -g genome/genome.fa -r chr1:1,001-1,500 --shuffles 2",
    "ism": f"ism {REGIONS} --window 3",
    "footprint": f"footprint {REGIONS} --motifs motifs.txt",
    "marginalize": f"marginalize {REGIONS} --motifs motifs.txt",
    "variants": f"{VARIANTS} --null 2 --peaks genome/peaks.bed --keep beta "
    "--explain-top 3 --shuffles 2 --motifs motifs.txt",
}
STUDY = f"{JOBS['variants']} {NAMED}"


@pytest.mark.parametrize("job", JOBS)
def test_a_run_and_its_shards_equal_the_runs_alone(job):
    clift(f"{JOBS[job]} {NAMED} -o whole")
    for name, model in ALONE.items():
        clift(f"{JOBS[job]} {model} -o {name}")
        assert contents(f"whole/{name}") == contents(name)
    assert record("whole")["names"] == ["A", "B"]

    clift(f"{JOBS[job]} {NAMED} -o parts --shard 1/2")
    assert "shard 0 of 2 is missing" in clift("merge parts", 1)
    assert not Path("parts/run.json").exists()
    clift(f"{JOBS[job]} {NAMED} -o parts --shard=0/2")
    clift("merge parts")
    assert contents("parts") == contents("whole")


@pytest.mark.parametrize("place", ["B", "B/explained", "explained/B"])
def test_a_killed_study_resumes(place):
    clift(f"{STUDY} -o whole")
    journal = Path(f"out/{place}/clift-unfinished/part-0.journal").absolute()
    kill = ["strace", "-f", "-o", "trace", "-P", journal, "-e", "inject=openat,close:signal=KILL"]
    line = f"{STUDY} --overwrite -o out"
    assert subprocess.run([*kill, *command(line)]).returncode == -signal.SIGKILL
    written = Path("out/A/variant_scores.tsv").stat().st_mtime_ns
    clift(line)
    assert contents("out") == contents("whole")
    assert Path("out/A/variant_scores.tsv").stat().st_mtime_ns == written


def test_a_failing_model_costs_no_other():
    write_overflowing_model("bad.h5")
    log = clift(f"{VARIANTS} -m A=a.h5 -m Bad=bad.h5 -m B=b.h5 -o out", 1)
    assert "Bad failed: the variant on line 2" in log
    assert "1 model failed, as the warnings above say: Bad" in log
    assert record("out")["failed"] == ["Bad"]

    clift(f"{VARIANTS} -m A=a.h5 -m B=b.h5 -o good")
    assert contents("out") | {"run.json": None} == contents("good") | {"run.json": None}
    clift(f"{VARIANTS} -m A=a.h5 -m Bad=a1.h5 -m B=b.h5 -o out")
    assert list(read_table("out/logfc.tsv"))[5:] == ["A", "Bad", "B"]


def test_other_work_is_replaced_only_when_asked():
    clift(f"{VARIANTS} {NAMED} -o out")
    before = contents("out")
    assert "with the model A" in clift(f"{VARIANTS} -m B=b.h5 -o out", 1)
    assert "differ in: command" in clift(f"{VARIANTS} -m b.h5 -o out", 1)
    assert "differ in: command" in clift(f"{JOBS['ism']} {NAMED} -o out", 1)
    assert "differ in: null" in clift(f"{VARIANTS} -m New=long.h5 {NAMED} --null 1 -o out", 1)
    assert contents("out") == before

    clift(f"{VARIANTS} {NAMED} --null 1 --overwrite -o out")
    assert "logfc.fdr" in read_table("out/variant_scores.by_model.tsv")

    clift(f"{VARIANTS} -m b.h5 -o single")
    assert "differ in: command" in clift(f"{VARIANTS} {NAMED} -o single", 1)


def test_a_merge_joins_only_what_its_shards_computed():
    clift(f"{VARIANTS} -m A=a.h5 -m B=b.h5 -o out")
    write_overflowing_model("bad.h5")
    line = f"{VARIANTS} -m A=a.h5 -m B=bad.h5 --forward-only -o out"
    assert "other settings" in clift(f"{line} --shard 0/1", 1)
    assert "no shards to merge" in clift("merge out")

    # This shard dies before it reaches B, which still has the earlier results.
    kill = ["strace", "-f", "-o", "trace", "-P", "out/B/clift-unfinished/lock"]
    kill += ["-e", "inject=openat:signal=KILL"]
    killed = subprocess.run([*kill, *command(f"{line} --overwrite --shard 0/1")])
    assert killed.returncode == -signal.SIGKILL
    assert "unfinished" in clift("merge out", 1)

    clift(f"{line} --overwrite --shard 0/1", 1)
    assert "1 model failed, as the shards' logs say: B" in clift("merge out", 1)
    assert record("out")["failed"] == ["B"]
    matrix = read_table("out/logfc.tsv")
    assert list(matrix)[5:] == ["A"]
    assert list(matrix["A"]) == list(read_table("out/A/variant_scores.tsv")["logfc"])
    assert record("out/A")["settings"]["forward_only"]


def test_a_plain_job_leaves_a_studys_shards_alone():
    clift(f"{VARIANTS} {NAMED} -o out --shard 0/1")
    assert "unfinished work" in clift(f"{VARIANTS} -m b.h5 -o out", 1)
    clift("merge out")
    assert record("out")["names"] == ["A", "B"]


def test_inputs_are_read_once():
    line = f"variants -g genome/genome.fa -v - {NAMED} --explain-top 1 --shuffles 1"
    text = Path("gwas.tsv").read_text()
    clift(f"{line} -o piped", input=text)
    clift(f"{line.replace('-v -', '-v gwas.tsv')} -o filed")
    assert contents("piped") == contents("filed")
    assert "save it to a file" in clift(f"{line} -m L=long.h5 -o other", 1, input=text)


def test_merging_without_the_inputs_keeps_the_scores():
    line = f"{VARIANTS} -m b.h5 --explain-top 2 --shuffles 1 -o out"
    clift(f"{line} --shard 0/1")
    Path("gwas.tsv").rename("away")
    assert "the scores are merged" in clift("merge out", 1)
    Path("away").rename("gwas.tsv")
    assert "already" in clift(line)
    assert len(read_table("out/explained/variant_scores.tsv")["pos"]) == 2


def test_explanations_are_replaced_but_a_users_own_run_is_not():
    line = f"{VARIANTS} -m b.h5 --shuffles 1"
    clift(f"{line} --explain-top 2 -o out")
    clift(f"{line} --explain-top 4 -o out")
    assert len(read_table("out/explained/variant_scores.tsv")["pos"]) == 4
    assert "from an earlier run" in clift(f"{VARIANTS} -m a.h5 --overwrite -o out")
    assert "explained" not in record("out")

    clift(f"{line} --shap -o own/explained")
    before = contents("own/explained")
    assert "other settings" in clift(f"{line} --explain-top 2 -o own", 1)
    assert contents("own/explained") == before

"""A signal stops a job in any phase, and costs none of the saved work."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from command_lines import JOBS, NOBIAS_FILE
from tracing import clift, command, succeed

VARIANTS = f"variants -m {NOBIAS_FILE} -g genome/genome.fa -v inputs/variants.tsv --null 2 -o out"


def signalled_at(line, name, call):
    """SIGTERM arrives with the first such system call whose line of the trace has `name`."""
    succeed(line.replace("-o out", "-o whole"), "-e", call)
    calls = [text for text in Path("trace").read_text().splitlines() if text.startswith(call)]
    number = 1 + next(i for i, text in enumerate(calls) if name in text)
    return clift(line, "-e", call, "-e", f"inject={call}:signal=TERM:when={number}")


@pytest.mark.parametrize(
    ("name", "phase"),
    [
        ("genome.fa", "reading a FASTA file"),
        ("variants.tsv", "reading variants"),
        ("variant_scores.shuffled.tsv", "writing the tables"),
    ],
)
def test_variants_stop_in_each_phase(name, phase):
    done = signalled_at(VARIANTS, name, "openat")
    assert done.returncode == -signal.SIGTERM
    assert f"stopped while {phase}" in done.stderr
    saved = phase == "writing the tables"
    assert os.path.exists("out") == saved
    assert not list(Path("out").glob("**/variant_scores*"))
    assert ("resuming: 9 of 9" in succeed(VARIANTS).stderr) == saved
    for table in Path("whole").glob("*.tsv"):
        assert Path("out", table.name).read_bytes() == table.read_bytes()


@pytest.mark.parametrize(
    ("job", "name", "phase"),
    [
        ("predict", "peaks.bed", "reading regions"),
        ("predict", "predictions.tsv", "writing the table"),
        ("eval", "0_discs", "listing images"),
        ("eval", "embeddings.h5", "gathering the embeddings"),
    ],
)
def test_other_jobs_stop_in_each_phase(job, name, phase):
    done = signalled_at(JOBS[job].replace("-o|--output", "-o"), name, "openat")
    assert done.returncode == -signal.SIGTERM
    assert f"stopped while {phase}" in done.stderr
    assert [path.name for path in Path("out").glob("*")] in ([], ["clift-unfinished"])


def test_a_step_that_never_ends_does_not_hold_up_the_stop():
    os.mkfifo("pipe")
    line = command(VARIANTS.replace("inputs/variants.tsv", "pipe"))
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as run, open("pipe", "w"):
        run.terminate()
        assert "the same command carries on" in run.stderr.read()
    assert run.returncode == -signal.SIGTERM
    assert not os.path.exists("out")

"""The output folder is checked before the input is read, and may be read-only once finished."""

import fcntl
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command_lines import JOBS, LEGACY_JOBS
from tracing import command, refusal, succeed

READ_ONLY = "-e", "trace=?mkdir,mkdirat", "-e", "inject=?mkdir,mkdirat:error=EROFS"


@pytest.mark.parametrize("job", JOBS | LEGACY_JOBS)
def test_a_bad_output_is_found_first(job):
    Path("out").write_text("a file")
    line = (JOBS | LEGACY_JOBS)[job].replace("genome.fa", "absent.fa").replace("/images", "/absent")
    assert "output folder out" in refusal(line)


def test_files_that_would_be_replaced_are_found_first():
    Path("out").mkdir()
    Path("out/variant_scores.tsv").write_text("someone's")
    assert "already holds" in refusal(JOBS["variants"].replace("genome.fa", "absent.fa"))


def test_finished_results_may_be_read_only():
    line = JOBS["shap"]
    succeed(line)
    assert "already" in succeed(line, *READ_ONLY).stderr
    assert "already" in succeed(f"{line} --shard 1/2", *READ_ONLY).stderr
    assert "no shards to merge" in succeed("merge out", *READ_ONLY).stderr
    assert "differ in: seed" in refusal(f"{line} --seed 2", *READ_ONLY)
    assert "Read-only file system" in refusal(f"{line} --overwrite", *READ_ONLY)
    os.remove("out/counts_scores.bw")
    assert "Read-only file system" in refusal(line, *READ_ONLY)


def test_a_run_that_waits_for_another_says_so_and_can_be_stopped():
    succeed(f"{JOBS['predict']} --shard 0/2")
    with open("out/clift-unfinished/lock", "a") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        line = command(f"{JOBS['predict']} --shard 1/2")
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as run:
            assert "waiting for another run" in run.stderr.readline()
            run.terminate()
            assert "stopped while waiting" in run.stderr.read()
    assert run.returncode == -signal.SIGTERM


def test_without_locks_a_shard_spares_one_that_has_saved_nothing_yet():
    line = JOBS["predict"]
    succeed(f"{line} --shard 0/2")
    journal = Path("out/clift-unfinished/part-0.journal")
    journal.write_bytes(b"")
    no_locks = "-P", journal.with_name("lock").resolve(), "-e", "inject=fcntl:error=ENOSYS"
    with journal.open() as held:
        succeed(f"{line} --shard 1/2", *no_locks)
        assert "ENOSYS" in Path("trace").read_text()
        assert os.fstat(held.fileno()).st_nlink == 1


@pytest.mark.parametrize("job", LEGACY_JOBS)
def test_a_legacy_run_holds_its_working_folder_until_it_has_published(job):
    """The first run is held just after its job, whose results the second must not replace."""
    pause = "-e", "trace=?link,linkat,flock", "-e", "inject=?link,linkat,flock:signal=STOP"
    line = LEGACY_JOBS[job]
    with subprocess.Popen(command(line, *pause), start_new_session=True) as first:
        try:
            while not list(Path().glob("out/*.clift-work/run.json")):
                assert first.poll() is None
                os.killpg(first.pid, signal.SIGCONT)
                time.sleep(0.05)
            assert "another run is writing" in refusal(line)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert "already" in succeed(line).stderr
    assert not list(Path("out").glob("*clift-*"))

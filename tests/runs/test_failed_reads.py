"""strace fails a command's calls that open, read or list, one at a time.

Each failure must either change nothing, or end the command with that error and lose nothing.
Unless CLIFT_FAIL_EVERY_READ is set, only the first and last of like calls are failed, and only by
the first test that meets them, except for the opening of records and journals.
"""

import os
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import command_lines
import pytest
from command_lines import FIXTURES, HERE, JOBS, LEGACY_JOBS
from tracing import clift, succeed

CALLS = "openat,read,pread64,getdents64,%%stat,?access,faccessat,?faccessat2"
CALL = re.compile(r'(\w+)\((?:AT_FDCWD<[^>]*>, )?(?:\d+<([^>]*)>|"([^"]*)")')
SAVED = re.compile(r"(job|run).json$|journal$")
SHARDS = 3
tried = set()


def files(folder):
    """Some hold times, so only their names count."""
    paths = [path for path in (folder / "out").rglob("*") if path.is_file()]
    timed = (".json", ".journal", ".log", ".html")
    return {path: b"" if path.name.endswith(timed) else path.read_bytes() for path in paths}


def calls_to_fail(folder, inputs):
    """Each is a system call, its number among those of its name, and its line of the trace."""
    roots = (f"{folder}/out", *((str(folder), str(FIXTURES), str(HERE)) if inputs else ()))
    counts, alike = Counter(), defaultdict(list)
    for line in (folder / "trace").read_text().splitlines():
        if match := CALL.match(line):
            name, path = match[1], str(folder / (match[2] or match[3] or ""))
            counts[name] += 1
            if path.startswith(roots) and not re.search(r"\.so\b", path):
                file = re.sub(r"unfinished-\w{6}|#\d+|[^/]*(?=.clift-work)|\d", "", path)
                alike[name, file.removeprefix(str(folder))].append((name, counts[name], line))
    for (name, file), calls in alike.items():
        if "CLIFT_FAIL_EVERY_READ" in os.environ:
            yield from calls
        elif (name, file) not in tried or (name == "openat" and SAVED.search(file)):
            yield from sorted({calls[0], calls[-1]})
        tried.add((name, file))


def resumed(done):
    return re.findall("resuming.*|.*already.*", done.stderr)


def fail_each_read(line, folder, inputs=False):
    def restore():
        shutil.rmtree("out")
        shutil.copytree("before", "out")

    shutil.copytree("out", "before")
    before = files(folder)
    journals = {path: path.read_bytes() for path in before if path.suffix == ".journal"}
    unharmed = succeed(line, "-e", f"trace={CALLS}")
    after, stops = files(folder), 0

    for name, number, call in list(calls_to_fail(folder, inputs)):
        restore()
        done = clift(line, "-e", f"trace={name}", "-e", f"inject={name}:error=EIO:when={number}")
        context, now = f"{call}\n{done.stderr}", files(folder)
        has_record = any(path.name.endswith("run.json") for path in now)
        published = journals and (has_record or (after != before and now.items() >= after.items()))
        if not published:
            assert now.items() >= before.items(), context
            assert all(path.read_bytes().startswith(journals[path]) for path in journals), context
        if done.returncode:
            stops += 1
            assert done.returncode == 1, context
            assert "Input/output error" in done.stderr, context
            if not published:
                continue
            succeed(line)
        else:
            assert resumed(done) == resumed(unharmed), context
        assert files(folder).items() >= after.items(), context
    assert stops


def run_shards(job, *shards):
    for shard in shards:
        succeed(f"{JOBS[job]} --shard {shard}/{SHARDS}")


@pytest.mark.parametrize("job", JOBS)
def test_a_run_that_finishes_the_shards_work(job, folder):
    run_shards(job, 0, 2)
    fail_each_read(f"{JOBS[job]} --overwrite", folder, inputs=True)


def test_the_last_shard(folder):
    job = "predict -m models/bpnet.h5 --input-data genome/control.json -g genome/genome.fa"
    job += " -r genome/peaks.bed -o out --overwrite --shard"
    for shard in range(3):
        succeed(f"{job} {shard}/4")
    fail_each_read(f"{job} 3/4", folder, inputs=True)


def test_a_merge(folder):
    run_shards("predict", *range(SHARDS))
    fail_each_read("merge out", folder)


@pytest.mark.parametrize("line", [JOBS["shap"], "tracks out", "report out"], ids=lambda s: s[:4])
def test_a_finished_folder(line, folder):
    succeed(JOBS["shap"])
    fail_each_read(line, folder)


@pytest.mark.parametrize("job", ["shap", *LEGACY_JOBS])
def test_a_run_that_the_release_began(job, folder):
    command_lines.unpack_release(folder)
    shutil.copytree(f"interrupted/{job}", "out")
    for path in Path("out").rglob("*.journal"):  # drop the torn entry, which any run would
        data, end = path.read_bytes(), 0
        while (entry := 32 + int.from_bytes(data[end + 16 : end + 24], "little")) + end <= len(
            data
        ):
            end += entry
        path.write_bytes(data[:end])
    fail_each_read((JOBS | LEGACY_JOBS)[job], folder)

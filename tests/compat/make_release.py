"""Made release.tar.xz and release_headers/clift.h: make_release.py CHECKOUT CLIFT.

CHECKOUT is commit a5f23c8 and CLIFT its program. Never run this with a later version: a test that
fails here has found a break in compatibility.
"""

import re
import resource
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from command_lines import (
    HERE,
    JOBS,
    LEGACY_JOBS,
    PRINTING,
    RELEASE,
    WRITING,
    arguments,
    lay_out_inputs,
    run,
    spellings,
)

THREADS = 16  # so many that even a few rows make several blocks
TESTED_APART = {"--help", "-?", "--usage", "--shard"}
REFUSED = {"--ylim", "-sh", "--shuffled_scores", "-dm", "--debug_mode"}


def check_that_every_flag_is_used(clift):
    used = {"merge": set()}
    for line in [*WRITING.values(), *PRINTING]:
        for words in map(arguments, spellings(line)):
            command = " ".join(words[: 2 if words[0] == "chrombpnet" else 1])
            used.setdefault(command, set()).update(words)
    for other in "python", "help", "-h", "-?", "--help", "-V", "--version":
        del used[other]
    for command, words in used.items():
        text = subprocess.check_output([clift, *command.split(), "--help"], text=True)
        listed = " ".join(re.findall(r"^ {2,6}((?:-\S+, )*-\S+)", text, re.MULTILINE))
        unused = set(re.findall(r"(?<!\S)-[\w?-]+", listed)) - words - TESTED_APART - REFUSED
        assert not unused, f"no line gives {command} {unused}"


def interrupt(clift, line, folder):
    """As a full disk does, with the least room in which some rows are saved."""
    for size in range(1024, 65536, 128):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        run(clift, line, folder, THREADS, status=1, preexec_fn=limit)
        if any(journal.stat().st_size for journal in folder.glob("out/**/*.journal")):
            return
        shutil.rmtree(folder / "out", ignore_errors=True)
    raise RuntimeError(f"{line} saved no rows")


def write_folders(clift, folder):
    def keep(state, name):
        (folder / state).mkdir(exist_ok=True)
        (folder / "out").rename(folder / state / name)

    lay_out_inputs(folder)
    for name, line in WRITING.items():
        run(clift, line, folder)
        keep("finished", name)
    for name, line in (JOBS | LEGACY_JOBS).items():
        interrupt(clift, line, folder)
        keep("interrupted", name)
    for name, line in JOBS.items():
        for shard in "0/2", "1/2":
            run(clift, f"{line} --shard {shard}", folder)
        keep("sharded", name)

    files = [
        p for state in ("finished", "interrupted", "sharded") for p in folder.glob(f"{state}/**/*")
    ]
    with tarfile.open(RELEASE, "w:xz", preset=9) as archive:
        for path in sorted(
            filter(Path.is_file, files), key=lambda path: (path.suffix, path.name, path)
        ):
            member = tarfile.TarInfo(str(path.relative_to(folder)))
            member.size = path.stat().st_size
            with path.open("rb") as file:
                archive.addfile(member, file)


def write_header(checkout):
    """The declarations of all the public headers, without their comments."""
    order = "status device model engine job check eval footprint ism legacy report variants"
    text = "".join((checkout / f"src/clift/{name}.h").read_text() for name in order.split())
    text = re.sub(r"(?m)^ */\*[^*]*(?:\*(?!/)[^*]*)*\*/\n| */\*[^*]*(?:\*(?!/)[^*]*)*\*/", "", text)
    text = re.sub(r'(?m)^#(ifndef|endif|define CLIFT_API_|include ").*\n', "", text)
    path = HERE / "release_headers/clift.h"
    title = "/* The public headers of release 0.1.0, without comments. Never edit this file. */"
    path.write_text(f"{title}\n#ifndef CLIFT_H\n#define CLIFT_H\n{text}\n#endif\n")
    subprocess.check_call(["clang-format", "-i", path])


if __name__ == "__main__":
    checkout, program = (Path(word).resolve() for word in sys.argv[1:])
    check_that_every_flag_is_used(program)
    write_header(checkout)
    with TemporaryDirectory() as scratch:
        write_folders(program, Path(scratch))

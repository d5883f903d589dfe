"""Runs clift on one thread, under strace if asked."""

import os
import subprocess

from command_lines import arguments


def command(line, *strace):
    tracer = ["strace", "-o", "trace", "-y", *strace] if strace else []
    return [*tracer, os.environ["CLIFT"], *arguments(line, threads=1)]


def clift(line, *strace):
    return subprocess.run(command(line, *strace), capture_output=True, text=True)


def succeed(line, *strace):
    done = clift(line, *strace)
    assert done.returncode == 0, done.stderr
    return done


def refusal(line, *strace):
    done = clift(line, *strace)
    assert done.returncode == 1, done.stderr
    return done.stderr

"""A project written for release 0.1.0 builds and runs against today's installation."""

import os
from pathlib import Path
from subprocess import check_call

from command_lines import FIXTURES, HERE


def test_find_package_and_pkg_config(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    check_call(["cmake", "--install", Path(os.environ["CLIFT"]).parent, "--prefix", prefix])
    check_call(["cmake", "-S", HERE / "consumer", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"])
    check_call(["cmake", "--build", build])

    cache = (build / "CMakeCache.txt").read_text()
    assert f"clift_DIR:PATH={prefix}" in cache
    assert f"CLIFT_LIBDIR:INTERNAL={prefix}" in cache
    for program in "with_cmake", "with_pkg_config":
        check_call([build / program, FIXTURES, HERE / "inputs"], cwd=tmp_path)

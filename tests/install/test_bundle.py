"""The bundle's layout, from this build. tests/release tries the real archive."""

import pytest
from conftest import SIMULATOR, assert_the_demo_runs, run


def test_the_demo_runs(bundle, tmp_path, expected):
    assert_the_demo_runs(bundle, tmp_path, expected)


@pytest.mark.skipif(not SIMULATOR.is_dir(), reason="no CUDA back end")
def test_the_gpu_tests_find_their_files(bundle):
    """Without --gpu a suite takes the simulator, and still needs the module and the fixtures."""
    places = {"CLIFT": bundle / "bin/clift", "CLIFT_SOURCE_DIR": bundle / "share/clift"}
    assert " OK ]" in run(bundle / "libexec/test_cuda_commands", **places)

import pytest

pytest.register_assert_rewrite("checks")
collect_ignore = ["zoo"]  # which needs PyTorch; see zoo/run


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")

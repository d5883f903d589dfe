"""An ordinary user installs clift on a system that has only Python. It needs a package index."""

import os
import re
import shutil
import ssl
from pathlib import Path

import pytest
from conftest import SOURCE, WORK, bundle_for, run, wheel_for

AS_ROOT = ["sudo"] if os.getuid() else []
USER = os.getuid() or 1000
ENTER = f"""
mount --bind "$1" "$0/home/user"
mount --rbind /dev "$0/dev"
mount --rbind /proc "$0/proc"
shift
exec chroot --userspec={USER}:{USER} "$0" env -i -C /home/user "$@"
"""


class Account:
    def __init__(self, root, home):
        self.root, self.home = root, home
        for path in wheel_for("x86_64"), bundle_for("x86_64"):
            shutil.copy(path, home)
        os.chown(home, USER, -1)

    def shell(self, script):
        settings = [f"{n}={v}" for n, v in os.environ.items() if re.match("(?i).*_proxy|PIP_I", n)]
        settings += ["HOME=/home/user", "PATH=/usr/bin:/bin", "PIP_CERT=/etc/host-certificates"]
        settings += ["PIP_NO_CACHE_DIR=1", "PIP_NO_COMPILE=0", "PIP_DEFAULT_TIMEOUT=180"]
        enter = *AS_ROOT, "unshare", "--mount", "sh", "-ec", ENTER, self.root, self.home
        return run(*enter, *settings, "bash", "-eo", "pipefail", "-c", script)


@pytest.fixture(scope="module", params=["bullseye", "trixie"], ids=["Debian 11", "Debian 13"])
def root(request):
    root = WORK / "roots" / request.param
    if not (root / "home/user").exists():
        run(*AS_ROOT, "rm", "-rf", "--one-file-system", root)
        root.parent.mkdir(exist_ok=True)
        contents = "--variant=minbase", "--include=python3-venv,xz-utils"
        mirror = os.environ.get("DEBIAN_MIRROR", "").split()
        run(*AS_ROOT, "debootstrap", *contents, root.name, root, *mirror)
        run(*AS_ROOT, "mkdir", root / "home/user")
    run(*AS_ROOT, "cp", "/etc/resolv.conf", root / "etc")
    run(*AS_ROOT, "cp", ssl.get_default_verify_paths().cafile, root / "etc/host-certificates")
    return root


@pytest.fixture
def account(root, tmp_path):
    yield Account(root, tmp_path)
    shutil.rmtree(tmp_path)  # NVIDIA's packages take gigabytes


def readme_blocks(language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, (SOURCE / "README.md").read_text(), re.MULTILINE | re.DOTALL)


INSTALL = "python3 -m venv env; source env/bin/activate; pip install"


def test_the_readme_works_from_the_wheel(account):
    install, demo, *_ = readme_blocks("sh")
    (account.home / "example.py").write_text("".join(readme_blocks("python")))
    assert account.shell("id -u; command -v cc || true").split() == [str(USER)]
    account.shell(install + demo + "python example.py")
    scores = account.home / "scores"
    contig = (account.home / "demo/peaks.bed").read_text().split()[0]
    assert contig in (scores / "report.html").read_text()
    assert (scores / "counts_scores.bw").stat().st_size > 0


def test_the_bundle_validates(account):
    check = "clift-*/bin/clift-check --device cpu --quick logs"
    summary = account.shell(f"tar -xf clift-*.tar.xz; {check}")
    assert re.search(r" [1-9]\d+ passed, 0 failed, 8 skipped", summary)


def test_it_is_imported_before_and_after_h5py_numpy_and_pytorch(account):
    shutil.copy(Path(__file__).with_name("neighbours.py"), account.home)
    account.shell(f"""{INSTALL} clift-*.whl h5py torch
        cp -r "$(clift examples)/demo" .
        clift shap -m demo/model.h5 -g demo/genome.fa -r demo/peaks.bed --dtype float32 -o scores
        python neighbours.py clift h5py numpy torch
        python neighbours.py torch numpy h5py clift""")


def test_the_cuda_extra_is_found(account):
    """NVIDIA's own libraries load, and then cannot start, since the driver is simulated."""
    account.shell(f'{INSTALL} "$(echo clift-*.whl)[cuda]"; mkdir driver')
    shutil.copy(WORK / "x86_64/build/tests/cuda/simulator/libcuda.so.1", account.home / "driver")
    load = "python -c \"import clift; clift.load('env/share/clift/demo/model.h5')\""
    for command in "clift devices", load:
        output = account.shell(f"LD_LIBRARY_PATH=driver env/bin/{command} 2>&1 || true")
        assert "cublasCreate gave" in output

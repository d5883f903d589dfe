"""clift-check, on the CPU, on the simulated GPU, and on scripts that play a GPU and its faults."""

import re
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from conftest import SIMULATOR, run

needs_cuda = pytest.mark.skipif(not SIMULATOR.is_dir(), reason="no CUDA back end")

MODELS = "BPNet", "ChromBPNet", "Cherimoya"
METHODS = "auto", "fused", "split", "cublas", "cudnn"
SUITES = "commands", "ops", "batches", "methods", "fixtures"
TOOLS = "bash basename cat cut date dirname env grep ln mkdir mktemp realpath rm sleep sort stat"
TOOLS += " tail tee timeout tr uname uniq"

# The CPU plays the GPU, on which only `split` changes how a step is computed.
PLAYED_CLIFT = r"""
echo "${CLIFT_CUDA_METHOD-} $*" >>"$0.calls"
case "${CLIFT_CUDA_METHOD-} $*" in
FAULTS
esac
if [[ $1 == devices ]]; then
    printf '%s\n' 'cpu (generic, 4 threads)' 'cuda:0 (Card <b>&amp;, 80.0 GiB, cuDNN 9.1.0)'
    exit
fi
words=("${@/#cuda/cpu}")
[[ ${CLIFT_CUDA_METHOD-} == split && $1 == bench ]] || exec "$0.real" "${words[@]}"
steps=$("$0.real" "${words[@]}") && echo "${steps//\"method\": \"/\"method\": \"split }"
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.rows = [], [], []
        self.feed(path.read_text())
        self.text = "\n".join(self.texts)
        self.verdict = self.texts[self.tags.index("h1")]
        self.timings = {tuple(row[:3]): row[3:] for row in self.rows if row[0] in MODELS}

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.texts.append("")
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_data(self, data):
        if self.texts:
            self.texts[-1] += data.strip()
            if self.tags[-1] == "td":
                self.rows[-1][-1] += data.strip()


def write_script(path, body):
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


class Node:
    """A machine that has only the tools that clift-check may count on, and so no Python."""

    def __init__(self, bundle):
        self.bundle, self.logs, self.tools = bundle, bundle / "the logs", bundle.parent / "tools"
        self.command = [bundle / "bin/clift-check", self.logs, "--quick"]
        self.tools.mkdir()
        for tool in TOOLS.split():
            (self.tools / tool).symlink_to(shutil.which(tool))

    def check(self, *options, **settings):
        merged = "bash", "-c", 'exec "$@" 2>&1', "bash"
        self.summary = run(*merged, *self.command, *options, PATH=self.tools, **settings)
        assert self.summary == (self.logs / "summary.txt").read_text()  # bash has no complaint
        return Page(self.logs / "report.html")

    def has_line(self, pattern):
        return re.search(f"^{pattern}", (self.logs / "summary.txt").read_text(), re.M)

    def play_gpu(self, faults="", **suites):
        """`faults` are cases on the method and the arguments, and `suites` are scripts."""
        clift = self.bundle / "bin/clift"
        if not clift.with_suffix(".real").exists():
            clift.rename(clift.with_suffix(".real"))
        write_script(clift, PLAYED_CLIFT.replace("FAULTS", faults))
        for name in SUITES:
            script = suites.get(name, "[[ $1 == --gpu ]]")
            write_script(self.bundle / f"libexec/test_cuda_{name}", script)

    def calls(self):
        return [line.split() for line in (self.bundle / "bin/clift.calls").read_text().splitlines()]

    def keep_two_fixtures(self):
        fixtures = self.bundle / "share/clift/tests/fixtures"
        for file in [*fixtures.glob("expected/*"), *fixtures.glob("simclr/expected-*")]:
            if file.name not in ("bpnet.h5", "expected-ckpt-tf1-r18.h5"):
                file.unlink()
        return fixtures


@pytest.fixture
def node(bundle):
    return Node(bundle)


def test_a_user_without_a_gpu_passes_by_saying_so(node):
    page = node.check("--device", "cpu")
    assert page.verdict == "PASSED: Rehearsal on the CPU, with no GPU tested (quick)"
    assert node.has_line(r"Rehearsal on the CPU.* [1-9]\d+ passed, 0 failed, 8 skipped")
    assert node.has_line("skipped +tests +gpu/ops") and "gpu/ops: needs a GPU" in page.text
    assert list(page.timings) == [(model, "exact", "auto") for model in MODELS]
    for rate, steps_rate, error, *_ in page.timings.values():
        assert float(rate) > 0 and float(steps_rate) > 0 and 0 < float(error) < 1e-4
    assert "conv 3 taps, dilation 4, 64 channels to 96x64" in page.text

    page = node.check(status=1, CUDA_VISIBLE_DEVICES="")
    assert page.verdict.startswith("FAILED") and node.has_line("FAILED +devices")


def test_wrong_usage_is_refused(node):
    assert 'cannot be "gpu"' in run(*node.command, "--device", "gpu", status=2)
    assert 'cannot be "0"' in run(*node.command, "--deadline", "0", status=2)
    assert 'no program "absent"' in run(*node.command, "--python", "absent", status=2)


def test_a_wrong_model_fails(node):
    fixtures = node.keep_two_fixtures()
    shutil.copy(fixtures / "models/chrombpnet-nobias.h5", fixtures / "models/bpnet.h5")
    page = node.check("--device", "cpu", "--only", "validate", status=1)
    assert " 5 passed, 2 failed" in node.summary
    assert page.verdict.startswith("FAILED") and "clift: error: " in page.text


@needs_cuda
def test_the_simulated_gpu_with_libraries_that_only_python_knows_of(node, tmp_path):
    driver, packages = tmp_path / "driver", tmp_path / "site-packages"
    shutil.copytree(SIMULATOR, packages / "nvidia/cu13/lib")
    driver.mkdir()
    shutil.copy(SIMULATOR / "libcuda.so.1", driver)
    write_script(node.tools / "python3", f'exec "{sys.executable}" -S "$@"')
    gpu = {"LD_LIBRARY_PATH": driver, "CLIFT_CUDA_LIBRARIES": "", "PYTHONPATH": packages}
    page = node.check("--only", "bench", "--limit", "900", **gpu)

    assert page.verdict.startswith("PASSED: Rehearsal on a simulated GPU, with no real one tested")
    assert "driver for CUDA" in page.text and str(packages) in page.text
    assert len(page.timings) == len(MODELS) * len(METHODS) * 2
    for (_, precision, method), (rate, _, error, *_) in page.timings.items():
        assert (method != "auto" and rate[3:] in METHODS) or float(rate) > 0
        assert 0 < float(error) < (1e-4 if precision == "exact" else 5e-2)


@needs_cuda
def test_the_guards_own_warning_fails(node):
    node.keep_two_fixtures()
    gpu = {"LD_LIBRARY_PATH": SIMULATOR, "CLIFT_SIM_WRONG_FRAGMENTS": 1}
    page = node.check("--only", "validate", "--limit", "900", status=1, **gpu)
    assert node.has_line("FAILED +validate +fixture bpnet.h5, exact: it warns of wrong numbers")
    assert "the method fused gives wrong numbers" in page.text


def test_each_different_method_is_timed_before_anything_is_checked(node):
    node.keep_two_fixtures()
    node.play_gpu(ops='echo suite ops >>"$CLIFT.calls"')
    page = node.check()
    assert page.verdict == "PASSED: Check of the GPU (quick)"
    assert all(node.has_line(f"passed +tests +gpu/{name}") for name in SUITES)

    calls = node.calls()
    timing = [i for i, call in enumerate(calls) if call[1:2] in (["bench"], ["shap"])]
    checking = [i for i, call in enumerate(calls) if {"validate", "suite"} & {*call}]
    assert max(timing) < min(checking)
    runs = [call[0] for call in calls if call[1:2] == ["shap"]]
    assert runs == ["auto"] * 6 + ["split"] * 6
    compared = [call[0] for call in calls if call[1:2] == ["validate"]]
    assert sorted(compared) == sorted(METHODS * 6)
    assert page.timings["ChromBPNet", "fast", "cudnn"][0] == "as auto"
    rate, *_, ran = page.timings["ChromBPNet", "fast", "split"]
    assert float(rate) > 0 and re.match(r"\d+ split ", ran)


def test_a_run_is_sized_by_its_steps(node):
    steps = (
        r"""'{"precision": "exact", "batch_rows": 64, "microseconds": %s.5}' '{"method": "m"}'"""
    )
    rates = {"bpnet.h5": 99, "chrombpnet.h5": 9_999_999, "cherimoya.torch": 4_999}
    cases = [f"*\\ bench*/{m}*) printf '%s\\n' {steps % us}; exit ;;" for m, us in rates.items()]
    count = 'grep -c chr1 "${@: -3:1}" >>"$0.sizes"'
    node.play_gpu("\n".join([*cases, f"*\\ shap*) {count}; exit ;;", "*\\ validate*) exit ;;"]))
    node.command.remove("--quick")
    node.check("--only", "bench", "--deadline", "100000", status=1)
    # The most, the least, and five seconds' worth in whole batches.
    assert (node.bundle / "bin/clift.sizes").read_text().split() == ["8000", "1", "960"]
    assert node.has_line("FAILED +bench +bpnet, auto, exact: shap wrote no")
    assert node.has_line("FAILED +bench +bpnet, auto, fast: bench printed no steps")


def test_a_method_that_falls_back_fails_and_is_shown(node):
    warning = "clift: warning: <script>fused</script> gives wrong numbers & \x1b[1mgives way"
    sums = "clift: warning: 3 sums are off by more than rounding explains"
    node.play_gpu(
        f"""fused\\ *chrombpnet*) echo '{warning}' >&2; printf '%s\\n' {{1..50}} >&2 ;;
            split\\ shap*cherimoya*fast*) echo '{sums}' >&2 ;;"""
    )
    page = node.check("--only", "bench", status=1)
    assert page.verdict == "FAILED: Check of the GPU (quick) (only bench)"
    assert " 4 failed" in node.summary
    assert node.has_line("FAILED +bench +chrombpnet, fused: steps: it warns of wrong numbers")
    assert warning.replace("\x1b", "?") in page.text and sums in page.text
    assert "Card <b>&amp;, 80.0 GiB" in page.text and not {"script", "b"} & {*page.tags}
    failed = {case for case, cells in page.timings.items() if "FAILED" in "".join(cells)}
    assert failed == {
        ("ChromBPNet", "exact", "fused"),
        ("ChromBPNet", "fast", "fused"),
        ("Cherimoya", "fast", "split"),
    }


def test_gpu_tests_that_do_not_run_fail(node):
    node.play_gpu(ops="echo skipped: no driver; exit 77")
    (node.bundle / "libexec/test_cuda_batches").unlink()
    page = node.check("--only", "tests", "--sanitize", status=1, CUDA_HOME=node.tools)
    assert " 3 failed, 1 skipped" in node.summary and "skipped: no driver" in page.text
    assert node.has_line("FAILED +tests +gpu/ops: it skipped itself")
    assert node.has_line("FAILED +tests +gpu/batches: this bundle was built without")
    assert node.has_line("FAILED +tests +compute-sanitizer: not in PATH")


def test_checks_run_side_by_side_unless_the_gpu_takes_one_process(node):
    meet = ': >"$CLIFT.{}"; until [[ -e $CLIFT.{} ]]; do sleep 0.05; done'
    node.play_gpu(commands=meet.format("a", "b"), fixtures=meet.format("b", "a"))
    assert node.check("--only", "tests", "--limit", "60").verdict.startswith("PASSED")

    alone = 'mkdir "$CLIFT.busy" && sleep 0.2 && rm -r "$CLIFT.busy"'
    node.play_gpu(**dict.fromkeys(SUITES, alone))
    write_script(node.tools / "nvidia-smi", "echo Card, 570.1, Exclusive_Process")
    assert "570.1" in node.check("--only", "tests").text


def is_running(pid_file):
    status = Path("/proc", pid_file.read_text().strip(), "status")
    try:
        return "zombie" not in status.read_text()
    except OSError:
        return False


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


HANG = 'sleep 600 & echo $! >"$CLIFT.new" && cat "$CLIFT.new" >"$CLIFT.child"; wait'


def test_what_is_not_done_by_the_deadline_fails(node):
    node.play_gpu(commands=f"trap '' TERM; {HANG}")
    page = node.check("--only", "tests", "--jobs", "1", "--deadline", "8", status=1)
    assert page.verdict.startswith("FAILED") and " 1 passed, 5 failed" in node.summary
    assert node.has_line(r"FAILED +tests +gpu/commands: killed, or not done in \d s")
    assert node.has_line("FAILED +tests +gpu/ops: not started")
    wait_until(lambda: not is_running(node.bundle / "bin/clift.child"))


def test_timing_that_hangs_leaves_time_for_the_checks(node):
    node.play_gpu("*\\ bench*) exec sleep 600 ;; *\\ validate*) exit ;;")
    page = node.check("--only", "bench", "--only", "tests", "--deadline", "25", status=1)
    assert node.has_line(r"FAILED +bench +bpnet, auto: steps: not done in \d+ s")
    assert node.has_line("passed +tests +gpu/ops")
    assert {cells[0] for cells in page.timings.values()} == {"not timed"}


def test_an_interrupted_check_stops_its_work_and_fails(node):
    node.play_gpu(commands=HANG)
    child = node.bundle / "bin/clift.child"
    with subprocess.Popen([*node.command, "--only", "tests"]) as process:
        wait_until(child.exists)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 1 and node.has_line("FAILED .* interrupted")
    assert Page(node.logs / "report.html").verdict.startswith("FAILED")
    wait_until(lambda: not is_running(child))


def test_no_signal_is_lost_in_the_middle_of_a_command(node):
    """The signal comes from `tr`, which runs within a $(...) whenever a check has failed."""
    node.play_gpu(commands="exit 3", ops=HANG)
    (node.tools / "tr").unlink()
    write_script(node.tools / "tr", f'kill "$(<"$CHECK_PID")"; exec {shutil.which("tr")} "$@"')
    noted = "bash", "-c", 'echo $$ >"$CHECK_PID" && exec "$@"', "bash"
    node.command = [*noted, *node.command]
    options = "--only", "tests", "--jobs", "1", "--limit", "20"
    node.check(*options, status=1, CHECK_PID=node.bundle / "pid")
    assert node.has_line("FAILED .* interrupted") and not node.has_line("FAILED .* not done")


def test_pytorchs_fault_fails_only_a_check_that_asked_for_it(node):
    results = "'PyTorch 2.9' 'timed bpnet 30 2.0 15 1.5e-06' 'out of memory'"
    write_script(node.tools / "python3", f"[[ $1 == -c ]] || ! printf '%s\\n' {results}")
    options = "--device", "cpu", "--only", "bench"
    page = node.check(*options)
    assert node.has_line("skipped +bench +lean PyTorch: exit status 1")
    assert page.timings["BPNet", "float32", "lean PyTorch"][:3] == ["15", "", "1.5e-06"]
    assert ["PyTorch", "2.9"] in page.rows and "out of memory" in page.text
    assert node.check(*options, "--python", "python3", status=1).verdict.startswith("FAILED")


def test_lean_pytorch_is_timed(node):
    pytest.importorskip("torch")
    page = node.check("--device", "cpu", "--only", "bench", "--python", sys.executable)
    for model in MODELS[:2]:
        rate, _, error, *_ = page.timings[model, "float32", "lean PyTorch"]
        assert float(rate) > 0 and 0 < float(error) < 1e-4

"""The package is a good neighbour: to threads, signals, forks and other libraries."""

import copy
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import FIXTURES
from numpy.testing import assert_array_equal

from clift import _engine


@pytest.fixture
def case(load):
    model, expected = load("chrombpnet-nobias", threads=2)
    return model, expected["strings"]


def test_another_thread_runs_and_interrupts(case, monkeypatch):
    model, strings = case
    inside, batches, attempt = threading.Event(), [], _engine.attempt

    def watched(name, engine, rows, *arrays):
        batches.append(rows)
        inside.set()
        attempt(name, engine, rows, *arrays)

    def interrupt():
        inside.wait()
        os.kill(os.getpid(), signal.SIGINT)

    before = model.shap(strings)
    monkeypatch.setattr(_engine, "attempt", watched)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so the thread can run only if the call lets go of the GIL
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            model.shap(strings * 2000)
    finally:
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, handler)
    assert 0 < sum(batches) < 6000
    assert_array_equal(model.shap(strings)["counts"], before["counts"])


def test_threads_share_a_model(case):
    model, strings = case

    def score(seed):
        return model.shap(strings[seed % 6], shuffles=2, seed=seed)["profile"]

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(score, range(24))), [score(seed) for seed in range(24)])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_uses_its_parents_model(case):
    model, strings = case
    before = model.shap(strings[0])["counts"]  # one row on two threads leaves a team waiting
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(model.shap(strings[0])["counts"], before)
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_loop_compiles_once(case):
    model, strings = case
    engines = set()
    for sequence in strings:
        model.predict(sequence)
        model.gradient(sequence)
        engines.update(model._engines.values())
    assert len(engines) == 2


def test_a_model_is_not_copied(case):
    with pytest.raises(TypeError, match="clift.load in each process"):
        copy.deepcopy(case[0])


def run_script(script, variables):
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(command, cwd=FIXTURES, env=os.environ | variables, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")


NEIGHBOURS = """
import {}
import ctypes, numpy as np, h5py, clift

blas = ctypes.CDLL("libopenblas.so.0")  # as NumPy does when it is the system's
blas.openblas_set_num_threads(2)
with h5py.File("expected/chrombpnet-nobias.h5") as file, h5py.File("models/chrombpnet-nobias.h5"):
    model = clift.load("models/chrombpnet-nobias.h5", device="cpu")
    found = model.predict(np.eye(5, 4)[file["bases"][:]])["logits"]
    assert np.abs(found - file["logits"][:]).max() < 1e-4
assert (np.ones((300, 300)) @ np.ones((300, 300)) == 300).all()
assert blas.openblas_get_num_threads() == 2
"""


@pytest.mark.parametrize(("first", "kernels"), [("clift", {}), ("h5py", {"CLIFT_CPU": "generic"})])
def test_h5py_and_numpy_keep_their_own_libraries(first, kernels):
    run_script(NEIGHBOURS.format(first), kernels)


LOADING = """
import ctypes, os, numpy as np

def state():
    environment = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    return os.listdir("/proc/self/task"), environment[: len(os.environ) + 1]

before = state()
import clift
assert state() == before
clift.load("models/chrombpnet-nobias.h5", device="cpu").predict("ACGT" * 75)
assert ctypes.CDLL("libopenblas.so.0").openblas_get_num_threads() == {}
"""


def test_loading_starts_no_thread_and_changes_no_setting():
    threads = min(2, len(os.sched_getaffinity(0)))
    run_script(LOADING.format(threads), {"CLIFT_CPU": "generic", "OPENBLAS_NUM_THREADS": "2"})


SIMULATOR = Path(os.environ["CLIFT"]).parent / "tests" / "cuda" / "simulator"
ON_A_GPU = """
import clift, numpy as np

gpu, cpu = (clift.load("models/chrombpnet-nobias.h5", device=d) for d in ("auto", "cpu"))
assert gpu.device.startswith("cuda:0")
sequences = np.eye(4)[np.random.default_rng(0).integers(4, size=(7, 300))]
found, expected = (model.shap(sequences, shuffles=2)["counts"] for model in (gpu, cpu))
assert np.linalg.norm(found - expected) < 1e-4 * np.linalg.norm(expected)
del gpu  # the simulator fails if anything is not freed
"""


@pytest.mark.skipif(not SIMULATOR.is_dir(), reason="no CUDA back end")
def test_the_simulated_gpu():
    run_script(ON_A_GPU, {"LD_LIBRARY_PATH": str(SIMULATOR), "CUDA_VISIBLE_DEVICES": "0"})


A_WRONG_METHOD = """
import clift, warnings

model = clift.load("models/bpnet.h5", device="cuda")
with warnings.catch_warnings(record=True) as caught:
    model.predict("ACGT" * 50, controls=0)
assert ["the method fused gives wrong numbers" in str(w.message) for w in caught] == [True]
del model
"""


@pytest.mark.skipif(not SIMULATOR.is_dir(), reason="no CUDA back end")
def test_a_replaced_method_is_a_warning():
    faulty = {"LD_LIBRARY_PATH": str(SIMULATOR), "CLIFT_SIM_WRONG_FRAGMENTS": "1"}
    run_script(A_WRONG_METHOD, {**faulty, "CUDA_VISIBLE_DEVICES": "0"})


FULL_BATCHES = """
import clift, numpy as np
from clift import _engine

calls, attempt = [], _engine.attempt
_engine.attempt = lambda *given: calls.append(given[2]) or attempt(*given)
_engine.BATCH_SECONDS = 0  # as for a slow model, whose calls never grow
model = clift.load("models/chrombpnet-nobias.h5", device="cuda", threads=2)
sequences = np.eye(4)[np.random.default_rng(0).integers(4, size=(5, 300))]
model.predict(sequences)
model.shap(sequences, shuffles=1)
model.ism(sequences, window=1)
assert calls == [5, 5, 5], calls
del model
"""


@pytest.mark.skipif(not SIMULATOR.is_dir(), reason="no CUDA back end")
def test_a_gpus_batch_is_not_divided_among_calls():
    run_script(FULL_BATCHES, {"LD_LIBRARY_PATH": str(SIMULATOR), "CUDA_VISIBLE_DEVICES": "0"})


def test_pytorch(case):
    torch = pytest.importorskip("torch")
    model, strings = case
    one_hot = torch.tensor([[[base == b for base in s] for b in "ACGT"] for s in strings]).float()
    scores = torch.from_numpy(model.shap(one_hot)["counts"])
    assert_array_equal(scores, np.swapaxes(model.shap(strings)["counts"], 1, 2))
    assert (torch.ones(300, 300) @ torch.ones(300, 300) == 300).all()

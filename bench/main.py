"""Times clift and its peers on the cores that this process may use; see docs/speed.md."""

from __future__ import annotations

import argparse
import ctypes
import json
import multiprocessing
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

import cases_cherimoya
import cases_motifs
import cases_onnx
import cases_turns
import chart
import report
from cases_dna import predict, shap
from cases_host import JOBS, host
from cases_images import NETWORKS, evaluate
from cases_mutations import ism, variants
from cases_scaling import regions, start_up, threads
from cases_study import study
from cases_turns import CHERIMOYA
from program import CORES, ROOT, Clift, output_of
from race import Context
from results import Outcome, Results
from workload import LITE, WIDE

BPNET, BIAS = "bpnet-control", "chrombpnet-bias"
CASES: dict[str, Callable[[Context], Outcome]] = {
    **{f"shap-{model}": partial(shap, model) for model in (BPNET, BIAS, LITE, WIDE)},
    "shap-cherimoya": cases_cherimoya.shap,
    **{f"predict-{model}": partial(predict, model) for model in (BPNET, BIAS, LITE, WIDE)},
    "predict-cherimoya": cases_cherimoya.predict,
    **{f"baseline-{m}": partial(cases_turns.baseline, m) for m in (BPNET, BIAS, WIDE)},
    **{
        f"fast-{job}-{model}{isa and '-'}{isa}": partial(cases_turns.fast, job, model, isa)
        for isa, models in {"": (BIAS, WIDE, CHERIMOYA), "avx2": (WIDE, CHERIMOYA)}.items()
        for model in models
        for job in ("shap", "predict")
    },
    f"ism-{BPNET}": partial(ism, BPNET),
    **{f"variants-{model}": partial(variants, model) for model in (BPNET, BIAS)},
    **{f"marginalize-{m}": partial(cases_motifs.marginalize, m) for m in (BPNET, BIAS, WIDE)},
    **{f"marginalize-pair-{m}": partial(cases_motifs.space, m) for m in (BPNET, BIAS)},
    **{f"eval-{network}": partial(evaluate, network) for network in NETWORKS},
    **{
        f"onnx-{job}-{BIAS}": partial(cases_onnx.same_bpnet, job, BIAS)
        for job in ("shap", "predict")
    },
    **{f"onnx-distilbert-{n}": partial(cases_onnx.distilbert, n) for n in (128, 384)},
    "onnx-shap-attention": cases_onnx.shap_attention,
    "onnx-enformer": cases_onnx.enformer,
    "start-up": partial(start_up, BPNET),
    "threads": partial(threads, BPNET),
    "regions": regions,
    "study": study,
    **{f"host-{job}": partial(host, job) for job in JOBS},
}
WITHOUT_REFERENCE = "eval", "regions", "study", "host", "onnx-distilbert", "onnx-enformer"
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def parse_arguments() -> argparse.Namespace:
    cases = f"The cases are {', '.join(CASES)}."
    parser = argparse.ArgumentParser("bench/run", description=__doc__, epilog=cases)
    add, build, shared = parser.add_argument, ROOT / "build", ROOT.parent / "shared"
    add("cases", nargs="*", metavar="CASE", help="a name, or a part of some (default: all)")
    add("--clift", type=Path, default=build / "clift", help="default: build/clift")
    add("--reference", type=Path, default=shared / "reference", help="default: ../shared/reference")
    add("--baseline", default="a5f23c8", metavar="COMMIT", help="default: %(default)s")
    add("--repeats", type=int, default=3, metavar="N", help="default: 3")
    add("--quick", action="store_true", help="only show that it all runs and agrees")
    add("--json", type=Path, help="where results accumulate (default: build/bench[-quick].json)")
    add("--saved", action="store_true", help="measure nothing, and report what --json holds")
    add("--publish", action="store_true", help="rewrite the figures and the chart in docs/")
    arguments = parser.parse_args()

    arguments.json = arguments.json or build / f"bench{'-quick' * arguments.quick}.json"
    arguments.clift = arguments.clift.resolve()
    for part in arguments.cases:
        if not any(part in name for name in CASES):
            parser.error(f"no case has {part!r} in its name. {cases}")
    parts = [] if arguments.saved else arguments.cases or [""]
    arguments.cases = [name for name in CASES if any(part in name for part in parts)]

    if arguments.repeats < 1:
        parser.error("--repeats takes 1 or more")
    if arguments.saved and not arguments.json.is_file():
        parser.error(f"there are no results in {arguments.json}")
    for tool in [] if arguments.saved else [arguments.clift, "taskset", "time"]:
        if not shutil.which(tool):
            parser.error(f"the program {tool} is missing")
    needy = [name for name in arguments.cases if not name.startswith(WITHOUT_REFERENCE)]
    if needy and not arguments.reference.is_dir():
        others = " ".join(WITHOUT_REFERENCE)
        parser.error(f"there is no {arguments.reference}; name --reference, or run only: {others}")
    return arguments


def open_results(arguments: argparse.Namespace) -> Results:
    """Those saved, if they came from the same machine and versions."""
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    make = f"{cpu.get('model name')} (family {cpu.get('cpu family')}, model {cpu.get('model')})"
    kernels = output_of([arguments.clift, "devices"]).split("(")[1].split(",")[0]
    peers = [
        f"{name} {version(name)}" for name in ("torch", "tangermeme", "cherimoya", "onnxruntime")
    ]
    results = Results(
        machine=f"{len(CORES)} cores of an {make}, {kernels} kernels",
        versions=", ".join([output_of([arguments.clift, "--version"]).strip(), *peers]),
        quick=arguments.quick,
        cases={},
    )
    if arguments.json.exists():
        saved = json.loads(arguments.json.read_text())
        if saved | {"cases": {}} != results:
            sys.exit(f"{arguments.json} is of another kind of run; remove it, or name --json")
        return saved
    return results


def run_case(name: str, arguments: argparse.Namespace, scratch: Path) -> Outcome:
    # glibc is to keep freed memory: faulting each big tensor in anew slows PyTorch a lot.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_TRIM_THRESHOLD, -1)
    mallopt(M_MMAP_MAX, 0)
    torch.set_num_threads(len(CORES))
    clift, repeats = Clift(arguments.clift, scratch), 1 if arguments.quick else arguments.repeats
    context = Context(clift, arguments.reference, repeats, arguments.quick, arguments.baseline)
    return CASES[name](context)


def run_apart(name: str, arguments: argparse.Namespace) -> Outcome:
    """In a process of its own, so that neither its threads nor its crash can touch the others."""
    fork = multiprocessing.get_context("fork")
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, fork) as pool:
        try:
            return pool.submit(run_case, name, arguments, Path(scratch)).result()
        except Exception as error:
            traceback.print_exception(error.__cause__ or error)
            return Outcome(failure=str(error))


def measure(arguments: argparse.Namespace) -> None:
    results = open_results(arguments)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    for name in arguments.cases:
        began = time.perf_counter()
        cases = results["cases"] | {name: run_apart(name, arguments)}
        results["cases"] = {known: cases[known] for known in CASES if known in cases}
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")
        verb = "failed after" if "failure" in cases[name] else "done in"
        print(f"{name}: {verb} {time.perf_counter() - began:.0f} s", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    if arguments.cases:
        measure(arguments)
    results: Results = json.loads(arguments.json.read_text())
    print(report.markdown(results))
    if arguments.publish:
        if results["quick"]:
            sys.exit(f"{arguments.json} is of a quick run, whose figures mean nothing")
        report.publish(results, ROOT / "docs" / "speed.md", chart.draw)
    if failed := [name for name in arguments.cases if "failure" in results["cases"][name]]:
        sys.exit(f"failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()

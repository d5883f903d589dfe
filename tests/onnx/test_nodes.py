"""ONNX's own node tests: each passes or is refused, and none is wrong.

Most have no axis of samples, or take weights as inputs. So each is also run behind such an axis,
with some inputs as constants, and folded at load; a pass in any of these forms counts.

`python test_nodes.py` rewrites node_counts.tsv; `python test_nodes.py OP` says why tests of that op
are refused.
"""

import re
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from checks import load_graph
from node_forms import FIRST_OUTPUT, KINDS, collect, forms

CASES = collect()
COUNTS = Path(__file__).with_name("node_counts.tsv")
MANUAL = Path(__file__).parents[2] / "docs" / "onnx.md"
HEADER = ["op", "tests", "passed", *KINDS]

# These expand an op into steps whose own rounding exceeds the test's tolerance: log(1 + 3e-8) in
# float32, and attention in float16. They are held to that rounding, and then count as no pass.
ROUNDED = {"small_log_probability.*_expanded": 1e-7, "causal_fp16_expanded": 1e-3}

pytestmark = pytest.mark.filterwarnings("ignore:.*runs in float32")


def refusal(case, form, folder):
    """Why clift does not pass the form, or None if it does. A wrong result fails the test."""
    try:
        found = load_graph(form.model, folder).run(form.inputs)
    except (ValueError, TypeError) as error:
        return str(error)
    assert form.expected, f"{case.name} has a type that clift should refuse"
    assert list(found) == list(form.expected), case.name
    reason = None
    for name, expected in form.expected.items():
        values = found[name][:: form.step]
        assert values.shape == expected.shape, f"{case.name}: {name}"
        if not np.allclose(values, expected, case.rtol, case.atol):
            known = (atol for pattern, atol in ROUNDED.items() if re.search(pattern, case.name))
            atol = next(known, case.atol)
            np.testing.assert_allclose(values, expected, case.rtol, atol, err_msg=case.name)
            reason = "it differs by the rounding of its steps"
    return reason


def counts(op, folder):
    """A row of node_counts.tsv. A test has passed if any form with all its outputs has."""
    passes = [
        {kind for kind, form in forms(case) if not refusal(case, form, folder)}
        for case in CASES[op]
    ]
    passed = sum(bool(kinds - {FIRST_OUTPUT}) for kinds in passes)
    return [len(passes), passed, *(sum(kind in kinds for kinds in passes) for kind in KINDS)]


@pytest.fixture(scope="module")
def pinned():
    rows = (line.split("\t") for line in COUNTS.read_text().splitlines()[1:])
    return {op: list(map(int, numbers)) for op, *numbers in rows}


@pytest.mark.parametrize("op", CASES)
def test_op(op, pinned, folder):
    assert counts(op, folder) == pinned.get(op, [len(CASES[op]), 0, *(0 for _ in KINDS)])


def documented_totals(pinned):
    """For the ops in the manual's table: how many tests they have, and how many pass."""
    table = MANUAL.read_text().split("\n## Ops\n")[1].split("\n## ")[0]
    cells = (line.split("|")[2] for line in table.splitlines() if line.startswith("|"))
    ops = set(re.findall(r"`(\w+)`", " ".join(cells))) & set(CASES)
    assert ops >= {op for op in pinned if not op.endswith("expanded")}, "an op is not documented"
    return sum(len(CASES[op]) for op in ops), sum(pinned[op][1] for op in ops if op in pinned)


def test_the_manual_has_the_counts(pinned):
    tests, passed = documented_totals(pinned)
    assert f"{tests:,} node tests" in MANUAL.read_text()
    assert f"{passed:,} pass" in MANUAL.read_text()


def explain_refusals(ops, folder):
    for case in (case for op in ops for case in CASES[op]):
        reasons = [refusal(case, form, folder) or "passes" for _, form in forms(case)]
        print(case.name, *dict.fromkeys(reasons), sep="\n  ")


def write_counts(folder):
    found = {op: row for op in sorted(CASES) if any((row := counts(op, folder))[1:])}
    rows = [HEADER, *([op, *row] for op, row in found.items())]
    COUNTS.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    print(
        "The documented ops have {:,} tests, of which {:,} pass.".format(*documented_totals(found))
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        if sys.argv[1:]:
            explain_refusals(sys.argv[1:], Path(scratch))
        else:
            write_counts(Path(scratch))

"""ONNX's own node tests: each passes or is refused, and none is wrong.

`python test_nodes.py` rewrites node_counts.tsv; `python test_nodes.py OP` says why tests of that op
are refused.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from checks import load_graph
from node_forms import FIRST_OUTPUT, KINDS, collect, forms

CASES = collect()
COUNTS = Path(__file__).with_name("node_counts.tsv")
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


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for case in (case for op in sys.argv[1:] for case in CASES[op]):
            reasons = [refusal(case, form, Path(scratch)) or "passes" for _, form in forms(case)]
            print(case.name, *dict.fromkeys(reasons), sep="\n  ")
        if not sys.argv[1:]:
            rows = [[op, *counts(op, Path(scratch))] for op in sorted(CASES)]
            rows = [HEADER, *(row for row in rows if any(row[2:]))]
            COUNTS.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))

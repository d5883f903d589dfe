"""clift against itself: against an earlier commit, and `fast` precision against `exact`.

Both sides run the same command as whole processes, in turns, and their results must agree within
the tolerances of docs/accuracy.md.
"""

from __future__ import annotations

from dataclasses import replace

from cases_cherimoya import RandomCherimoya
from peers_shap import HEADS
from program import Clift, build_commit
from race import Arrays, Context, absolute, relative
from results import Outcome, Turns, at_least, gain, noted
from workload import SHUFFLES, WIDE, Workload, passes, spread

CHERIMOYA = "cherimoya"
BASELINE_GOALS = {WIDE: 1.1}  # and 1.25 for the others
FAST_GOALS = {WIDE: 1.3, CHERIMOYA: 1.4}
TOLERANCES = {"exact": {"predict": 1e-4, "shap": 1e-4}, "fast": {"predict": 5e-2, "shap": 1e-2}}
CHECKED_ROWS = 8


def results_of(clift: Clift, job: str) -> Arrays:
    if job == "shap":
        return {h: clift.read(f"{h}_scores.h5", "hyp_scores") for h in HEADS}
    return {n: clift.read("predictions.h5", n) for n in ("logits", "logcounts")}


def take_turns(job: str, model: str, context: Context, ours: Clift, other: Clift) -> Turns:
    work = RandomCherimoya(context) if model == CHERIMOYA else Workload(context, model)
    shuffles = 2 if context.quick else SHUFFLES
    rows = context.rows_for(8, work.gflop * (passes(shuffles) if job == "shap" else 1))
    options = ["--shuffles", str(shuffles)] if job == "shap" else []
    unrounded = ["--dtype", "float32"] if job == "shap" else []

    found = []
    for clift in other, ours:
        clift.run(work.job(job, spread(min(rows, CHECKED_ROWS)), *options, *unrounded))
        found.append(results_of(clift, job))
    error = (relative if job == "shap" else absolute)(*found)
    if not error <= TOLERANCES[ours.precision][job]:
        raise RuntimeError(f"the two sides differ by {error:.2g}")

    command = work.job(job, spread(rows), *options)
    turns = Turns(rates=[], others=[], error=error)
    for _ in range(context.repeats):
        turns["others"].append(rows / other.run(command).seconds)
        turns["rates"].append(rows / ours.run(command).seconds)
    return turns


def baseline(model: str, context: Context) -> Outcome:
    earlier = replace(context.clift, path=build_commit(context.baseline))
    turns = take_turns("shap", model, context, context.clift, earlier)
    goal = BASELINE_GOALS.get(model, 1.25)
    return Outcome(targets=[at_least(goal, f"times {context.baseline}", gain(turns))])


def fast(job: str, model: str, isa: str, context: Context) -> Outcome:
    exact = replace(context.clift, isa=isa)
    turns = take_turns(job, model, context, replace(exact, precision="fast"), exact)
    goal, measure = FAST_GOALS.get(model), "times exact"
    ratio = at_least(goal, measure, gain(turns)) if goal else noted(measure, gain(turns))
    return Outcome(turns=turns, targets=[ratio])

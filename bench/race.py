"""Checks the peers against clift, finds their best settings, and times them all in turn."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np

from program import CORES, Clift, Command
from results import Peer, Race

TOLERANCE = 1e-4  # of `exact` precision
PAUSE = 0.2  # seconds for a peer's idle threads to stop spinning

Arrays = dict[str, np.ndarray]  # each has a row for a region, a variant or an image
Check = Callable[[Arrays], float]  # gives the difference from clift


@dataclass
class Context:
    clift: Clift
    reference: Path
    repeats: int
    quick: bool
    baseline: str  # a commit

    def seconds(self, in_full: float) -> float:
        return in_full / 100 if self.quick else in_full

    def rows_for(self, seconds: float, gflop_a_row: float) -> int:
        """About as many as take that long at the dense limit, and the same for each core."""
        rows = self.seconds(seconds) * self.clift.peak_gflops() / gflop_a_row
        return ceil(rows / len(CORES)) * len(CORES)


@dataclass
class Trial:
    """A peer with one choice of settings."""

    settings: str
    step: Callable[[], Arrays]
    rows: float  # how many rows' work a step is

    def rate(self, seconds: float) -> float:
        time.sleep(PAUSE)
        began, steps, elapsed = time.perf_counter(), 0, 0.0
        while elapsed <= seconds:
            self.step()
            steps, elapsed = steps + 1, time.perf_counter() - began
        return steps * self.rows / elapsed


def differences(expected: Arrays, found: Arrays) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """For each array, the differences and the expected values, a flat row at a time."""
    for name, array in expected.items():
        ours = array.reshape(len(array), -1).astype(np.float64)
        yield found[name].reshape(ours.shape) - ours, ours


def absolute(expected: Arrays, found: Arrays) -> float:
    return float(np.max([abs(apart).max() for apart, _ in differences(expected, found)]))


def relative(expected: Arrays, found: Arrays) -> float:
    """The L2 error of the worst row, over its length."""
    norm, pairs = np.linalg.norm, differences(expected, found)
    return float(np.max([norm(apart, axis=1) / norm(ours, axis=1) for apart, ours in pairs]))


Entrants = dict[str, tuple[Trial, Peer]]


def tune(context: Context, peers: Mapping[str, Iterable[Trial]], check: Check) -> Entrants:
    """Keeps each peer's fastest trial. The step that is checked also warms a trial up."""
    entrants: Entrants = {}
    for name, trials in peers.items():
        peer = Peer(rates=[], settings="", tried={}, error=0)
        for trial in trials:
            if not (error := check(trial.step())) <= TOLERANCE:
                raise RuntimeError(f"{name} ({trial.settings}) differs from clift by {error:.2g}")
            peer["error"] = max(peer["error"], error)
            peer["tried"][trial.settings] = rate = 0 if context.quick else trial.rate(0.2)
            if rate == max(peer["tried"].values()):
                peer["settings"], entrants[name] = trial.settings, (trial, peer)
    return entrants


def race(context: Context, job: Command, rows: int, gflop: float, entrants: Entrants) -> Race:
    """Taking turns spreads any change in the machine's speed over all sides.

    `gflop` is the work of a row, as direct dense convolutions.
    """
    peaks, usages = [], []
    for _ in range(context.repeats):
        time.sleep(PAUSE)
        peaks.append(context.clift.peak_gflops())
        usages.append(context.clift.run(job))
        for trial, peer in entrants.values():
            peer["rates"].append(trial.rate(context.seconds(1)))
    return Race(
        rows=rows,
        rates=[rows / usage.seconds for usage in usages],
        megabytes=max(usage.megabytes for usage in usages),
        peak_gflops=max(peaks),
        dense_limit=max(peaks) / gflop,
        peers={name: peer for name, (_, peer) in entrants.items()},
    )

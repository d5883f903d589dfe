"""What the cases measure, as it is saved in JSON."""

from __future__ import annotations

from statistics import median
from typing import TypedDict


class Peer(TypedDict):
    rates: list[float]
    settings: str  # the best of those tried
    tried: dict[str, float]
    error: float  # the worst difference from clift


class Race(TypedDict):
    """Rates are rows a second."""

    rows: int
    rates: list[float]
    megabytes: float
    peak_gflops: float
    dense_limit: float
    peers: dict[str, Peer]


class Turns(TypedDict):
    """Two ways of running clift, in rows a second."""

    rates: list[float]
    others: list[float]
    error: float  # the worst difference between them


class Target(TypedDict):
    measure: str
    value: float
    goal: str
    met: bool


class HostTimes(TypedDict):
    """Times are microseconds for a sample, with two threads."""

    samples: int
    wall: float
    cpu: float
    serial: dict[str, float]  # by phase


class Outcome(TypedDict, total=False):
    race: Race
    turns: Turns
    host: HostTimes
    targets: list[Target]
    failure: str


class Results(TypedDict):
    machine: str
    versions: str
    quick: bool
    cases: dict[str, Outcome]


def gain(turns: Turns) -> float:
    return median(a / b for a, b in zip(turns["rates"], turns["others"], strict=True))


def at_least(goal: float, measure: str, value: float) -> Target:
    return Target(measure=measure, value=value, goal=f"at least {goal}", met=value >= goal)


def under(goal: float, measure: str, value: float) -> Target:
    return Target(measure=measure, value=value, goal=f"under {goal}", met=value < goal)


def noted(measure: str, value: float) -> Target:
    """A figure without a goal."""
    return Target(measure=measure, value=value, goal="", met=True)


def over_dense_limit(goal: float, race: Race) -> Target:
    return at_least(goal, "times the dense limit", median(race["rates"]) / race["dense_limit"])


def over_peer(goal: float, race: Race, name: str) -> Target:
    ratio = median(race["rates"]) / median(race["peers"][name]["rates"])
    return at_least(goal, f"times {name}", ratio)


def over_fastest_peer(goal: float, race: Race) -> Target:
    peers = race["peers"]
    return over_peer(goal, race, max(peers, key=lambda name: median(peers[name]["rates"])))

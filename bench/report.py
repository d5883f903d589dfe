"""Turns saved results into Markdown tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from results import Race, Results, gain

BEGIN, END = "<!-- bench/run --publish writes from here -->\n", "<!-- to here -->\n"
BEGIN_HOST = "<!-- bench/run --publish writes the host's figures from here -->\n"
BEGIN_FAST = "<!-- bench/run --publish writes the figures of fast precision from here -->\n"
SECTIONS = {  # by the start of their cases' names
    "onnx": "<!-- bench/run --publish writes the ONNX figures from here -->\n",
    "marginalize": "<!-- bench/run --publish writes the marginals' figures from here -->\n",
}


def figure(value: float) -> str:
    """Three significant digits, or all before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def races(results: Results) -> dict[str, Race]:
    return {name: case["race"] for name, case in results["cases"].items() if "race" in case}


def target_rows(results: Results) -> Iterator[list[str]]:
    for name, case in results["cases"].items():
        if "failure" in case:
            yield [f"`{name}`", "", "", "", "**failed to run**"]
        for target in case.get("targets", []):
            verdict = "met" if target["met"] else "**missed**"
            goal = [target["goal"], verdict] if target["goal"] else ["", ""]
            yield [f"`{name}`", target["measure"], figure(target["value"]), *goal]


def rate_rows(results: Results) -> Iterator[list[str]]:
    def rate(rates: list[float]) -> str:
        return f"{figure(median(rates))} ({figure(min(rates))} to {figure(max(rates))})"

    for name, race in races(results).items():
        ours, limit = median(race["rates"]), race["dense_limit"]
        runs = f"{len(race['rates'])} x {race['rows']:,} rows, {race['megabytes']:.0f} MB"
        yield [f"`{name}`", "**clift**", rate(race["rates"]), "", "", runs]
        peak = f"peak {race['peak_gflops']:.0f} GFLOP/s"
        yield ["", "dense limit", figure(limit), figure(ours / limit), "", peak]
        for engine, peer in race["peers"].items():
            ratio, error = figure(ours / median(peer["rates"])), f"{peer['error']:.0e}"
            yield ["", engine, rate(peer["rates"]), ratio, error, peer["settings"]]


def has_host_cases(results: Results) -> bool:
    return any("host" in case for case in results["cases"].values())


def host_table(results: Results) -> str:
    cases = {name: case["host"] for name, case in results["cases"].items() if "host" in case}
    phases = list(next(iter(cases.values()))["serial"])
    rows = (
        [
            f"`{name}`",
            f"{t['samples']:,}",
            *(f"{time:.1f}" for time in (t["wall"], t["cpu"], sum(t["serial"].values()))),
            *(f"{time:.1f}" for time in t["serial"].values()),
            figure(t["cpu"] / t["wall"]),
        ]
        for name, t in cases.items()
    )
    return table(["Case", "Samples", "Wall", "CPU", "Serial", *phases, "Cores busy"], rows)


def table(header: list[str], rows: Iterator[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def measured_on(results: Results) -> str:
    return f"Measured on {results['machine']},\nwith {results['versions']}."


def summary(results: Results) -> str:
    rates = ["Case", "Engine", "Rows a second", "clift over it", "Difference", "Settings"]
    parts = [
        measured_on(results),
        table(["Case", "Measure", "Result", "Target", "Verdict"], target_rows(results)),
    ]
    if races(results):
        parts += [
            "Rates are medians, with their range. A difference is a peer's worst from clift's "
            "results.",
            table(rates, rate_rows(results)),
        ]
    warning = ["**A quick run: its figures mean nothing.**"] if results["quick"] else []
    return "\n\n".join(warning + parts)


def markdown(results: Results) -> str:
    if not has_host_cases(results):
        return summary(results)
    caption = "Microseconds for a sample, with the serial time by phase:"
    return f"{summary(results)}\n\n{caption}\n\n{host_table(results)}"


def rewrite(page: Path, begin: str, text: str) -> None:
    before, rest = page.read_text().split(begin)
    page.write_text(f"{before}{begin}\n{text}\n\n{END}{rest.split(END, 1)[1]}")


def figures(results: Results) -> str:
    """For the manual, which gives no targets."""

    def row(name: str, race: Race) -> list[str]:
        ours = median(race["rates"])
        ratios = [
            f"{tool} {figure(ours / median(x['rates']))}" for tool, x in race["peers"].items()
        ]
        limit, memory = figure(ours / race["dense_limit"]), f"{race['megabytes']:,.0f}"
        return [f"`{name}`", figure(ours), memory, limit, "; ".join(ratios)]

    header = ["Case", "Samples a second", "MB", "Times the limit", "Times other tools"]
    rows = (row(name, race) for name, race in races(results).items())
    return f"{measured_on(results)}\n\n{table(header, rows)}"


def fast_figures(results: Results) -> str:
    cases = {name: case["turns"] for name, case in results["cases"].items() if "turns" in case}
    rows = (
        [
            f"`{name}`",
            *(figure(value) for value in (median(t["others"]), median(t["rates"]), gain(t))),
            f"{t['error']:.0e}".replace("e-0", "e-"),
        ]
        for name, t in cases.items()
    )
    header = ["Case", "`exact`", "`fast`", "Ratio", "Difference"]
    return f"Measured on {results['machine']}.\n\n{table(header, rows)}"


def host_figures(results: Results) -> str:
    cases = {name: case["host"] for name, case in results["cases"].items() if "host" in case}
    rows = (
        [f"`{name}`", *(f"{time:.1f}" for time in (t["wall"], t["cpu"], sum(t["serial"].values())))]
        for name, t in cases.items()
    )
    return f"Measured on {results['machine']}.\n\n{table(['Case', 'Wall', 'CPU', 'Serial'], rows)}"


def publish(results: Results, page: Path, draw: Callable[[Results, Path], None]) -> None:
    """Rewrites the page's tables that have results. The figures in its text are copied by hand."""
    rest = results.copy()
    for prefix, begin in SECTIONS.items():
        own = results.copy()
        own["cases"] = {name: x for name, x in rest["cases"].items() if name.startswith(prefix)}
        rest["cases"] = {name: x for name, x in rest["cases"].items() if name not in own["cases"]}
        if races(own):
            rewrite(page, begin, figures(own))
    if races(rest):
        draw(rest, picture := page.with_suffix(".svg"))
        image = f"![Rows a second, for clift and its peers]({picture.name})"
        rewrite(page, BEGIN, f"{image}\n\n{figures(rest)}")
    if any("turns" in case for case in results["cases"].values()):
        rewrite(page, BEGIN_FAST, fast_figures(results))
    if has_host_cases(results):
        rewrite(page, BEGIN_HOST, host_figures(results))

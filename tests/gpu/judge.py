"""Compares a report with what the catalogue expects of it."""
from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from catalogue import Expected, Run

Json = dict[str, Any]

WORKLOADS = Path(__file__).resolve().parents[2] / "workloads"
FALSE_SHARE = 0.05  # of the span: an unexpected slowdown worth this much is a false finding
MARK = re.compile(r"/\* \[([a-z-]+)\].*?\*/\n(.*?;)", re.DOTALL)


@cache
def marked_lines(source: Path) -> dict[str, set[int]]:
    """For each [tag] comment in a program, the lines of the statements below it."""
    text = source.read_text()
    lines: dict[str, set[int]] = {}
    for mark in MARK.finditer(text):
        first, last = (text.count("\n", 0, offset) + 1 for offset in mark.span(2))
        lines.setdefault(mark[1], set()).update(range(first, last + 1))
    return lines


def tags_in(source: Path, sites: list[Json]) -> set[str]:
    return {tag for tag, lines in marked_lines(source).items() for site in sites
            if Path(site.get("file") or "").name == source.name and site["line"] in lines}


def tags_at(run: Run, sites: list[Json]) -> set[str]:
    return tags_in(WORKLOADS / f"{run.program}.c", sites)


def matches(run: Run, finding: Json, expected: Expected) -> bool:
    """A slowdown must name the marked line first; a hazard may name its lines in any order."""
    sites = finding["sites"][:1] if finding["class"] == "slowdown" else finding["sites"]
    return finding["rule"] in expected.rules and set(expected.tags) <= tags_at(run, sites)


def describe(finding: Json) -> str:
    places = (f"{Path(site['file']).name}:{site['line']}" if site.get("file")
              else str(site.get("function")) for site in finding["sites"])
    return f"{finding['rule']} ({finding['confidence']}) at {', '.join(places)}"


def of_class(report: Json, name: str) -> list[Json]:
    return [finding for finding in report["findings"] if finding["class"] == name]


def missed(run: Run, report: Json, wanted: tuple[Expected, ...]) -> list[str]:
    return [f"no {' or '.join(expected.rules)} at [{'] and ['.join(expected.tags)}]"
            for expected in wanted
            if not any(matches(run, finding, expected) for finding in report["findings"])]


def is_about_mistake(run: Run, finding: Json) -> bool:
    """One mistake may show at several marked lines, such as an allocation and its free."""
    rules = {rule for expected in run.slowdowns + run.hazards for rule in expected.rules}
    return finding["rule"] in rules and bool(tags_at(run, finding["sites"]))


def wrong_slowdowns(run: Run, report: Json) -> list[str]:
    """Each expected slowdown must be found, and one of them must come first."""
    problems = missed(run, report, run.slowdowns)
    for first in of_class(report, "slowdown")[:1] if run.slowdowns else ():
        if not any(matches(run, first, expected) for expected in run.slowdowns):
            problems.append(f"first is {describe(first)}")
    return problems


def false_slowdowns(run: Run, report: Json) -> list[str]:
    return [f"false {describe(finding)}, {finding['saving_ns'] / report['span_ns']:.0%} of the span"
            for finding in of_class(report, "slowdown")
            if finding["confidence"] in run.silent and not is_about_mistake(run, finding)
            and (finding["saving_ns"] or 0) >= FALSE_SHARE * report["span_ns"] > 0]


def false_hazards(run: Run, report: Json) -> list[str]:
    return [f"false {describe(finding)}" for finding in of_class(report, "hazard")
            if not is_about_mistake(run, finding)]


def predicted_saving_ns(run: Run, report: Json) -> int:
    """The saving with all fixes; a `possible` finding is not part of that, and gives its own."""
    found = [finding for finding in of_class(report, "slowdown") if is_about_mistake(run, finding)]
    if any(finding["confidence"] == "certain" for finding in found):
        return report["saving_ns"]
    return sum(finding["saving_ns"] or 0 for finding in found)

#!/usr/bin/env python3
"""Are mistakes found, and their savings predicted, where several meet in a random pipeline?

For each seed, times tests/gpu/programs/mixture.c untraced and records both variants. The
prediction is the report's saving with every finding fixed, possible ones too. A finding is false
if it is a hazard, or is worth 5% of the span and names no line with a mistake.
"""
from __future__ import annotations

import statistics
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("gpu", "support")]

import campaign  # noqa: E402
import judge  # noqa: E402
import runner  # noqa: E402
from campaign import Entry  # noqa: E402
from harness import BUILD, ROOT, STREAMSCOPE  # noqa: E402

PROGRAM = BUILD / "tests/bin/program-mixture"
SOURCE = ROOT / "tests/gpu/programs/mixture.c"
LEAST_GAIN = 0.1  # of the broken lap: the error of a smaller saving is mostly noise


def measure_seed(seed: int, folder: Path) -> Entry:
    printed = runner.execute([PROGRAM, seed, "both"]).splitlines()
    entry: Entry = dict(line.split(" ", 1) for line in printed)
    for variant in ("broken", "fixed"):
        entry[variant] = f"{seed}-{variant}.sqlite"
        runner.execute([STREAMSCOPE, "record", "-f", "-o", folder / entry[variant], "--",
                        PROGRAM, seed, variant])
    return entry


def measure(arguments: Namespace) -> None:
    seeds = range(arguments.first, arguments.first + arguments.count)
    campaign.measure([({"key": str(seed), "program": "mixture"},
                       partial(measure_seed, seed, arguments.folder)) for seed in seeds], arguments)


def false_findings(report: judge.Json, mistakes: set[str]) -> list[str]:
    return [judge.describe(finding) for finding in report["findings"]
            if finding["class"] == "hazard"
            or (finding["contribution_ns"] >= judge.FALSE_SHARE * report["span_ns"]
                and not mistakes & judge.tags_in(SOURCE, finding["sites"][:1]))]


def print_table(entries: list[Entry], arguments: Namespace) -> bool:
    errors: dict[str, list[tuple[float, str]]] = {"One": [], "One for each stream": []}
    false = []
    for entry in entries:
        broken, fixed = (campaign.report(arguments.folder, entry, name)
                         for name in ("broken", "fixed"))
        found = false_findings(broken, set(entry["mistakes"].split())) + false_findings(fixed, set())
        false += [f"seed {entry['key']}: {finding}" for finding in found]
        measured_ns = int(entry["broken_ns"]) - int(entry["fixed_ns"])
        if measured_ns >= LEAST_GAIN * int(entry["broken_ns"]):
            error = broken["possible_saving_ns"] / int(entry["laps"]) / measured_ns - 1
            errors["One" if entry["threads"] == "1" else "One for each stream"].append(
                (error, entry["key"]))

    rows = []
    for threads, pairs in errors.items():
        if pairs:
            sizes = [abs(error) for error, _ in pairs]
            worst, seed = max(pairs, key=lambda pair: abs(pair[0]))
            rows.append([threads, len(pairs), f"{statistics.median(sizes):.1%}",
                         sum(size <= 0.1 for size in sizes), f"{worst:+.0%} (seed {seed})"])
    campaign.print_table(("Host threads", "Programs", "Median error", "Within 10%", "Worst"), rows)
    print(f"- False findings in {2 * len(entries)} traces: {len(false)}", *false, sep="\n  - ")
    return not false


def main() -> None:
    parser = campaign.make_parser(__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=60, help="of seeds (60)")
    campaign.run_steps(parser, ["mixture"], measure, print_table)


if __name__ == "__main__":
    main()

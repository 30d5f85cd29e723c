#!/usr/bin/env python3
"""Is every hazard found in every run, and none invented?

Records each hazard workload many times, with its fix and the correct look-alikes, several at once.
"""
from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("gpu", "support")]

import campaign  # noqa: E402
import judge  # noqa: E402
import runner  # noqa: E402
from campaign import Entry  # noqa: E402
from catalogue import HAZARDOUS, SAFE, Run  # noqa: E402


def list_jobs(arguments: Namespace) -> Iterator[campaign.Job]:
    """Round by round, so that a short budget still covers every workload."""
    safe_runs = arguments.runs if arguments.safe_runs is None else arguments.safe_runs
    for number in range(1, max(arguments.runs, safe_runs) + 1):
        for run in HAZARDOUS + SAFE:
            if number <= (arguments.runs if run.hazards else safe_runs):
                key = f"{run.program}-{run.variant}-{number}"
                yield campaign.recording_job(run, key, arguments)


def score_run(run: Run, entries: list[Entry], folder: Path) -> tuple[list[str], bool]:
    """A row of the table, and whether every run was judged right."""
    right = 0
    found: set[str] = set()
    problems: Counter[str] = Counter()
    for entry in entries:
        try:
            report = campaign.report(folder, entry)
        except runner.Failure as failure:
            problems[f"failed: {failure}"] += 1
            continue
        wrong = judge.missed(run, report, run.hazards) + judge.false_hazards(run, report)
        right += not wrong
        problems.update(set(wrong))
        found |= {f"{finding['rule']} ({finding['confidence']})"
                  for finding in judge.of_class(report, "hazard")}
    listed = "; ".join(f"{problem} ({count} runs)" for problem, count in problems.items())
    return ([run.name, ", ".join(sorted(found)) or "none", f"{right} of {len(entries)}", listed],
            not problems)


def print_table(entries: list[Entry], arguments: Namespace) -> bool:
    all_right = True
    for runs, heading in ((HAZARDOUS, "Flagged at the right lines"), (SAFE, "Silent")):
        rows = []
        for run in runs:
            own = [entry for entry in entries if entry["run"] == run.name]
            if own:
                row, right = score_run(run, own, arguments.folder)
                rows.append(row)
                all_right &= right
        campaign.print_table(("Workload", "Hazards reported", heading, "Problems"), rows)
    return all_right


def main() -> None:
    parser = campaign.make_parser(__doc__)
    parser.add_argument("--runs", type=int, default=20, help="of each hazard (20)")
    parser.add_argument("--safe-runs", type=int, help="of each program without one (as many)")
    parser.add_argument("--jobs", type=int, default=8, help="runs at once (8)")
    campaign.run_steps(
        parser, (run.program for run in HAZARDOUS + SAFE),
        lambda arguments: campaign.measure(list_jobs(arguments), arguments, arguments.jobs),
        print_table)


if __name__ == "__main__":
    main()

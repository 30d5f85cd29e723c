#!/usr/bin/env python3
"""How close do the predicted savings come to the measured ones?

For each slowdown workload and size, times the broken and the fixed variant untraced, and records
both. The measured saving is the difference of their median laps. The prediction is the report's
saving for the broken trace, over its laps. Pinning, paid once beforehand, is in neither.
"""
from __future__ import annotations

import re
import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("gpu", "support")]

import campaign  # noqa: E402
import judge  # noqa: E402
import runner  # noqa: E402
from campaign import Entry  # noqa: E402
from catalogue import CORRECT, PAIRS, Pair, Run, Size  # noqa: E402

MEDIAN_TARGET, WORST_TARGET, UNKNOWN_TARGET = 0.02, 0.10, 0.05
# Pageable copies run at the speed of the host's memory, which drifts by a tenth on a shared host.
PAGEABLE_PROCESSES = 9
PAIR_OF = {pair.program: pair for pair in PAIRS}
CORRECT_OF = {run.name: run for run in CORRECT}


def measure_pair(pair: Pair, size: Size, key: str, arguments: Namespace) -> Entry:
    """Timed and recorded processes take turns, since a shared host's speed drifts."""
    laps, processes = (1, arguments.repeat) if pair.once else (arguments.repeat, 1)
    size = size | {"repeat": laps}
    entry: Entry = {"laps": laps}
    for run in (pair.broken, pair.fixed):
        timings = []
        recordings = PAGEABLE_PROCESSES if pair.pins and run is pair.broken else 1
        for number in range(max(processes, recordings)):
            timings.append(runner.launch(run, size)["timed"])
            if number < recordings:
                name = f"{run.variant}_{number}" if number else run.variant
                entry[f"{name}_trace"] = campaign.record(run, f"{key}-{name}", arguments, size)
        entry[run.variant] = {figure: statistics.median(int(timing[figure]) for timing in timings)
                              for figure in ("median_ns", "host_allocation_ns")}
    return entry


def list_jobs(arguments: Namespace) -> Iterator[campaign.Job]:
    """Size by size, so that a short budget still covers every workload."""
    for run in CORRECT:
        yield campaign.recording_job(run, f"{run.program}-{run.variant}", arguments)
    sized = [(str(n), pair, pair.sizes[n - 1]) for n in arguments.sizes for pair in PAIRS]
    sized += [(f"seed{seed}", pair, pair.held_out_size(seed))
              for seed in arguments.held_out for pair in PAIRS]
    for label, pair, size in sized:
        key = f"{pair.program}-{label}"
        yield ({"key": key, "program": pair.program, "label": label, "size": size},
               partial(measure_pair, pair, size, key, arguments))


@dataclass
class Score:
    rows: list[list[str]] = field(default_factory=list)
    errors: list[tuple[float, str]] = field(default_factory=list)
    unknown: list[tuple[float, str]] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    false: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def add_false(self, key: str, run: Run, report: judge.Json) -> None:
        problems = judge.false_slowdowns(run, report) + judge.false_hazards(run, report)
        self.false += [f"{key} ({run.variant}): {problem}" for problem in problems]

    def add_waits(self, folder: Path, entry: Entry) -> None:
        for name in (entry[key] for key in entry if key.endswith("trace")):
            unknown_ns, whole_ns = runner.waiting_ns(folder / name)
            self.unknown.append((unknown_ns / max(whole_ns, 1), Path(name).stem))

    def add_pair(self, folder: Path, entry: Entry) -> None:
        pair, key = PAIR_OF[entry["program"]], entry["key"]
        reports = [campaign.report(folder, entry, "broken_trace")]
        reports += [campaign.report(folder, entry, name) for name in entry
                    if re.fullmatch(r"broken_\d+_trace", name)]
        for report in reports:
            self.add_false(key, pair.broken, report)
        self.add_false(key, pair.fixed, campaign.report(folder, entry, "fixed_trace"))
        wrong = [problem for report in reports
                 for problem in judge.wrong_slowdowns(pair.broken, report)]
        if wrong:
            self.wrong.append(f"{key}: {'; '.join(wrong)}")

        broken, fixed = entry["broken"], entry["fixed"]
        measured_ns = broken["median_ns"] - fixed["median_ns"]
        pinning_ns = fixed["host_allocation_ns"] - broken["host_allocation_ns"]
        predicted_ns = statistics.median(judge.predicted_saving_ns(pair.broken, report)
                                         for report in reports) / entry["laps"]
        error = (predicted_ns - measured_ns) / max(abs(measured_ns), 1)
        if not pair.ceiling:
            self.errors.append((abs(error), key))
        size = ", ".join(f"{option} {value}" for option, value in entry["size"].items())
        times_ns = (broken["median_ns"], fixed["median_ns"], measured_ns, predicted_ns)
        self.rows.append([
            pair.program, size + (" (held out)" if entry["label"].startswith("seed") else ""),
            "WRONG" if wrong else judge.of_class(reports[0], "slowdown")[0]["rule"],
            *(f"{time_ns / 1e6:.2f}" for time_ns in times_ns),
            f"{error:+.1%}" + (" (a ceiling)" if pair.ceiling else ""),
            f"{pinning_ns / 1e6:.2f}" if pair.pins else ""])


def print_table(entries: list[Entry], arguments: Namespace) -> bool:
    score = Score()
    for entry in sorted(entries, key=lambda entry: entry["key"]):
        try:
            if "run" in entry:
                score.add_false(entry["program"], CORRECT_OF[entry["run"]],
                                campaign.report(arguments.folder, entry))
            else:
                score.add_pair(arguments.folder, entry)
            score.add_waits(arguments.folder, entry)
        except runner.Failure as failure:
            score.failed.append(f"{entry['key']}: {failure}")

    campaign.print_table(("Workload", "Size", "First finding", "Broken, ms", "Fixed, ms",
                          "Measured saving, ms", "Predicted, ms", "Error", "Pinning, once, ms"),
                         score.rows)
    met = not (score.wrong or score.false or score.failed)
    if score.errors:
        median = statistics.median(error for error, _ in score.errors)
        worst, worst_key = max(score.errors)
        print(f"- Error over {len(score.errors)} pairs, ceilings aside: median {median:.1%}, "
              f"worst {worst:.1%} ({worst_key}). Targets: {MEDIAN_TARGET:.0%}, {WORST_TARGET:.0%}.")
        met = met and median <= MEDIAN_TARGET and worst <= WORST_TARGET
    if score.unknown:
        share, name = max(score.unknown)
        print(f"- Waiting time of unknown cause in {len(score.unknown)} traces: at most {share:.1%} "
              f"({name}). Target: {UNKNOWN_TARGET:.0%}.")
        met = met and share < UNKNOWN_TARGET
    print(f"- Correct programs checked: {sum('run' in entry for entry in entries)}")
    for title, problems in (("Wrong rule or line", score.wrong), ("False findings", score.false),
                            ("Runs that failed", score.failed)):
        print(f"- {title}: {len(problems)}", *problems, sep="\n  - ")
    return met


def main() -> None:
    parser = campaign.make_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", choices=(1, 2, 3), default=[1, 2, 3],
                        help="which of the catalogue's sizes (all three)")
    parser.add_argument("--held-out", type=int, nargs="+", default=[], metavar="SEED",
                        help="also a size drawn at random from each seed")
    parser.add_argument("--repeat", type=int, default=5, help="laps in each run (5)")
    campaign.run_steps(parser, [*PAIR_OF, *(run.program for run in CORRECT)],
                       lambda arguments: campaign.measure(list_jobs(arguments), arguments),
                       print_table)


if __name__ == "__main__":
    main()

"""What the accuracy and hazard benchmarks share: measure into a folder now, and judge it later."""
from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import runner
from catalogue import Run

Entry = dict[str, Any]
# The entry's fixed fields, and a function that measures and returns the others.
Job = tuple[Entry, Callable[[], Entry]]

MANIFEST = "manifest.jsonl"


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("measure", "table", "all"),
                        help="measure needs a GPU, table does not; all does both")
    parser.add_argument("folder", type=Path, help="for the traces and the manifest")
    parser.add_argument("--programs", type=lambda text: text.split(","), metavar="A,B",
                        help="only these workloads")
    parser.add_argument("--budget", type=float, default=float("inf"), metavar="SECONDS",
                        help="start no measurement after this long; measure again to go on")
    parser.add_argument("--keep-spool", action="store_true", help="keep each spool by its trace")
    return parser


def is_chosen(program: str, arguments: argparse.Namespace) -> bool:
    return not arguments.programs or program in arguments.programs


def load(folder: Path) -> dict[str, Entry]:
    """The latest entry for each key."""
    manifest = folder / MANIFEST
    lines = manifest.read_text().splitlines() if manifest.exists() else []
    return {entry["key"]: entry for entry in map(json.loads, lines)}


def measure(jobs: Iterable[Job], arguments: argparse.Namespace, at_once: int = 1) -> None:
    """Runs the jobs that have not succeeded in this folder yet, and notes each as it ends."""
    if reason := runner.why_no_gpu():
        sys.exit(f"cannot measure: {reason}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    done = {key for key, entry in load(arguments.folder).items() if "error" not in entry}
    wanted = [(entry, job) for entry, job in jobs
              if entry["key"] not in done and is_chosen(entry["program"], arguments)]
    start_s = time.monotonic()

    def attempt(entry: Entry, job: Callable[[], Entry]) -> bool:
        if time.monotonic() - start_s > arguments.budget:
            return False
        try:
            entry = entry | job()
        except runner.Failure as failure:
            entry = entry | {"error": str(failure)}
            print(f"{entry['key']}: {failure}", file=sys.stderr)
        with (arguments.folder / MANIFEST).open("a") as manifest:
            manifest.write(json.dumps(entry) + "\n")
        return True

    with ThreadPoolExecutor(at_once) as pool:
        made = sum(pool.map(lambda pair: attempt(*pair), wanted))
    print(f"Made {made} of {len(wanted)} measurements in {time.monotonic() - start_s:.0f} s.",
          file=sys.stderr)


def report(folder: Path, entry: Entry, field: str = "trace") -> dict[str, Any]:
    """Today's analysis of a trace that was recorded at any time."""
    if "error" in entry:
        raise runner.Failure(entry["error"])
    return runner.report(folder / entry[field], "--reanalyse")


def record(run: Run, name: str, arguments: argparse.Namespace,
           size: dict[str, int] | None = None) -> str:
    runner.record(run, arguments.folder / f"{name}.sqlite", size, arguments.keep_spool)
    return f"{name}.sqlite"


def recording_job(run: Run, key: str, arguments: argparse.Namespace) -> Job:
    """One recording of `run` at its default size."""
    return ({"key": key, "program": run.program, "run": run.name},
            lambda: {"trace": record(run, key, arguments)})


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |")
    print()


def run_steps(parser: argparse.ArgumentParser, programs: Iterable[str],
              measure_step: Callable[[argparse.Namespace], None],
              table_step: Callable[[list[Entry], argparse.Namespace], bool]) -> None:
    """Exits with 1 if the table shows that a target is missed."""
    arguments = parser.parse_args()
    if unknown := set(arguments.programs or ()) - set(programs):
        parser.error(f"no such workload here: {', '.join(sorted(unknown))}")
    if arguments.step != "table":
        measure_step(arguments)
    if arguments.step != "measure":
        entries = [entry for entry in load(arguments.folder).values()
                   if is_chosen(entry["program"], arguments)]
        if not entries:
            parser.error(f"no measurements in {arguments.folder}; run the measure step first")
        sys.exit(0 if table_step(entries, arguments) else 1)

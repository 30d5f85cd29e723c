#!/usr/bin/env python3
"""What does recording add to a program, beside CUPTI's floor and Nsight Systems?

Runs each case under each tracer in turn, round after round, and prints the time that each adds to
the bare run: between the best rounds, and in brackets between the median ones. Needs a GPU. NSYS
names Nsight Systems if it is not on the PATH.
"""
from __future__ import annotations

import argparse
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("gpu", "support")]

from campaign import print_table  # noqa: E402
from harness import BUILD, ROOT, STREAMSCOPE  # noqa: E402

# A loop prints its median lap. Most short laps escape what a tracer does now and then, such as
# taking a new buffer; every long one holds it.
LOOP = [BUILD / "bin/launch-loop", "--launches=4000", "--repeat=15"]
LONG_LOOP = [LOOP[0], "--launches=60000", "--repeat=3"]
END_LIMIT_S = 10
PER_LAUNCH = ("us a launch", r"us_per_launch=([\d.]+)", 1.0)
LONG_KERNELS = ["--rounds=50000", "--steps=200", "--repeat=9"]
PER_LAP = ("ms a lap", r"median_ns=(\d+)", 1e-6)
# For each: its command, and the unit, pattern and scale of the time that it prints.
CASES = {
    "kernels": ([*LOOP, "plain"], *PER_LAUNCH),
    "mixed": ([*LOOP, "mixed"], *PER_LAUNCH),
    "four-threads": ([*LOOP, "plain", "--threads=4", "--launches=1500"], *PER_LAUNCH),
    "kernels-long-laps": ([*LONG_LOOP, "plain"], *PER_LAUNCH),
    "mixed-long-laps": ([*LONG_LOOP, "mixed"], *PER_LAUNCH),
    "four-threads-long-laps": ([*LONG_LOOP, "plain", "--threads=4", "--launches=20000"],
                               *PER_LAUNCH),
    "pytorch": ([sys.executable, "-u", ROOT / "tests/gpu/programs/torch_launch_bound.py", "120"],
                "ms a step", r"^step_ns (\d+)", 1e-6),
    "long-kernels": ([BUILD / "bin/read-back", "fixed", *LONG_KERNELS], *PER_LAP),
    "long-kernels-and-memsets": ([BUILD / "bin/barrier", "fixed", *LONG_KERNELS], *PER_LAP),
}


def list_tracers(folder: Path) -> dict[str, list[object]]:
    tracers: dict[str, list[object]] = {
        "bare": [],
        "floor": ["env", f"CUDA_INJECTION64_PATH={BUILD}/tests/lib/libcupti-floor.so"],
        "streamscope": [STREAMSCOPE, "record", "-f", "-o", folder / "trace.sqlite", "--"],
    }
    if nsys := os.environ.get("NSYS") or shutil.which("nsys"):
        profile = [nsys, "profile", "-f", "true", "-o", folder / "peer", "-t", "cuda"]
        tracers["nsys"] = [*profile, "-s", "none", "--cpuctxsw=none"]
        tracers["nsys-backtraces"] = [*profile, "--cudabacktrace=all:0"]
    return tracers


def measure(prefix: list[object], case: str) -> float:
    """With backtraces, Nsight Systems can take minutes to end after the program has printed."""
    command, _, pattern, scale = CASES[case]
    with subprocess.Popen(["timeout", "120", *map(str, prefix + command)], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8", errors="replace",
                          start_new_session=True) as process:
        output = ""
        for line in process.stdout or ():
            output += line
            if found := re.search(pattern, line):
                try:
                    process.communicate(timeout=END_LIMIT_S)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                return float(found[1]) * scale
    sys.exit(f"{case} printed no time: {output[-400:]}")


def time_findings(prefix: list[object], folder: Path) -> None:
    """The shell stamps the program's exit; `record` ends once it has printed the findings."""
    launches, times_s = 200_000, []
    for _ in range(3):
        command = [*prefix, "sh", "-c", '"$0" "$@"; date +%s.%N', LOOP[0], "plain",
                   f"--launches={launches}"]
        result = subprocess.run([*map(str, command)], capture_output=True, check=True)
        times_s.append(time.time() - float(result.stdout.split()[-1]))
    size_bytes = (folder / "trace.sqlite").stat().st_size
    print(f"{launches:,} launches: {statistics.median(times_s):.2f} s from exit to findings, "
          f"{size_bytes / launches:.0f} bytes of trace a launch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--tracers", nargs="+", help="only these, beside the bare run")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--backtrace-rounds", type=int, default=2,
                        help="for Nsight Systems with backtraces, which is slow to start")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        every = list_tracers(Path(scratch))
        tracers = [name for name in every if name in ("bare", *(arguments.tracers or every))]
        times: dict[tuple[str, str], list[float]] = defaultdict(list)
        for case in arguments.cases:
            for number in range(arguments.rounds):
                for tracer in tracers:
                    if tracer != "nsys-backtraces" or number < arguments.backtrace_rounds:
                        times[case, tracer].append(measure(every[tracer], case))
                        print(f"{case}, {tracer}: {times[case, tracer][-1]:.2f}", file=sys.stderr)

        def cell(case: str, tracer: str) -> str:
            own, bare = times[case, tracer], [0.0] if tracer == "bare" else times[case, "bare"]
            return (f"{min(own) - min(bare):.2f} "
                    f"({statistics.median(own) - statistics.median(bare):.2f})")

        print_table(["Case", "bare", *(f"+ {name}" for name in tracers[1:])],
                    ([f"{case}, {CASES[case][1]}", *(cell(case, name) for name in tracers)]
                     for case in arguments.cases))
        time_findings(every["streamscope"], Path(scratch))


if __name__ == "__main__":
    main()

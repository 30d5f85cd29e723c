"""Runs and records the bundled workloads, and reads what they print."""
from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

from catalogue import Run, Size
from harness import BUILD, SKIPPED, STREAMSCOPE

Printed = dict[str, dict[str, str]]

TIMEOUT_S = 60
WRONG_RESULT = 3


class Failure(Exception):
    """One command failed. The others can still run."""


def execute(command: list[Any], statuses: tuple[int, ...] = (0,),
            timeout_s: float = TIMEOUT_S) -> str:
    words = [str(word) for word in command]
    try:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, encoding="utf-8", errors="replace",
                                   start_new_session=True)
    except OSError as error:
        raise Failure(str(error)) from error
    with process:
        try:
            output, errors = process.communicate(timeout=timeout_s)
        except subprocess.TimeoutExpired:
            raise Failure(f"still running after {timeout_s} s") from None
        finally:
            # The whole group: a recorded program left behind would disturb the later timings.
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode not in statuses:
        raise Failure(f"status {process.returncode}: {' '.join((output + errors).split())[-400:]}")
    return output


def parse_printed(output: str) -> Printed:
    """Lines such as `issued: kernels=4 copies=2`, as {"issued": {"kernels": "4", ...}}."""
    printed = {}
    for line in output.splitlines():
        label, _, rest = line.partition(": ")
        if label in ("timed", "issued"):
            printed[label] = dict(field.split("=") for field in rest.split())
    if len(printed) != 2:
        raise Failure(f"the workload did not print its time and totals: {output[-400:]!r}")
    return printed


def launch(run: Run, size: Size | None = None, prefix: tuple[Any, ...] = ()) -> Printed:
    """Only a hazard may get a wrong result."""
    options = [f"--{option}={value}" for option, value in (size or {}).items()]
    command = [*prefix, BUILD / "bin" / run.program, run.variant, *options]
    return parse_printed(execute(command, (0, WRONG_RESULT) if run.hazards else (0,)))


def record(run: Run, trace: Path, size: Size | None = None, keep_spool: bool = False) -> Printed:
    """Replaces `trace`. The spool, if kept, is a folder beside it."""
    trace.unlink(missing_ok=True)
    spool = trace.with_suffix(".spool")
    shutil.rmtree(spool, ignore_errors=True)
    keep = ("--keep-spool", spool) if keep_spool else ()
    return launch(run, size, (STREAMSCOPE, "record", "-o", trace, *keep, "--"))


def report(trace: Path, *options: str) -> dict[str, Any]:
    return json.loads(execute([STREAMSCOPE, "report", trace, "--format", "json", *options]))


def waiting_ns(trace: Path) -> tuple[float, float]:
    """The waiting time of unknown cause, and all of it. A range has the trace analysed anew."""
    query = """SELECT total((cause = 'unknown') * (end_ns - start_ns)) AS unknown,
                      total(end_ns - start_ns) AS whole FROM waits"""
    [row] = json.loads(execute([STREAMSCOPE, "query", trace, query, "--range", "0s:",
                                "--format", "json"]))
    return row["unknown"], row["whole"]


def is_built(run: Run) -> bool:
    return (BUILD / "bin" / run.program).exists()


def why_no_gpu() -> str | None:
    probe = BUILD / "bin/barrier"
    if not probe.exists():
        return "the workloads are not built; they need the CUDA toolkit"
    result = subprocess.run([probe, "--steps=1"], capture_output=True, encoding="utf-8",
                            timeout=TIMEOUT_S, check=False)
    return result.stderr.strip() if result.returncode == SKIPPED else None

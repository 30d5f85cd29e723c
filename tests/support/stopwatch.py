"""What a command costs, for the benchmarks."""
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(command: Sequence[str | Path],
            stdout: int = subprocess.DEVNULL) -> tuple[Cost, subprocess.CompletedProcess[str]]:
    """Runs under GNU time, since a child of Python would inherit Python's peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        run = subprocess.run(["time", "-o", usage.name, "-f", "%U %S %M", *command], stdout=stdout,
                             stderr=subprocess.PIPE, text=True, errors="replace")
        wall_s = time.perf_counter() - start
        user_s, system_s, peak_kb = map(float, usage.read().split()[-3:])
    return Cost(wall_s, user_s + system_s, peak_kb / 1024), run

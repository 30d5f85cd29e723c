#!/usr/bin/env python3
"""From a file to findings, beside that format's usual tools; and the memory that a huge PyTorch
trace takes.

Needs the samples (STREAMSCOPE_SAMPLES), and GNU time. A peer that is not given is left out.
"""
import argparse
import lzma
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import SAMPLES, STREAMSCOPE  # noqa: E402
from stopwatch import Cost, measure  # noqa: E402

# Prints the time of the load alone, without that of starting Python and importing pandas.
HTA = """import sys, time
from hta.trace_analysis import TraceAnalysis
start = time.perf_counter()
TraceAnalysis(trace_dir=sys.argv[1])
print(time.perf_counter() - start)"""

# One launch as PyTorch writes it with stacks on: Python frames, an operator, a call and a kernel.
LAUNCH = "".join("""  {{
    "ph": "X", "cat": "%s", "name": "%s", "pid": %d, "tid": %d,
    "ts": {%d}.125, "dur": %.3f,
    "args": {{
      "External id": {0}, "correlation": {0}%s
    }}
  }},
""" % row for row in [
    ("python_function", "model.py(31): forward", 9, 9, 1, 19, ', "Python parent id": {0}'),
    ("python_function", "torch/nn/modules/linear.py(124): forward", 9, 9, 1, 18, ', "Python id": {0}'),
    ("cpu_op", "aten::addmm", 9, 9, 1, 17, ', "Record function id": 0, "Ev Idx": {0}'),
    ("cuda_runtime", "cudaLaunchKernel", 9, 9, 2, 5, ', "cbid": 211'),
    ("kernel", "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_execute_kernel", 0, 7, 3,
     12, ', "queued": 0, "device": 0, "context": 1, "stream": 7, "registers per thread": 168,'
     ' "shared memory": 0, "blocks per SM": 5.818182, "warps per SM": 23.272728,'
     ' "grid": [768, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 36'),
]) + "".join("""  {{
    "ph": "%s", "id": {0}, "pid": %d, "tid": %d, "ts": {%d}.125,
    "cat": "ac2g", "name": "ac2g"
  }},
""" % row for row in [("s", 9, 9, 2), ("f", 0, 7, 3)])


Command = list[str | Path]


def measure_all(commands: list[Command]) -> Cost:
    """Of commands that run one after another."""
    costs = []
    for command in commands:
        cost, run = measure(command, subprocess.PIPE)
        if run.returncode:
            sys.exit(f"{command[0]} failed: {run.stderr}")
        costs.append(cost._replace(wall_s=float(run.stdout.split()[-1])) if HTA in command else cost)
    wall_s, cpu_s, peak_mb = zip(*costs)
    return Cost(sum(wall_s), sum(cpu_s), max(peak_mb))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare(name: str, tools: dict[str, list[Command]], runs: int) -> None:
    """Medians of runs that take turns. The first tool is ours."""
    tools = {tool: commands for tool, commands in tools.items() if all(map(all, commands))}
    turns = [[measure_all(commands) for commands in tools.values()] for _ in range(runs)]
    medians = [Cost(*map(statistics.median, zip(*costs))) for costs in zip(*turns)]
    for tool, cost in zip(tools, medians):
        print_row(name, tool, f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mb:.0f}",
                  f"{cost.wall_s / medians[0].wall_s:.1f}x")


def compare_report(file: Path, peer: dict[str, list[Command]], runs: int) -> None:
    compare(file.name, {"streamscope report": [[STREAMSCOPE, "report", file]], **peer}, runs)


def compare_recordings(folder: Path, arguments: argparse.Namespace) -> None:
    report, export = folder / "run.nsys-rep", folder / "run.sqlite"
    compare("the same run, as recorded", {
        "streamscope recover": [[STREAMSCOPE, "recover", arguments.spool, "-fo", folder / "ours"]],
        "QdstrmImporter, nsys export, nsys analyze": [
            [arguments.importer, "-f", "-i", arguments.qdstrm, "-o", report],
            [arguments.nsys, "export", "-t", "sqlite", "-f", "true", "-o", export, report],
            [arguments.nsys, "analyze", export]]}, arguments.runs)


def write_huge(path: Path, size_bytes: float) -> int:
    launches = 0
    with path.open("w") as file:
        written = file.write('{"baseTimeNanoseconds": 1700000000000000000, "traceEvents": [\n')
        while written < size_bytes:
            launches += 1
            at = 166662569937 + 20 * launches
            written += file.write(LAUNCH.format(launches, at, at + 4, at + 10))
        file.write("{}]}\n")
    return launches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nsys", default=shutil.which("nsys"), help="the nsys program")
    parser.add_argument("--hta-python", help="a Python that has HolisticTraceAnalysis")
    parser.add_argument("--spool", help="a spool's folder, to time all that follows a recording")
    parser.add_argument("--qdstrm", help="Nsight Systems' raw stream of the same program")
    parser.add_argument("--importer", default=shutil.which("QdstrmImporter"), help="which reads that")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--huge-gb", type=float, default=5, help="disk for the synthetic trace, or 0")
    arguments = parser.parse_args()
    print_row("File", "Tool", "Wall (s)", "CPU (s)", "Peak (MB)", "Against streamscope")
    print_row(*["---"] * 6)
    with tempfile.TemporaryDirectory() as name:
        storm, ranks = Path(name) / "launch-storm.sqlite", Path(name) / "ranks"
        with lzma.open(SAMPLES / "h100/launch-storm.sqlite.xz") as packed, storm.open("wb") as file:
            shutil.copyfileobj(packed, file)
        compare_report(storm, {"nsys analyze": [[arguments.nsys, "analyze", storm]]}, arguments.runs)
        ranks.mkdir()
        training = Path(shutil.copy(SAMPLES / "h100/transformer-training.json.gz", ranks))
        compare_report(training, {"Holistic Trace Analysis, load only":
                                  [[arguments.hta_python, "-c", HTA, ranks]]}, arguments.runs)
        if arguments.spool:
            compare_recordings(Path(name), arguments)
        if arguments.huge_gb:
            huge = Path(name) / "huge.json"
            launches = write_huge(huge, arguments.huge_gb * 1e9)
            compare_report(huge.rename(huge.with_name(
                f"synthetic, {arguments.huge_gb:g} GB, {launches:,} launches")), {}, 1)


if __name__ == "__main__":
    main()

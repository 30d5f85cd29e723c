#!/usr/bin/env python3
"""Times every subcommand and output format, with its peak memory, on synthetic traces.

With no options it runs every size and shape, which takes hours; the options pick a part. A run that
misses a target is marked, and listed again at the end. The targets: ten times the input costs at
most twelve times the time, and the limits in CASES hold at every size up to 10 million operations.
"""
import argparse
import fnmatch
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import BUILD, STREAMSCOPE  # noqa: E402
from stopwatch import measure  # noqa: E402

SPOOLER = BUILD / "tests/bin/spooler"  # stands in for a CUDA program that only launches
SIZES = "1000,200000,1000000,10000000"
SHAPES = "mixed,launches,streams,threads,names,findings,races,nesting,day,processes"
MEASURABLE_S = 0.05  # growth from a shorter time than this is mostly noise


@dataclass
class Case:
    name: str
    command: str  # words; {trace}, {nsys}, {kineto} and {spool} are inputs, {out} is scratch
    sql: str = ""
    limit_s: float = float("inf")
    limit_mb: float = float("inf")
    shapes: str = SHAPES
    needs: str = "bin/streamscope"  # in the build, which may lack CUDA or SDL2


@dataclass
class Result:
    shape: str
    ops: int
    case: str
    wall_s: float
    cpu_s: float
    peak_mb: float
    missed: list[str]


RECORDING: dict[str, Any] = {"shapes": "launches", "needs": "lib/streamscope/libstreamscope-inject.so"}
CASES = [
    *(Case(f"report-{form}", f"report {{trace}} --format {form}", limit_s=0.1)
      for form in ("text", "json", "warnings")),
    Case("analyse", "report {trace} --reanalyse", limit_s=10, limit_mb=2048),
    Case("report-range", "report {trace} --range {middle}ns:{soon}ns"),
    *(Case(f"diff-{form}", f"diff {{trace}} {{trace}} --format {form}") for form in ("text", "json")),
    Case("query-id", "query {trace}", "SELECT * FROM ops WHERE id = {middle_id}", 0.05),
    Case("query-time", "query {trace}",
         "SELECT * FROM ops WHERE end_ns > {middle} AND start_ns < {soon}", 0.05),
    Case("query-group", "query {trace}",
         "SELECT name, count(*), sum(end_ns - start_ns) FROM ops GROUP BY name", 3),
    *(Case(f"query-{name}", f"query {{trace}} {name}", limit_s=3)
      for name in ("kernels", "api", "lines", "ranges", "idle")),
    *(Case(f"query-all-{form}", f"query {{trace}} --format {form}", "SELECT * FROM ops")
      for form in ("table", "csv", "json")),
    *(Case(f"export-{form}", f"export {{trace}} -o {{out}}.{form}")
      for form in ("json", "json.gz", "sqlite")),
    Case("import-nsys", "import {nsys} -o {out}.sqlite"),
    Case("import-kineto", "import {kineto} -o {out}.sqlite"),
    Case("record", "record -o {out}.sqlite -- {spooler} {ops}", **RECORDING),
    Case("recover", "recover {spool} -o {out}.sqlite", **RECORDING),
    Case("view-png", "view {trace} --png {out}.png", needs="bin/streamscope-view"),
]

# The same work as an Nsight Systems export, from the trace that is attached as `t`.
AS_NSYS = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds SELECT id, text FROM t.texts;
CREATE TABLE TARGET_INFO_CUDA_STREAM AS
SELECT stream AS streamId, pid AS processId, 1 AS contextId, 0 AS priority,
  CASE kind WHEN 'legacy' THEN 3 WHEN 'blocking' THEN 1 ELSE 2 END AS flag FROM t.streams;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
SELECT start_ns AS start, start_ns + duration_ns AS end, 0 AS eventClass,
  (h.pid << 24) + h.tid AS globalTid, c.id AS correlationId, f.name_id AS nameId, 0 AS returnValue
FROM t.call_rows c CROSS JOIN t.call_forms f ON f.id = c.form_id JOIN t.threads h ON h.id = f.thread_id;
CREATE TEMP VIEW work AS
SELECT o.start_ns AS start, o.start_ns + o.duration_ns AS end, 0 AS deviceId, 1 AS contextId,
  s.stream AS streamId, o.call_id AS correlationId, s.pid << 24 AS globalPid, f.kind, f.bytes,
  f.name_id AS demangledName, f.grid_x AS gridX, f.block_x AS blockX, 2 AS memKind,
  1 + (f.direction = 'download') AS copyKind,
  CASE f.src_memory WHEN 'pageable' THEN 0 WHEN 'pinned' THEN 1 ELSE 2 END AS srcKind,
  2 - (f.dst_memory = 'pinned') AS dstKind
FROM t.op_rows o CROSS JOIN t.op_forms f ON f.id = o.form_id JOIN t.stream_details s ON s.id = f.stream_id;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT * FROM work WHERE kind = 'kernel';
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT * FROM work WHERE kind = 'copy';
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET AS SELECT * FROM work WHERE kind = 'memset';
CREATE TABLE NVTX_EVENTS AS
SELECT start_ns AS start, end_ns AS end, 59 AS eventType, name AS text,
  (pid << 24) + tid AS globalTid FROM t.ranges;
"""

# The same as the events of a PyTorch trace, in which each process's GPU is a device.
AS_KINETO = """
SELECT printf('{"ph":"X","cat":"cuda_runtime","name":"%s","pid":1,"tid":%d,"ts":%.3f,"dur":%.3f,'
  || '"args":{"correlation":%d}},', name, tid, start_ns / 1e3, duration_ns / 1e3, id) FROM calls
UNION ALL
SELECT printf('{"ph":"X","cat":"%s","name":"%s","pid":0,"tid":0,"ts":%.3f,"dur":%.3f,"args":'
  || '{"device":%d,"context":1,"stream":%d,"correlation":%d,"bytes":%d}},',
  CASE kind WHEN 'copy' THEN 'gpu_memcpy' WHEN 'memset' THEN 'gpu_memset' ELSE kind END,
  CASE WHEN kind != 'copy' THEN name WHEN direction = 'download' THEN 'Memcpy DtoH (Device -> Pinned)'
    ELSE 'Memcpy HtoD (P' || substr(src_memory, 2) || ' -> Device)' END,
  start_ns / 1e3, duration_ns / 1e3, pid / 100 - 1, stream, call_id, bytes) FROM ops
UNION ALL
SELECT printf('{"ph":"X","cat":"user_annotation","name":"%s","pid":1,"tid":%d,"ts":%.3f,"dur":%.3f},',
  name, tid, start_ns / 1e3, duration_ns / 1e3) FROM ranges
"""


def count_text(count: int) -> str:
    return f"{count // 10**6}M" if count % 10**6 == 0 else f"{count / 1000:g}k"


class Inputs(dict[str, object]):
    """What a command's {names} stand for. Each file is made when it is first asked for."""

    def __init__(self, folder: Path, shape: str, ops: int) -> None:
        self.folder, self.shape, self.ops = folder, shape, ops
        self.trace = folder / "trace.sqlite"
        subprocess.run([BUILD / "tests/bin/synthesize", self.trace, "--shape", shape, "--count",
                        str(ops)], check=True, stdout=subprocess.DEVNULL)
        with closing(sqlite3.connect(self.trace)) as db:
            middle, = db.execute("SELECT start_ns FROM ops WHERE id = ?", [ops // 2 + 1]).fetchone()
        super().__init__(trace=self.trace, out=folder / "out", ops=ops, spooler=SPOOLER,
                         middle_id=ops // 2 + 1, middle=middle, soon=middle + 1000000)

    def __missing__(self, name: str) -> Path:
        makers: dict[str, Callable[[], Path]] = {
            "nsys": self.as_nsys, "kineto": self.as_kineto, "spool": self.spool}
        self[name] = path = makers[name]()
        return path

    def spool(self) -> Path:
        subprocess.run([STREAMSCOPE, "record", "-o", self.folder / "out.first", "--", SPOOLER,
                        str(self.ops), "sh", "-c", 'cp -r "$STREAMSCOPE_SPOOL" "$0"',
                        self.folder / "spool"], check=True, capture_output=True)
        return self.folder / "spool"

    def as_nsys(self) -> Path:
        with closing(sqlite3.connect(self.folder / "nsys.sqlite")) as db:
            db.execute("ATTACH ? AS t", [str(self.trace)])
            db.executescript("PRAGMA main.journal_mode = OFF; PRAGMA synchronous = OFF;" + AS_NSYS)
        return self.folder / "nsys.sqlite"

    def as_kineto(self) -> Path:
        with closing(sqlite3.connect(self.trace)) as db, open(self.folder / "kineto.json", "w") as out:
            out.write('{"schemaVersion":1,"traceEvents":[\n')
            out.writelines(event + "\n" for event, in db.execute(AS_KINETO))
            out.write('{"ph":"i","name":"Record Window End","pid":1,"tid":1,"ts":0}]}\n')
        return self.folder / "kineto.json"


def run_case(case: Case, inputs: Inputs, timeout_s: int) -> Result:
    words = [word.format_map(inputs) for word in [*case.command.split(), case.sql] if word]
    cost, run = measure(["timeout", str(timeout_s), STREAMSCOPE, *words])
    for scratch in inputs.folder.glob("out.*"):
        scratch.unlink()
    failure = [f"status {run.returncode}: {run.stderr.strip()[:200]}"] if run.returncode else []
    return Result(inputs.shape, inputs.ops, case.name, *cost, failure)


def judge(result: Result, case: Case, smaller: Result | None, clock: str) -> None:
    if getattr(result, clock) > case.limit_s and result.ops <= 10**7:
        result.missed.append(f"over {case.limit_s} s")
    if result.peak_mb > case.limit_mb and result.ops <= 10**7:
        result.missed.append(f"over {case.limit_mb} MB")
    if smaller:
        growth = getattr(result, clock) / max(getattr(smaller, clock), MEASURABLE_S)
        if growth > 1.2 * result.ops / smaller.ops:
            result.missed.append(f"{growth:.0f} times the time of {count_text(smaller.ops)}")


def run_shape(shape: str, cases: list[Case], options: argparse.Namespace) -> Iterator[Result]:
    last: dict[str, Result] = {}
    for ops in sorted(map(int, options.sizes.split(","))):
        with tempfile.TemporaryDirectory(prefix="streamscope-scale-", dir=options.folder) as folder:
            inputs = Inputs(Path(folder), shape, ops)
            print(f"# {shape}, {ops:,} operations: {inputs.trace.stat().st_size / ops:.0f} bytes each")
            for case in (case for case in cases if shape in case.shapes.split(",")):
                runs = [run_case(case, inputs, options.timeout) for _ in range(options.repeat)]
                result = sorted(runs, key=lambda run: getattr(run, options.clock))[len(runs) // 2]
                judge(result, case, last.get(case.name), options.clock)
                last[case.name] = result
                yield result


def show(result: Result) -> None:
    print(f"{result.shape:10} {count_text(result.ops):>5} {result.case:16} {result.wall_s:8.3f} s "
          f"{result.cpu_s:7.2f} s cpu {result.peak_mb:6.0f} MB  {'; '.join(result.missed)}".rstrip(),
          flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default=SIZES, help="numbers of operations (%(default)s)")
    parser.add_argument("--shapes", default=SHAPES, help="%(default)s")
    parser.add_argument("--cases", default="*", help="names or patterns, such as 'report-*,analyse'")
    parser.add_argument("--repeat", type=int, default=1, help="take the median of this many runs")
    parser.add_argument("--cpu", dest="clock", action="store_const", const="cpu_s", default="wall_s",
                        help="judge by CPU time, on a busy machine")
    parser.add_argument("--timeout", type=int, default=600, help="seconds for one command")
    parser.add_argument("--folder", help="for scratch files; 10 million operations need 10 GB")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    cases = [case for case in CASES
             if any(fnmatch.fnmatch(case.name, pattern) for pattern in options.cases.split(","))
             and (BUILD / case.needs).exists()]
    if not cases or not shutil.which("time"):
        parser.error("needs GNU time, and cases from: " + " ".join(case.name for case in CASES))

    results = []
    for shape in options.shapes.split(","):
        for result in run_shape(shape, cases, options):
            show(result)
            results.append(result)
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    missed = [result for result in results if result.missed]
    print(f"# {len(missed)} of {len(results)} runs missed a target")
    for result in missed:
        show(result)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

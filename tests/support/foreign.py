"""Builds small synthetic files in other tools' formats."""
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

Event = dict[str, Any]
NONE = 4294967295


class Nsys:
    """An Nsight Systems export. As in real ones, a table exists once it has a row."""

    def __init__(self, pid: int = 100) -> None:
        self.pid = pid
        self.tables: dict[str, list[Event]] = {"StringIds": []}
        self.correlation = 0
        self.string("")

    def add(self, table: str, **row: Any) -> None:
        self.tables.setdefault(table, []).append(row)

    def string(self, text: str) -> int:
        self.add("StringIds", id=len(self.tables["StringIds"]), value=text)
        return len(self.tables["StringIds"]) - 1

    def global_id(self, tid: int = 0) -> int:
        return 1 << 48 | self.pid << 24 | tid

    def call(self, name: str, start: int, end: int, tid: int = 1, **row: Any) -> None:
        self.correlation += 1
        self.add("CUPTI_ACTIVITY_KIND_RUNTIME", **{
            "start": start, "end": end, "eventClass": int(not name.startswith("cuda")),
            "globalTid": self.global_id(tid), "correlationId": self.correlation,
            "nameId": self.string(name), "returnValue": 0, "callchainId": None, **row})

    def activity(self, kind: str, stream: int, **row: Any) -> None:
        """A row that belongs to the last call."""
        self.add("CUPTI_ACTIVITY_KIND_" + kind, **{
            "deviceId": 0, "contextId": 1, "streamId": stream, "correlationId": self.correlation,
            "globalPid": self.global_id(), **row})

    def kernel(self, name: str, start: int, end: int, stream: int = 7, **row: Any) -> None:
        self.activity("KERNEL", stream, start=start, end=end, demangledName=self.string(name), **row)

    def launch(self, name: str, at: int, start: int, end: int, stream: int = 7, **row: Any) -> None:
        self.call("cudaLaunchKernel_v7000", at, at + 10, **row)
        self.kernel(name, start, end, stream)

    def nvtx(self, text: str, start: int, end: int | None, tid: int = 1, kind: int = 59) -> None:
        self.add("NVTX_EVENTS", start=start, end=end, eventType=kind, text=text,
                 globalTid=self.global_id(tid))

    def stream(self, stream: int, flag: int, priority: int = 0) -> None:
        self.add("TARGET_INFO_CUDA_STREAM", streamId=stream, processId=self.pid, contextId=1,
                 priority=priority, flag=flag)

    def save(self, path: Path) -> Path:
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.executescript("PRAGMA page_size = 512; PRAGMA synchronous = OFF; BEGIN")
            for table, rows in self.tables.items():
                columns = sorted({column for row in rows for column in row})
                db.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
                db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                               [[row.get(column) for column in columns] for row in rows])
        return path


def nsys_pipeline() -> Nsys:
    """Three steps of a pageable upload, a kernel, an event wait and a sync, with every table."""
    file = Nsys()
    for stream, flag in (7, 3), (13, 1), (14, 2):
        file.stream(stream, flag)
    file.add("TARGET_INFO_GPU", id=0, cuDevice=0, name="Test GPU", smCount=4, asyncEngines=2)
    file.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=1_700_000_000_000_000_000)
    file.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE",
             value='CUDA_DEVICE_MAX_CONNECTIONS="4"')
    for depth, (symbol, module) in enumerate([("cudaMemcpyAsync", "libcudart.so.12"),
                                              ("load(int)", "app"), ("main", "app")]):
        file.add("CUDA_CALLCHAINS", id=1, stackDepth=depth, symbol=file.string(symbol),
                 module=file.string("/opt/" + module))
    for step in range(3):
        at = 1_000_000 + step * 10_000_000
        file.nvtx(f"step {step}", at, at + 9_000_000)
        file.call("cudaMemcpyAsync_v3020", at + 100, at + 3_000_000, callchainId=1)
        file.activity("MEMCPY", 13, start=at + 5000, end=at + 3_000_000, bytes=1 << 24, copyKind=1,
                      srcKind=0, dstKind=2)
        file.launch("void scale<float>(float*)", at + 3_000_100, at + 3_005_000, at + 6_000_000, 13)
        file.call("cudaEventRecord_v3020", at + 3_001_000, at + 3_001_100)
        file.activity("CUDA_EVENT", 13, eventId=1)
        file.call("cudaStreamWaitEvent_v3020", at + 3_002_000, at + 3_002_100)
        file.activity("SYNCHRONIZATION", 14, start=at + 3_002_010, end=at + 3_002_090, eventId=1)
        file.call("cudaMemsetAsync_v3020", at + 3_003_000, at + 3_003_100)
        file.activity("MEMSET", 14, start=at + 6_001_000, end=at + 6_002_000, bytes=64, memKind=2)
        file.call("cudaDeviceSynchronize_v3020", at + 3_004_000, at + 6_005_000)
    return file


def span(category: str, name: str, ts: float, dur: float, tid: Any = 50, **arguments: Any) -> Event:
    """An event of a PyTorch trace, in microseconds."""
    return {"ph": "X", "cat": category, "name": name, "pid": 50, "tid": tid, "ts": ts, "dur": dur,
            "args": arguments}


def gpu_span(category: str, name: str, ts: float, dur: float, correlation: int, stream: int = 7,
             **arguments: Any) -> Event:
    return {**span(category, name, ts, dur, stream, device=0, context=1, stream=stream,
                   correlation=correlation, **arguments), "pid": 0}


def kineto_steps(count: int = 2) -> dict[str, Any]:
    """Training steps, each a blocking upload from Python and a kernel from another thread."""
    events = [{"ph": "M", "name": "process_name", "pid": 50, "tid": 0, "args": {"name": "python3"}}]
    for step in range(count):
        at, first = 1000 + step * 1000, 10 * step + 1
        events += [
            span("user_annotation", f"ProfilerStep#{step}", at, 900),
            span("python_function", "train.py(12): step", at + 1, 500),
            span("python_function", "torch/nn/module.py(99): to", at + 2, 400),
            span("cpu_op", "aten::to", at + 3, 300),
            span("cpu_op", "aten::copy_", at + 4, 290),
            span("cuda_runtime", "cudaMemcpyAsync", at + 5, 200.25, correlation=first),
            gpu_span("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", at + 10, 200, first,
                     bytes=1 << 20),
            span("cuda_runtime", "cudaStreamSynchronize", at + 206, 8, correlation=first + 1),
            span("cpu_op", "aten::matmul", at + 600, 50, 51),
            span("cpu_op", "aten::mm", at + 601, 40, 51),
            span("cuda_runtime", "cudaLaunchKernel", at + 610, 5, 51, correlation=first + 2),
            {"ph": "s", "cat": "ac2g", "name": "ac2g", "id": first + 2, "ts": at + 610},
            gpu_span("kernel", "gemm<\u00e9>", at + 620.001, 100.002, first + 2, grid=[8, 2, 1],
                     block=[128, 1, 1]),
            gpu_span("gpu_user_annotation", "not work", at + 620, 100, 0)]
    return {"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "Test GPU", "numSms": 4}],
            "traceEvents": events, "baseTimeNanoseconds": 1_700_000_000_000_000_001}

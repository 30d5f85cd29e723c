"""Records real programs, and compares each trace with what the program is known to do."""
import os
import re
import shutil
import socket

from harness import ROOT, STREAMSCOPE
from trials import OPS_WITH_SITES, PROGRAMS, Skip, loadable, main, native, python, tags, trial


def check_whole(t):
    t.equal("cut short, lost", t.rows("SELECT cut_short, lost_records FROM trace"), [(0, 0)])
    t.equal("ops without a call",
            t.rows("SELECT name, count(*) FROM ops WHERE ifnull(call_id, 0) = 0 GROUP BY 1"), [])
    t.remarks.append(" ".join(f"{kind} {count}" for kind, count in t.ops().items()))


def check_correct(t):
    check_whole(t)
    t.equal("false findings",
            t.rows("SELECT rule, confidence, line FROM findings"
                   " WHERE class = 'hazard' OR rule = 'default-stream-barrier'"), [])


def record_script(t, name, *arguments, framework="torch", counted=False):
    """Records a correct program. If `counted`, torch.profiler counts a second run of it."""
    t.source = PROGRAMS / name
    interpreter = python(framework)
    reference = counted and t.start(python("torch"), PROGRAMS / "count_operations.py", t.source)
    process = t.record(interpreter, t.source, *arguments)
    check_correct(t)
    if reference:
        check_counts(t, reference)
    return process


def record_native(t, source, *command):
    t.source = PROGRAMS / source
    t.record(*command)
    check_correct(t)


def check_counts(t, reference):
    counts = {kind: reference.figure(kind) for kind in ("kernel", "copy", "memset")}
    t.equal("ops against torch.profiler", t.ops(), {k: n for k, n in counts.items() if n})
    reference.wait()


def check_all_sites_in_source(t):
    t.equal("ops from elsewhere", t.rows(
        f"SELECT site.file, site.line, count(*) FROM {OPS_WITH_SITES}"
        " WHERE ifnull(site.file, '') NOT GLOB ? GROUP BY 1, 2", f"*{t.source.name}"), [])


def kernels_in_range(t, name):
    return t.value("SELECT count(*) FROM range_ops JOIN ops ON ops.id = op_id"
                   " WHERE range_name GLOB ? AND kind = 'kernel'", "*" + name)


def turns(t):
    """The runs of consecutive kernels at [launch] that one process made, by their lengths."""
    lengths, last = [], None
    for pid, in t.rows(f"SELECT ops.pid FROM {OPS_WITH_SITES}"
                       f" WHERE {t.at('launch')} ORDER BY ops.start_ns"):
        if pid != last:
            lengths.append(0)
        lengths[-1] += 1
        last = pid
    return lengths


# Frameworks. The slowest come first, so that the others run beside them.

@trial("torch-compile")
def torch_compile(t):
    record_script(t, "torch_compile.py")
    for tag in ("forward", "backward"):
        t.equal(f"Triton kernels at [{tag}]",
                t.kernels(t.at(tag) + " AND ops.name GLOB 'triton*'"), 10)


@trial("torch-train")
def torch_train(t):
    record_script(t, "torch_train.py", counted=True)
    check_all_sites_in_source(t)
    t.ops_at("upload", copy=20)
    t.ops_at("read-back", copy=20)
    t.equal("pinned uploads", t.ops(t.at("upload") + " AND src_memory = 'pinned'"), {"copy": 20})
    t.within("kernels at [backward]", t.kernels(t.at("backward")), 5 * 20)
    t.within("kernels at [update]", t.kernels(t.at("update")), 20)
    t.equal("NVTX steps", t.value("SELECT count(*) FROM ranges WHERE name = 'step'"), 20)
    t.equal("kernels in NVTX forward", kernels_in_range(t, "forward"), t.kernels(t.at("forward")))
    t.equal("framework", t.rows("SELECT DISTINCT framework FROM processes"), [("PyTorch",)])


@trial("torch-ranks")
def torch_ranks(t):
    t.source = PROGRAMS / "torch_ranks.py"
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    t.record(python("torch"), "-m", "torch.distributed.run", "--nproc-per-node=2",
             "--master-addr=127.0.0.1", f"--master-port={port}", t.source)
    check_correct(t)
    t.equal("turns on one clock", turns(t), [50] * 4)


@trial("torch-streams")
def torch_streams(t):
    record_script(t, "torch_streams.py", counted=True)
    t.ops_at("upload", copy=20)
    t.ops_at("work", kernel=200)
    t.ops_at("download", copy=20)
    t.equal("streams", t.value("SELECT count(DISTINCT stream) FROM ops"), 3)


@trial("torch-graphs")
def torch_graphs(t):
    record_script(t, "torch_graphs.py", counted=True)
    per_replay = t.rows(f"SELECT count(*) FROM {OPS_WITH_SITES} WHERE {t.at('replay')}"
                        " AND site.name = 'cudaGraphLaunch' GROUP BY call_id")
    t.equal("replays, and their sizes", (len(per_replay), len(set(per_replay))), (10, 1))
    t.within("graph edges", t.value("SELECT count(*) FROM graph_edges"), 10)


@trial("torch-profiler")
def torch_profiler(t):
    t.source = PROGRAMS / "torch_profiler.py"
    t.record(python("torch"), t.source)
    t.equal("kernels at [launch]", t.kernels(t.at("launch")), 300)
    t.says("the notes", t.notes(), "profil")


@trial("torch-workers")
def torch_workers(t):
    t.source = PROGRAMS / "torch_workers.py"
    t.record(python("torch"), t.source)
    t.equal("processes", t.value("SELECT count(DISTINCT pid) FROM ops"), 2)
    t.ops_at("early", kernel=200)
    t.equal("calls of the last second", t.value(
        f"SELECT count(*) FROM calls AS site WHERE {t.at('last-second')}"
        " AND name GLOB '*Launch*'"), 200)
    kept = t.kernels(t.at("last-second"))
    t.remarks.append(f"{kept} of the last second's 200 kernels")
    if kept < 200:
        t.equal("loss owned up to", t.value("SELECT cut_short OR lost_records FROM trace"), 1)


@trial("torch-launch-bound")
def torch_launch_bound(t):
    record_script(t, "torch_launch_bound.py", 30)
    check_all_sites_in_source(t)
    t.equal("launch-bound findings",
            t.value("SELECT count(*) > 0 FROM findings WHERE rule = 'launch-bound'"), 1)


@trial("torch-pageable-fixed")
def torch_pageable_fixed(t):
    record_script(t, "torch_pageable.py", "fixed")
    t.equal("findings in the loop", t.rows(
        "SELECT rule, line FROM findings WHERE rule IN ('pageable-copy', 'blocking-copy')"), [])


@trial("torch-pageable", alone=True)
def torch_pageable(t):
    record_script(t, "torch_pageable.py", "slow")
    t.ops_at("upload", copy=100)
    t.ops_at("read-back", copy=100)
    t.equal("findings at [upload]",
            t.rows(f"SELECT rule FROM findings AS site WHERE {t.at('upload')}"),
            [("pageable-copy",)])
    t.says("the report", t.run(STREAMSCOPE, "report", t.trace).output, "pin_memory")

    bare = t.run(python("torch"), t.source, "slow", "fixed")
    measured_ms = (bare.figure("slow_ns") - bare.figure("fixed_ns")) / 1e6
    predicted_ms = t.value("SELECT total(saving_ns) / 1e6 FROM findings AS site"
                           f" WHERE {t.at('upload')} OR {t.at('read-back')}")
    t.remarks.append(f"predicted {predicted_ms:.0f} ms, measured {measured_ms:.0f} ms")
    t.within("predicted / measured", round(predicted_ms / measured_ms, 3), 0.85, 1.15)


@trial("jax")
def jax(t):
    record_script(t, "jax_steps.py", framework="jax")
    t.equal("fused kernels", t.kernels("ops.name GLOB '*fusion*'"), 25)
    t.equal("those at [step]", t.kernels(t.at("step") + " AND ops.name GLOB '*fusion*'"), 25)
    t.equal("whole copies", t.ops("ops.bytes = 4 * 65536"), {"copy": 2})


@trial("cupy")
def cupy(t):
    record_script(t, "cupy_streams.py", framework="cupy", counted=True)
    t.ops_at("upload", copy=2)
    t.ops_at("raw", kernel=20)
    t.ops_at("ufunc", kernel=20)
    t.ops_at("download", copy=2)


# Native programs

def check_library_counts(t, name):
    check_counts(t, t.start(python("torch"), PROGRAMS / "count_operations.py", loadable(name)))


@trial("cublas")
def cublas(t):
    record_native(t, "blas.c", native("blas"))
    check_all_sites_in_source(t)
    t.ops_at("upload", copy=1)
    t.within("kernels at [product]", t.kernels(t.at("product")), 5)
    check_library_counts(t, "blas")


@trial("thrust", False)
@trial("late", True)
def thrust(t, late):
    command = [native("late"), loadable("thrust")] if late else [native("thrust")]
    record_native(t, ROOT / "kernels/libraries/thrust.cu", *command)
    check_all_sites_in_source(t)
    t.ops_at("transform", kernel=5)
    t.equal("copies at [reduce]", t.ops(t.at("reduce")).get("copy"), 1)
    check_library_counts(t, "thrust")


@trial("driver")
def driver(t):
    record_native(t, "driver.c", native("driver"))
    t.equal("ops", t.ops(), {"kernel": 40, "copy": 1, "memset": 1})
    t.ops_at("memset", memset=1)
    t.ops_at("download", copy=1)
    for tag in ("launch", "packed", "extended", "cooperative"):
        t.ops_at(tag, kernel=10)
    t.equal("calls", t.rows(f"SELECT DISTINCT name FROM calls AS site WHERE {t.at('download')}"),
            [("cuMemcpyDtoHAsync",)])


@trial("fortran")
def fortran(t):
    record_native(t, "fortran.f90", native("fortran"))
    t.ops_at("upload", copy=1)
    t.ops_at("launch", kernel=10)
    t.ops_at("download", copy=1)


@trial("forms", "forms", "legacy")
@trial("forms-per-thread", "forms-per-thread", "per-thread")
def forms(t, program, default_stream):
    t.source = PROGRAMS / "forms.c"
    process = t.record(native(program))
    check_whole(t)
    text = t.source.read_text().splitlines()
    for tag, line in tags(t.source):
        api = re.search(r"cuda\w+(?=\()", text[line - 1])
        if tag == "failed" or ("Batch" in api[0] and process.figure("runtime") < 13000):
            continue
        found = t.rows("SELECT site.name, ops.kind, sum(ops.bytes), src_memory, dst_memory"
                       f" FROM {OPS_WITH_SITES} WHERE {t.at_line(line)} GROUP BY 1, 2, 4, 5")
        t.equal(f"line {line}", [" ".join(str(v) for v in row if v is not None) for row in found],
                [f"{api[0]} {tag}"])
    t.equal("hazards", t.rows("SELECT rule, line FROM findings WHERE class = 'hazard' ORDER BY 2"),
            [("failed-call", line) for tag, line in tags(t.source) if tag == "failed"])
    t.equal("the default stream",
            t.rows("SELECT DISTINCT streams.kind FROM ops JOIN streams USING (pid, device, stream)"
                   " JOIN calls ON calls.id = call_id WHERE calls.name = 'cudaMemcpy'"),
            [(default_stream,)])


@trial("graph")
def graph(t):
    record_native(t, "graph.c", native("graph"))
    t.ops_at("launch", kernel=20, copy=5, callback=5)
    t.equal("all ops", t.ops(), {"kernel": 20, "copy": 5, "callback": 5})
    t.equal("edges", t.value("SELECT count(*) FROM graph_edges"), 6)
    t.equal("each launch's last op",
            t.rows("SELECT kind FROM (SELECT kind, max(end_ns) FROM ops GROUP BY call_id)"),
            [("callback",)] * 5)


@trial("nvtx")
def nvtx(t):
    record_native(t, "annotated.c", native("annotated"))
    t.equal("ops", t.ops(), {"kernel": 63})
    t.equal("stream names", t.rows("SELECT name FROM streams WHERE name NOT NULL"), [("données",)])
    t.equal("marks", t.rows("SELECT name FROM ranges WHERE kind = 'mark' ORDER BY start_ns"),
            [("before CUDA",), ("last phase",)])
    for name, kernels in (("outer", 4 + 8), ("inner", 8), ("started", 16)):
        t.equal(f"kernels in {name}", kernels_in_range(t, name), kernels)


@trial("family")
def family(t):
    record_native(t, "family.c", native("family"))
    t.equal("turns on one clock", turns(t), [200, 100, 100])


@trial("mpirun")
def mpirun(t):
    if not shutil.which("mpirun"):
        raise Skip("no mpirun")
    as_root = ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"] * (os.getuid() == 0)
    record_native(t, "steady.c", "env", *as_root, "mpirun", "-n", 2, native("steady"), 100, 0)
    t.equal("kernels of each rank",
            t.rows("SELECT count(*) FROM ops WHERE kind = 'kernel' GROUP BY pid"), [(100,)] * 2)


# Part of a run

@trial("window-profiler", "profiler", 2)
@trial("window-nvtx", "nvtx:outer", 4 + 8)
@trial("window-nvtx-domain", "nvtx:inner", 8)
def window(t, trigger, kernels):
    t.record(native("annotated"), options=["--start-on", trigger])
    check_correct(t)
    t.equal("ops", t.ops(), {"kernel": kernels})


@trial("window-never")
def window_never(t):
    process = t.record(native("annotated"), options=["--start-on", "nvtx:absent"])
    t.says("record", process.output, "absent")
    if t.trace.exists():
        t.equal("ops", t.ops(), {})


@trial("window-timed", alone=True)
def window_timed(t):
    process = t.record(native("steady"), 4000, 1000, options=["--delay", "2s", "--duration", "1s"])
    process.figure("growth_kib")  # the program ran on to its end
    check_correct(t)
    t.within("span", t.value("SELECT max(end_ns) - min(start_ns) FROM ops"), 0.7e9, 1.3e9)


@trial("max-size", alone=True)
def max_size(t):
    process = t.record(native("steady"), 400_000, 0, options=["--max-size", 2_000_000])
    process.figure("growth_kib")
    t.within("kernels", t.kernels(), 1000, 399_999)
    t.within("bytes", t.trace.stat().st_size, 0, 2 * 2_000_000)
    t.says("the notes", t.notes(), "size")


if __name__ == "__main__":
    main()

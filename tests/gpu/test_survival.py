"""Programs and recordings that end badly, and a long run: what does the trace keep?

STREAMSCOPE_LAUNCHES sets the length of the long run.
"""
import os
import signal

from harness import STREAMSCOPE
from trials import main, native, trial

BURST = 1000  # program-ending makes two, over a second apart, before it ends


def launch_calls(t):
    return t.value("SELECT count(*) FROM calls WHERE name GLOB '*Launch*'")


def check_cut_short(t, calls=2 * BURST):
    """The trace opens and owns up. It has every call, and the GPU work up to the last second."""
    t.says("the report", t.run(STREAMSCOPE, "report", t.trace).output, "cut short")
    t.equal("cut_short", t.value("SELECT cut_short FROM trace"), 1)
    t.equal("integrity", t.value("PRAGMA integrity_check"), "ok")
    t.equal("launch calls", launch_calls(t), calls)
    t.within("kernels", t.kernels(), BURST, calls)
    t.equal("hazards", t.rows("SELECT rule FROM findings"
                              " WHERE class = 'hazard' AND rule != 'failed-call'"), [])
    t.remarks.append(f"{t.kernels()} of {calls} kernels")


def start_waiting(t):
    """The recording, and the id of its program, which has come to a stop."""
    recording = t.start_recording(native("ending"), "wait")
    return recording, recording.figure("pid")


@trial("segfault", "segfault", 128 + signal.SIGSEGV, 2 * BURST)
@trial("abort", "abort", 128 + signal.SIGABRT, 2 * BURST)
@trial("sticky-error", "sticky", 3, 2 * BURST + 1)
def ends_itself(t, how, status, calls):
    t.equal("status", t.start_recording(native("ending"), how).wait(), status)
    check_cut_short(t, calls)


@trial("_exit")
def skips_exit_handlers(t):
    t.record(native("ending"), "_exit")
    if t.kernels() < 2 * BURST:
        check_cut_short(t)


@trial("device-reset")
def resets_the_device(t):
    t.record(native("ending"), "reset")
    t.equal("ops", t.ops(), {"kernel": 3 * BURST})
    t.equal("cut short, lost", t.rows("SELECT cut_short, lost_records FROM trace"), [(0, 0)])


@trial("ctrl-c")
def interrupted(t):
    recording, _ = start_waiting(t)
    recording.signal_group(signal.SIGINT)
    t.equal("status", recording.wait(), 128 + signal.SIGINT)
    check_cut_short(t)


@trial("term-program", "program", signal.SIGTERM)
@trial("kill-program", "program", signal.SIGKILL)
@trial("term-record", "record", signal.SIGTERM)
def signalled(t, target, number):
    recording, program = start_waiting(t)
    os.kill(program if target == "program" else recording.child.pid, number)
    t.equal("status", recording.wait(), 128 + number)
    check_cut_short(t)


def kill_and_recover(t, recording, between):
    recording.child.kill()
    recording.wait()
    between()
    t.says("the report before recover", t.run(STREAMSCOPE, "report", t.trace).output, "cut short")
    t.run(STREAMSCOPE, "recover", t.trace)


@trial("kill-both")
def both_killed(t):
    recording, program = start_waiting(t)
    kill_and_recover(t, recording, lambda: os.kill(program, signal.SIGKILL))
    check_cut_short(t)


@trial("kill-record")
def recorder_killed(t):
    recording, _ = start_waiting(t)

    def let_the_program_finish():
        recording.child.stdin.close()
        recording.figure("finished")

    kill_and_recover(t, recording, let_the_program_finish)
    t.within("launch calls", launch_calls(t), 2 * BURST, 3 * BURST)
    t.within("kernels", t.kernels(), BURST, 3 * BURST)
    t.remarks.append(f"{t.kernels()} of {3 * BURST} kernels")


@trial("unfinished-kernel")
def killed_behind_a_long_kernel(t):
    t.equal("status", t.start_recording(native("ending"), "stuck").wait(), 128 + signal.SIGKILL)
    t.equal("cut_short", t.value("SELECT cut_short FROM trace"), 1)
    t.equal("launch calls", launch_calls(t), BURST + 1)
    kept, lost = t.kernels(), t.value("SELECT lost_records FROM trace")
    t.within("kernels kept or counted as lost", kept + lost, BURST, BURST + 1)
    t.remarks.append(f"{kept} of {BURST} finished kernels, {lost} counted as lost")


@trial("long-run", alone=True)
def long_run(t):
    launches = int(os.environ.get("STREAMSCOPE_LAUNCHES", 1_000_000))
    growth_mb = t.record(native("steady"), launches, 0).figure("growth_kib") * 1024 / 1e6
    t.within("memory growth, MB", growth_mb, 0, 64)
    t.equal("kernels", t.value("SELECT count(*) FROM ops WHERE kind = 'kernel'"), launches)
    t.equal("lost", t.value("SELECT lost_records FROM trace"), 0)
    size = t.trace.stat().st_size / launches
    t.within("bytes a launch", size, 0, 70)
    t.remarks.append(f"{launches} launches, memory grew {growth_mb:.0f} MB, {size:.0f} bytes each")
    t.trace.unlink()  # too big to keep


if __name__ == "__main__":
    main()

"""Processes that multiply or end badly, and machines that lack something, on fake CUDA."""
import os
import re
import signal
import subprocess
import sys

from harness import BUILD
from recordings import SCRIPT, FakeCase, await_true, main_with_fakes

LIBRARY = BUILD / "lib/streamscope/libstreamscope-inject.so"
PYTHON = """import ctypes, multiprocessing
def clear():
    ctypes.CDLL("libcudart.so.13").cudaMemset(None, 0, ctypes.c_size_t(64))
worker = multiprocessing.get_context("fork").Process(target=clear)
worker.start()
worker.join()
"""


class Processes(FakeCase):
    def kernels_by_process(self):
        return [count for count, in self.rows("SELECT count(*) FROM kernels GROUP BY pid"
                                              " ORDER BY min(start_ns)")]

    def test_children_land_in_one_trace_in_order(self):
        self.record("push=1 in_child=1 launches=3 in_child=2 exec_rest launches=4 launches=5")
        self.assertEqual(self.kernels_by_process(), [3, 4, 5])
        self.assertEqual(self.launches(), (12, 12))
        self.assert_whole()

    def test_processes_side_by_side(self):
        self.record("", "--", "sh", "-c", '"$1" launches=3000 & "$1" launches=2000; wait')
        self.assertCountEqual(self.kernels_by_process(), [3000, 2000])
        self.assert_whole()

    def test_a_child_forked_after_cuda_started_leaves_its_parent_alone(self):
        self.record("launches=3 in_child=3 push=1 pop exit_at_once in_child=2 exec_rest launches=4"
                    " launches=5")
        self.assertEqual(self.kernels_by_process(), [8, 4])
        self.assertEqual(self.value("SELECT count(*) FROM ranges WHERE name = 'range 1'"), 1)
        self.assert_whole()

    def test_exec_keeps_the_work_before_it(self):
        self.record("launches=3 exec_rest launches=4")
        self.assertEqual(self.launches(), (7, 7))
        self.assert_whole()

    def test_exits_that_run_no_handlers_lose_nothing(self):
        for step in "exit_at_once", "exit_at_once_in_c99", "exit_quickly":
            with self.subTest(step):
                self.record(f"launches=100 {step}=5", status=5)
                self.assertEqual(self.launches(), (100, 100))
                self.assert_whole()

    def test_forks_and_an_exit_while_other_threads_launch(self):
        forks = " in_child=3 push=1 pop exit_at_once" * 20
        self.record(f"launches=1 leave_threads_running=3 {forks} exit_at_once")
        self.assertEqual(self.value("SELECT count(DISTINCT pid) FROM ranges WHERE kind = 'nvtx'"),
                         20)
        self.assertEqual(self.rows("SELECT cut_short FROM trace"), [(0,)])

    def test_a_pool_of_threads_that_outlives_main_loses_nothing(self):
        self.record("launches=1 leave_threads_idle=300 sync_device")
        self.assertEqual(self.launches(), (301, 301))
        self.assertEqual(self.value("SELECT count(DISTINCT tid) FROM calls"), 301)
        self.assert_whole()

    def test_a_python_worker_has_its_lines_and_loses_nothing(self):
        if b"__asan_init" in SCRIPT.read_bytes():
            self.skipTest("Python cannot load sanitized libraries")
        (self.folder / "train.py").write_text(PYTHON)
        self.record(str(self.folder / "train.py"), script=sys.executable)
        self.assertEqual(self.rows("SELECT file, line, function, bytes FROM ops"
                                   " JOIN calls ON calls.id = call_id"),
                         [(str(self.folder / "train.py"), 3, "clear", 64)])
        self.assert_whole()

    def test_a_program_that_closes_every_file(self):
        self.record("launches=1 close_files launches=20000", "-q")
        self.assertEqual(self.launches(), (20001, 20001))


class Deaths(FakeCase):
    def start_waiting(self, steps):
        """The recording and its program's id, once 100 launches are in the spool."""
        recording = self.start_script(f"launches=100 await_flush print_pid {steps}")
        return recording, int(recording.stdout.readline())

    def test_a_fatal_signal_keeps_every_call_and_the_flushed_work(self):
        for number in signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM:
            self.record(f"launches=100 await_flush launches=50 poll=1 die={number:d}",
                        status=-number)
            calls, kernels = self.launches()
            self.assertEqual(calls, 151)
            self.assertGreaterEqual(kernels, 100)
            self.assertEqual(self.value("SELECT lost_records FROM trace"), calls - kernels)
            self.assertEqual(self.value("SELECT sum(count) FROM calls WHERE kind = 'stream-query'"),
                             int(self.output))
            self.assert_cut_short(f"signal {number:d}")
            self.assertIn("cut short", self.errors)

    def test_ctrl_c_inside_a_call_keeps_that_call(self):
        recording, program = self.start_waiting("endless_kernel sync_device")
        await_true(lambda: self.value("SELECT count(*) FROM calls WHERE kind = 'launch'") == 101)
        os.killpg(recording.pid, signal.SIGINT)
        self.finish(recording, -signal.SIGINT)
        self.assertEqual(self.launches(), (101, 100))
        self.assertEqual(self.rows("SELECT name, pid FROM calls ORDER BY start_ns DESC LIMIT 1"),
                         [("cudaDeviceSynchronize", program)])
        self.assert_cut_short("signal 2")

    def test_a_killed_child_is_named_though_the_program_succeeds(self):
        self.record("", "--", "sh", "-c", '"$1" launches=1 print_pid die=9; true')
        self.assert_cut_short(f"Process {int(self.output)} was killed")

    def test_a_kernels_fault_cuts_the_trace_short(self):
        self.record("launches=10 kernel_faults")
        self.assertEqual(self.launches(), (10, 10))
        self.assert_cut_short("CUDA_ERROR_ILLEGAL_ADDRESS")

    def test_an_exit_does_not_wait_for_a_kernel_and_counts_it(self):
        self.record("launches=10 endless_kernel")
        self.assertEqual(self.launches(), (11, 10))
        self.assertEqual(self.value("SELECT lost_records FROM trace"), 1)

    def test_the_program_outlives_record(self):
        recording, _ = self.start_waiting("await_input launches=20000 print_cupti")
        recording.kill()
        self.finish(recording, -signal.SIGKILL)
        self.assertEqual(self.output, "CUPTI 13\n")
        self.command("recover", self.trace)
        self.assertEqual(self.launches(), (20100, 20100))
        self.assert_whole()

    def test_both_are_killed(self):
        recording, _ = self.start_waiting("await_input")
        os.killpg(recording.pid, signal.SIGKILL)
        self.finish(recording, -signal.SIGKILL)
        self.command("report", self.trace)
        self.assertIn("cut short", self.output + self.errors)
        self.command("recover", self.trace)
        self.assertEqual(self.launches(), (100, 100))
        self.assertEqual(self.rows("SELECT DISTINCT function FROM calls"), [("launches",)])
        self.assert_cut_short("was killed")


class Shortages(FakeCase):
    def assert_spool_stopped(self, cause):
        calls, _ = self.launches()
        self.assertTrue(0 < calls < 50000, calls)
        self.assertEqual(self.output, "CUPTI 13\n")
        self.assert_cut_short(cause)
        self.assertEqual(self.hazards(), [])

    def test_the_spool_reaches_the_limit_on_file_size(self):
        self.record("limit_files=1500000 launches=50000 hand_over=1 host_functions print_cupti")
        self.assert_spool_stopped("File too large")

    def test_the_spools_disk_fills(self):
        self.record("launches=50000 hand_over=1 host_functions print_cupti",
                    before=self.on_small_disk(self.spools, "2m"))
        self.assert_spool_stopped("No space left")

    def test_no_room_for_any_spool(self):
        self.record("limit_files=1000 push=1 launches=10 host_functions pop")
        self.assertIn("could not make its spool file", self.errors)
        self.assertEqual(self.files(), [])

    def test_the_traces_disk_fills(self):
        small = self.folder / "small"
        small.mkdir()
        self.command("record", "-o", small / "trace.sqlite", "--", SCRIPT, "launches=50000",
                     "await_close", "launches=1", "print_cupti", status=2,
                     before=self.on_small_disk(small, "1m"))
        self.assertEqual(self.output, "CUPTI 13\n")
        spool = re.search(r"streamscope recover (\S+) -o", self.errors)[1]
        self.command("recover", spool, "-o", self.trace)
        calls, kernels = self.launches()
        self.assertGreater(calls, 5000)
        self.assertEqual(kernels, calls)

    def test_dropped_records_are_counted_once_and_shown(self):
        self.record("drop=30 launches=100")
        self.assertEqual(self.launches(), (100, 70))
        self.assertEqual(self.value("SELECT lost_records FROM trace"), 30)
        self.assertRegex(self.errors, r"\b30 ")

    def test_cupti_gives_up(self):
        self.record("launches=10 await_flush cupti_fails launches=10")
        self.assertEqual(self.launches(), (10, 10))
        self.assert_cut_short("stopped tracing")

    def test_another_tool_holds_cupti(self):
        self.record("other_tool push=1 launches=10 host_functions names pop exit_at_once=4",
                    status=4)
        self.assertIn("Another profiler", self.errors)
        self.assertEqual(self.files(), [])

    def test_no_cupti(self):
        for library in self.folder / "absent.so", "libm.so.6":
            self.environment["STREAMSCOPE_CUPTI"] = str(library)
            self.record("launches=10 host_functions")
            self.assertRegex(self.errors, "No CUPTI library.*Install")
            self.assertEqual(self.files(), [])

    def test_a_program_that_uses_no_cuda(self):
        self.record("push=1 pop")
        self.assertRegex(self.errors, "used no CUDA; check")

    def test_cupti_is_the_programs_own_or_else_the_newest_that_the_driver_takes(self):
        del self.environment["STREAMSCOPE_CUPTI"]
        for steps, major in ("", 13), ("driver_version=12080", 12), ("load_cupti_12", 12):
            self.record(f"{steps} launches=1 print_cupti")
            self.assertEqual(self.output, f"CUPTI {major}\n", steps)


class Library(FakeCase):
    def test_it_exports_only_its_entry_points(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
        self.assertCountEqual(symbols.split(), ["InitializeInjection", "InitializeInjectionNvtx2"])

    def test_it_links_libc_alone(self):
        needed = re.findall(r"NEEDED\s+(\S+)",
                            subprocess.check_output(["objdump", "-p", LIBRARY], text=True))
        self.assertIn("libc.so.6", needed)
        for name in needed:
            self.assertRegex(name, r"^(ld-linux|lib(c|dl|pthread|asan|ubsan)\.so)")

    def test_it_is_harmless_without_a_recording(self):
        self.environment.update(CUDA_INJECTION64_PATH=LIBRARY, NVTX_INJECTION64_PATH=LIBRARY)
        for spool in {}, {"STREAMSCOPE_SPOOL": self.folder / "gone"}:
            output = subprocess.check_output(
                [SCRIPT, "push", "launches=1", "names", "host_functions", "pop", "print_cupti"],
                env={**self.environment, **spool}, stderr=subprocess.STDOUT, text=True)
            self.assertEqual(output, "CUPTI 0\n")


if __name__ == "__main__":
    main_with_fakes()

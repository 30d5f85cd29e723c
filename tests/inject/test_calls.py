"""What the injected library makes of each CUDA call, on the fake CUDA stack."""
import struct
from pathlib import Path

from harness import ROOT
from recordings import FAKES, PROGRAMS, FakeCase, main_with_fakes

OPS = "ops o JOIN calls c ON c.id = o.call_id"


def source_line(file, line):
    return (ROOT / "tests" / file.split("tests/")[-1]).read_text().splitlines()[line - 1]


class Calls(FakeCase):
    def footprints(self, name):
        """Kind, memory, offset in its allocation, width, height, depth, and both pitches."""
        return self.rows("SELECT a.kind, memory, address % 4096 * (memory = 'device'), width_bytes,"
                         " height, depth, pitch_bytes, slice_pitch_bytes"
                         " FROM accesses a JOIN calls c ON c.id = call_id WHERE name = ?", name)

    def test_launches_with_either_cupti(self):
        for major in 12, 13:
            self.environment["STREAMSCOPE_CUPTI"] = str(FAKES / f"libcupti.so.{major}")
            self.record("launches=5000 runtime_copies print_cupti")
            self.assertEqual(self.output, f"CUPTI {major}\n")
            self.assertEqual(self.launches(), (5000, 5000))
            self.assertEqual(self.rows("SELECT DISTINCT name, stream, duration_ns, grid_x, block_x,"
                                       " registers FROM kernels"),
                             [("plain()", 7, 1000, 1, 32, 16)])
            self.assertEqual(self.value("SELECT sum(bytes) FROM copies"), 1000)
            self.assertEqual(self.rows("SELECT name FROM devices"), [("Fake GPU 0",)])
            self.assert_whole()

    def test_a_runtime_call_is_one_row_under_its_own_name(self):
        self.record("launches=2")
        self.assertEqual(self.rows("SELECT name, result, tid = pid FROM calls"),
                         [("cudaLaunchKernel", 0, 1)] * 2 + [("cudaDeviceSynchronize", 0, 1)])

    def test_each_form_of_launch_has_its_stream_and_pointer(self):
        self.record("launch_forms")
        self.assertEqual(
            self.rows(f"SELECT c.name, c.stream = o.stream, a.kind, parameter FROM {OPS}"
                      " JOIN accesses a ON a.call_id = c.id ORDER BY c.id"),
            [(name, 1, "pointer", 0)
             for name in ("cuLaunchKernel", "cuLaunchKernelEx", "cuLaunchCooperativeKernel")])

    def test_pointers_are_kept_and_scalars_are_not(self):
        scalar = 0x5ec2e75ec2e7
        self.record(f"pointers={scalar}")
        self.assertEqual([row[:3] for row in self.footprints("cudaLaunchKernel")],
                         [("pointer", "device", 0), ("member", "device", 64)])
        self.assertNotIn(struct.pack(">q", scalar)[2:], self.trace.read_bytes())

    def test_every_copy_of_the_driver(self):
        self.record("copies")
        forms = {"": "pinned device", "HtoD": "pageable device", "DtoH": "device pinned",
                 "DtoD": "device device", "Peer": "device device", "HtoA": "pinned array",
                 "AtoH": "array pageable", "2D": "pinned device", "3D": "pinned device",
                 "3DPeer": "pinned device"}
        plain = {**forms, "DtoA": "device array", "AtoD": "array device", "AtoA": "array array",
                 "2DUnaligned": "pinned device"}
        found = self.rows(f"SELECT c.name, src_memory || ' ' || dst_memory, c.stream = 7, bytes,"
                          f" c.stream = o.stream FROM {OPS}")
        self.assertCountEqual(
            [row for row in found if "Batch" not in row[0]],
            [(f"cuMemcpy{form}", memory, 1, 96, 1) for form, memory in plain.items()] +
            [(f"cuMemcpy{form}Async", memory, 0, 96, 1) for form, memory in forms.items()])
        self.assertLessEqual({row[2:] for row in found if "Batch" in row[0]}, {(0, 96, 1)})

        for form, memory in forms.items():
            for name in f"cuMemcpy{form}", f"cuMemcpy{form}Async":
                read, written = self.footprints(name)
                self.assertEqual(f"{read[0]} {written[0]} {read[1]} {written[1]}",
                                 f"read write {memory}", name)
                self.assertEqual([side[3] * side[4] * side[5] for side in (read, written)],
                                 [96, 96])
        self.assertEqual(self.footprints("cuMemcpy2D"),
                         [("read", "pinned", 0, 16, 6, 1, 32, None),
                          ("write", "device", 64 + 8, 16, 6, 1, 64, None)])
        self.assertEqual(self.footprints("cuMemcpy3DPeerAsync"),
                         [("read", "pinned", 0, 16, 3, 2, 32, 3 * 32),
                          ("write", "device", 8 * 64 + 64 + 8, 16, 3, 2, 64, 8 * 64)])
        self.assert_whole()

    def test_copies_of_the_runtime(self):
        self.record("runtime_copies")
        self.assertEqual(
            self.rows(f"SELECT c.name, bytes, src_memory, dst_memory, direction FROM {OPS}"
                      " ORDER BY c.id"),
            [("cudaMemcpyAsync", 100, "pinned", "device", "upload"),
             ("cudaMemcpyAsync", 200, "device", "pageable", "download"),
             ("cudaMemcpyAsync", 300, "pageable", "pinned", "host"),
             ("cudaMemcpy2DAsync", 400, "pinned", "device", "upload")])
        self.assertEqual({row[6] for row in self.footprints("cudaMemcpyAsync")}, {None})
        self.assertEqual(self.rows("SELECT name FROM calls WHERE kind = 'other'"),
                         [("cudaMemcpyAsync",), ("cudaFree",)], "these did nothing")
        self.assert_whole()

    def test_peer_copies_migrations_faults_and_the_drivers_own_work(self):
        self.record("rare_records")
        self.assertCountEqual(
            self.rows("SELECT direction, bytes, migration, call_id IS NULL FROM copies"),
            [("peer", 96, 0, 0), ("upload", 4096, 1, 1), ("download", 4096, 1, 1)])
        self.assertCountEqual(self.rows("SELECT on_gpu, duration_ns FROM faults"),
                              [(1, 500), (0, 0)])
        self.assertEqual(self.rows("SELECT name, duration_ns FROM ranges WHERE tid = 77"),
                         [("compile PTX", 500)])

    def test_every_memset(self):
        self.record("memsets")
        self.assertEqual(
            self.rows("SELECT c.name, s.kind, o.stream = c.stream, bytes, width_bytes, height"
                      f" FROM {OPS} JOIN accesses a ON a.call_id = c.id"
                      " JOIN streams s ON s.stream = c.stream ORDER BY c.id"),
            [(f"cuMemset{form}{bits}{suffix}", kind, 1, 96, *shape)
             for form, shape in (("D", (96, 1)), ("D2D", (16, 6))) for bits in (8, 16, 32)
             for suffix, kind in (("", "legacy"), ("Async", "blocking"))] +
            [("cuMemsetD8", "per-thread", 1, 96, 96, 1)])

    def test_a_free_knows_the_memory_that_it_frees(self):
        self.record("allocations")
        self.assertEqual(self.rows("SELECT name, memory, bytes FROM allocations"), [
            ("cuMemAllocPitch", "device", 4096), ("cuMemFree", "device", None),
            ("cuMemAllocManaged", "managed", 4096), ("cuMemFree", "managed", None),
            ("cuMemAllocAsync", "device", 4096), ("cuMemFreeAsync", "device", None),
            ("cuMemHostAlloc", "pinned", 4096), ("cuMemFreeHost", "pinned", None),
            ("cuMemHostRegister", "pinned", 4096), ("cuMemHostUnregister", "pinned", None)])
        self.assertEqual(self.rows("SELECT result_name FROM calls WHERE result"),
                         [("CUDA_ERROR_OUT_OF_MEMORY",)])

    def test_failed_calls(self):
        self.record("failures")
        self.assertEqual(self.rows("SELECT name, result_name FROM calls WHERE result"),
                         [("cudaLaunchKernel", "cudaErrorInvalidValue"),
                          ("cudaMemcpy2DAsync", "cudaErrorInvalidPitchValue")])
        self.assertEqual(self.footprints("cudaMemcpy2DAsync")[1][3:7], (64, 4, 1, 32))
        self.assertEqual(self.hazards(), [("failed-call", "certain")] * 2)
        self.assert_whole()

    def test_bad_parameters_are_not_followed(self):
        self.record("null_parameters")
        self.assertEqual(self.rows("SELECT count(*), min(result) > 0 FROM calls"), [(7, 1)])

    def test_kinds_of_stream_and_a_handle_that_comes_again(self):
        self.record("stream_kinds")
        self.assertEqual(
            self.rows(f"SELECT s.kind, priority, c.stream = o.stream FROM {OPS}"
                      " JOIN streams s ON s.stream = o.stream ORDER BY o.duration_ns"),
            [("legacy", 0, 1), ("legacy", 0, 1), ("per-thread", 0, 1), ("blocking", 0, 1),
             ("non-blocking", 0, 1), ("blocking", -2, 1)])
        self.assertEqual(self.value("SELECT stream FROM calls WHERE name = 'cuStreamDestroy'"),
                         self.value("SELECT stream FROM kernels WHERE grid_x = 4"))

    def test_a_polling_loop_is_one_row_for_each_stream(self):
        for streams in 1, 3:
            self.record(f"poll={streams}")
            rows = self.rows("SELECT stream, count, result FROM calls WHERE kind = 'stream-query'")
            self.assertEqual(sum(count for _, count, _ in rows), int(self.output))
            self.assertEqual(list({stream: result for stream, _, result in rows}.values()),
                             [0] * streams)
            # A busy machine may hold the loop up for long enough to start new rows.
            self.assertLessEqual(len(rows), 4 * streams)

    def test_threads_have_their_own_ids_names_and_streams(self):
        self.record("threads=8 threads=8")
        self.assertEqual(self.launches(), (16000, 16000))
        self.assertEqual(self.rows("SELECT count(*), count(DISTINCT o.stream),"
                                   f" min(o.stream = c.stream) FROM {OPS} GROUP BY tid"),
                         [(1000, 1, 1)] * 16)
        self.assertEqual(self.rows("SELECT kind FROM streams"), [("per-thread",)] * 16)
        self.assertEqual(self.rows("SELECT name FROM threads"), [("worker",)] * 16)
        self.assertEqual(self.value("SELECT count(*) FROM calls WHERE kind = 'stream-query'"), 16)
        self.assert_whole()

    def test_host_functions_run_with_their_data_and_are_timed(self):
        self.record("host_functions")
        kernel, function, callback = self.rows(
            f"SELECT o.name, c.name, o.stream, o.start_ns, o.end_ns FROM {OPS} ORDER BY c.id")
        self.assertEqual(function[:3], ("count_slowly", "cudaLaunchHostFunc", kernel[2]))
        self.assertEqual(callback[:3], ("count_if_well", "cuStreamAddCallback", kernel[2]))
        self.assertGreaterEqual(function[3], kernel[4])
        self.assertGreaterEqual(function[4] - function[3], 2_000_000)
        self.assert_whole()

    def test_correlation_ids_that_wrap_and_come_again(self):
        firsts = 2**32 - 100, 2**30, 2**31, 3 * 2**30, 2**32 - 100
        self.record(" ".join(f"first_correlation={first} launches=200" for first in firsts))
        self.assertEqual(self.rows("SELECT count(DISTINCT call_id), min(latency_ns) > 0"
                                   " FROM launches"), [(1000, 1)])
        self.assert_whole()

    def test_captured_calls_are_no_work_and_each_graph_launch_is(self):
        self.record("capture launch_graph=3")
        self.assertEqual(self.value("SELECT count(*) FROM calls WHERE captured"), 9)
        self.assertEqual(self.rows("SELECT c.name, sum(o.kind = 'kernel'), sum(o.kind = 'callback')"
                                   f" FROM {OPS} GROUP BY c.id"), [("cuGraphLaunch", 4, 1)] * 3)
        blocks = dict(self.rows("SELECT graph_node, grid_x FROM kernels"))
        self.assertCountEqual(
            [(blocks[before], blocks.get(after, "host"))
             for before, after in self.rows("SELECT from_node, to_node FROM graph_edges")],
            [(100, 200), (100, 300), (200, 400), (300, 400), (400, "host")])
        self.assertEqual(self.hazards(), [])
        self.assert_whole()

    def test_sites_with_a_shared_or_a_static_runtime(self):
        for script in "script", "script-static":
            self.record("launches=1 runtime_copies hand_over=1 poll=1", script=PROGRAMS / script)
            for name, file, line in self.rows("SELECT DISTINCT name, file, line FROM calls"):
                self.assertEqual(Path(file).name, "work.c")
                self.assertIn(name.replace("cudaLaunchKernel", "LAUNCH"), source_line(file, line))

    def test_only_settings_that_change_scheduling_are_kept(self):
        self.environment.update(CUDA_DEVICE_MAX_CONNECTIONS="32", CUDA_CACHE_PATH="hunter2",
                                API_TOKEN="hunter2")
        self.record("launches=1 sync_device=hunter2")
        self.assertEqual(self.rows("SELECT name, value FROM settings"),
                         [("CUDA_DEVICE_MAX_CONNECTIONS", "32")])
        self.assertNotIn(b"hunter2", self.trace.read_bytes())


class Findings(FakeCase):
    """Each mistake beside its fix."""

    def test_a_barrier_needs_blocking_streams(self):
        barriers = "SELECT file, line FROM findings WHERE rule = 'default-stream-barrier'"
        self.record("barrier=0")
        [site] = self.rows(barriers)
        self.assertIn("cudaMemset(", source_line(*site))
        self.assertIn("default-stream-barrier", self.errors)
        self.record("barrier=1")
        self.assertEqual(self.rows(barriers), [])

    def test_an_event_orders_two_streams(self):
        self.record("hand_over=0")
        self.assertEqual(self.hazards(), [("race", "certain")])
        self.record("hand_over=1")
        self.assertEqual(self.hazards(), [])
        self.record("hand_over=2")
        self.assertIn("unrecorded-event", dict(self.hazards()))

    def test_an_external_semaphore_orders_two_streams(self):
        self.record("hand_over=3")
        self.assertEqual(self.hazards(), [])

    def test_a_buffer_that_is_refilled_too_early(self):
        self.record("refill=0")
        self.assertEqual(list(dict(self.hazards())), ["host-buffer-reused"])
        self.record("refill=1")
        self.assertEqual(self.hazards(), [])

    def test_callback_data_that_changes_too_early(self):
        self.record("change_callback_data=0")
        self.assertEqual(list(dict(self.hazards())), ["callback-data"])
        self.record("change_callback_data=1")
        self.assertEqual(self.hazards(), [])


class Nvtx(FakeCase):
    def ranges(self, columns):
        return self.rows(f"SELECT {columns} FROM ranges WHERE kind IN ('nvtx', 'mark')"
                         " ORDER BY start_ns")

    def test_ranges_nest_and_own_their_work_even_before_cuda_starts(self):
        self.record("push=1 launches=2 push=2 launches=3 pop pop launches=4 push=3 launches=1")
        self.assertEqual(self.ranges("name, depth, ops"),
                         [("range 1", 0, 5), ("range 2", 1, 3), ("range 3", 0, 1)])

    def test_each_form_of_range(self):
        self.record("launches=1 range_forms")
        ranges = self.ranges("name, end_ns")
        self.assertEqual([name for name, _ in ranges],
                         ["outer", "registered", "wide é漢", "mark", "across threads"])
        self.assertEqual([name for name, _ in sorted(ranges, key=lambda row: row[1])],
                         ["mark", "wide é漢", "outer", "registered", "across threads"])

    def test_a_long_name_is_cut_and_a_null_one_is_empty(self):
        self.record("launches=1 long_mark")
        self.assertEqual(self.ranges("length(name)"), [(32767,), (None,)])
        self.assert_whole()

    def test_names_of_streams_and_threads(self):
        self.record("names")
        self.assertEqual(self.rows("SELECT streams.name FROM streams JOIN ops USING (stream)"),
                         [("uploads",)])
        self.assertEqual(self.rows("SELECT name FROM threads"), [("feeder",)])

    def test_a_name_that_was_registered_before_a_fork(self):
        self.record("use_registered in_child=2 use_registered launches=1")
        self.assertEqual(self.ranges("name"), [("registered",)])


if __name__ == "__main__":
    main_with_fakes()

"""`import`, on synthetic files in other tools' formats and on real samples."""
import gzip
import json
import lzma
import sqlite3
import unittest
from contextlib import closing

from foreign import NONE, Nsys, gpu_span, kineto_steps, nsys_pipeline, span
from harness import SAMPLES, Case, sql

FORMS = """SELECT text, number, event, flags FROM call_rows JOIN call_forms f ON f.id = form_id
    JOIN texts ON texts.id = f.name_id LEFT JOIN stream_rows s ON s.id = stream_id
    ORDER BY start_ns"""
ASYNC, CAPTURED, EARLY_START, EXTERNAL_EVENT = 1, 2, 4, 8


class Importing(Case):
    def write(self, contents, name="input"):
        path = self.folder / name
        if isinstance(contents, Nsys):
            return contents.save(path)
        path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
        return path

    def imported(self, contents):
        out = self.folder / "out.sqlite"
        self.notes = self.streamscope("import", self.write(contents), "-o", out, "--force").stderr
        return out

    def assert_refused(self, contents, message, name="input"):
        path = self.write(contents, name)
        before = path.read_bytes()
        result = self.streamscope("import", path, "-o", self.folder / "refused", status=2)
        self.assertIn(message, result.stderr)
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual([file.name for file in self.folder.iterdir()], [name])
        path.unlink()


class NsightSystems(Importing):
    def test_work_keeps_its_times_memory_streams_and_calls(self):
        trace = self.imported(nsys_pipeline())
        self.assertEqual(sql(trace, """SELECT o.kind, o.stream, o.start_ns, o.end_ns, src_memory,
            c.name FROM ops o JOIN calls c ON c.id = call_id ORDER BY o.start_ns LIMIT 3"""), [
            ("copy", 13, 1_005_000, 4_000_000, "pageable", "cudaMemcpyAsync"),
            ("kernel", 13, 4_005_000, 7_000_000, None, "cudaLaunchKernel"),
            ("memset", 14, 7_001_000, 7_002_000, None, "cudaMemsetAsync")])
        self.assertEqual(sql(trace, "SELECT stream, kind FROM streams ORDER BY 1"),
                         [(13, "blocking"), (14, "non-blocking")])
        self.assertEqual(sql(trace, FORMS)[2:4],
                         [("cudaEventRecord", 13, 1, 0), ("cudaStreamWaitEvent", 14, 1, 0)])

    def test_a_site_is_the_users_function_or_else_the_range_without_its_counter(self):
        sites = sql(self.imported(nsys_pipeline()), "SELECT function, count(*) FROM calls GROUP BY 1")
        self.assertEqual(sites, [("load(int)", 3), ("step N", 15)])

    def test_without_stacks_or_ranges_a_site_is_the_next_kernel_or_the_last(self):
        file = Nsys()
        for at in 100, 1100:
            file.call("cudaMemset_v3020", at, at + 10)
            file.launch("void app::fill<int>(int*)", at + 100, at + 200, at + 300)
            file.call("cudaFree_v3020", at + 400, at + 410)
        self.assertEqual(sql(self.imported(file), "SELECT function FROM calls ORDER BY start_ns"),
                         [("the memset before fill",), ("the launch of fill",),
                          ("the free after fill",)] * 2)

    def test_the_legacy_stream_is_the_one_that_the_file_names(self):
        for table, column in [("TARGET_INFO_CUDA_NULL_STREAM", "streamId"),
                              ("TARGET_INFO_CUDA_CONTEXT_INFO", "nullStreamId")]:
            file = Nsys()
            file.launch("a", 100, 200, 300, stream=7)
            file.call("cudaThreadSynchronize_v3020", 150, 310)
            file.stream(7, 2, priority=4294967291)
            file.add(table, processId=100, contextId=1, deviceId=0, **{column: 21})
            trace = self.imported(file)
            self.assertEqual(sql(trace, "SELECT number, kind, priority FROM stream_rows"),
                             [(7, "non-blocking", -5), (21, "legacy", 0)])
            self.assertEqual(sql(trace, FORMS)[1], ("cudaThreadSynchronize", 21, 0, 0))

    def test_driver_calls_and_backtrace_rows_fold_into_the_runtime_call(self):
        file = nsys_pipeline()
        at = 50_000_000
        file.call("cudaLaunchKernel", at - 5, at + 1005, eventClass=67, callchainId=1)
        file.call("cudaLaunchKernel_ptsz_v7000", at, at + 1000)
        file.call("cuLibraryLoadData", at + 100, at + 800)
        file.call("cuLaunchKernel", at + 900, at + 950)
        file.kernel("late", at + 2000, at + 3000)
        trace = self.imported(file)
        self.assertEqual(sql(trace, f"""SELECT c.name, c.start_ns, c.function, o.name FROM calls c
            LEFT JOIN ops o ON call_id = c.id WHERE c.end_ns > {at}"""),
                         [("cudaLaunchKernel", at, "load(int)", "late")])
        self.assertEqual(sql(trace, "SELECT duration_ns FROM range_rows WHERE kind = 'module-load'"),
                         [(700,)])

    def test_correlation_ids_are_of_one_process_and_may_wrap(self):
        file = Nsys()
        for file.pid, at in (100, 100), (200, 110), (100, 5000):
            file.correlation = 8
            file.launch("k", at, at + 500, at + 600)
        file.tables["CUPTI_ACTIVITY_KIND_RUNTIME"].reverse()
        self.assertEqual(sql(self.imported(file), """SELECT c.pid, c.start_ns, o.start_ns FROM ops o
            JOIN calls c ON c.id = call_id ORDER BY 2"""),
                         [(100, 100, 600), (200, 110, 610), (100, 5000, 5500)])

    def test_calls_during_a_capture_are_not_live_and_an_unseen_event_is_external(self):
        file = Nsys()
        file.call("cudaStreamBeginCapture_v10000", 10, 20)
        file.call("cudaLaunchKernel_v7000", 30, 40)
        file.launch("live", 50, 70, 80, stream=9)
        file.call("cudaStreamEndCapture_v10000", 90, 100)
        file.call("cudaEventSynchronize_v3020", 110, 120)
        file.activity("SYNCHRONIZATION", NONE, start=111, end=119, eventId=5)
        file.call("cudaLaunchKernelExC_v11060", 121, 122)
        file.kernel("first", 130, 150)
        file.call("cudaLaunchKernelExC_v11060", 123, 124)
        file.kernel("dependent", 140, 160)
        self.assertEqual([row[3] for row in sql(self.imported(file), FORMS)],
                         [0, CAPTURED, 0, 0, EXTERNAL_EVENT, 0, EARLY_START])

    def test_an_unknown_memory_kind_is_not_pageable_and_a_migration_has_no_call(self):
        file = Nsys()
        file.call("cudaMemcpy_v3020", 10, 20, correlationId=0)
        file.activity("MEMCPY", 7, start=12, end=18, bytes=4, copyKind=1, srcKind=None, dstKind=7)
        file.activity("MEMCPY", 0, start=30, end=40, bytes=4096, copyKind=11, srcKind=7, dstKind=7,
                      contextId=0, correlationId=0)
        self.assertEqual(sql(self.imported(file), "SELECT src_memory, migration FROM op_forms"),
                         [("unknown", 0), ("managed", 1)])

    def test_a_graph_that_was_timed_as_a_whole_is_gpu_work_but_no_kernel(self):
        file = Nsys()
        file.call("cudaGraphLaunch_v10000", 10, 20)
        file.activity("GRAPH_TRACE", 13, start=30, end=90, graphId=2)
        self.assertEqual(sql(self.imported(file), "SELECT kind, name, end_ns, call_id FROM ops"),
                         [("graph", "graph 2", 90, 1)])

    def test_impossible_times_are_left_out_and_counted(self):
        file = nsys_pipeline()
        for start, end in (500, 400), (0, 0), (2**63 - 2, 2**63 - 1), (-2**63, 5):
            file.kernel("bad", start, end)
        self.assertEqual(sql(self.imported(file), "SELECT count(*) FROM ops"), [(9,)])
        self.assertIn("were left out: 4", self.notes)

    def test_without_its_kernels_an_export_gives_no_certain_saving(self):
        file = nsys_pipeline()
        self.assertGreater(self.report(self.write(file))["saving_ns"], 0)
        del file.tables["CUPTI_ACTIVITY_KIND_KERNEL"]
        self.assertEqual(self.report(self.imported(file))["saving_ns"], 0)
        self.assertIn("lacks the kernel of 3 of its 3 launches", self.notes)

    def test_an_export_with_times_of_the_epoch_starts_at_zero(self):
        file, epoch = Nsys(), 1_700_000_000_000_000_000
        file.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=epoch)
        file.launch("k", epoch + 100, epoch + 150, epoch + 170)
        self.assertEqual(sql(self.imported(file), "SELECT start_ns, origin_ns FROM ops, info"),
                         [(50, epoch + 100)])

    def test_only_scheduling_settings_come_along(self):
        file = nsys_pipeline()
        file.string("secret-string")
        file.add("META_DATA_CAPTURE", name="PROCESS_0:ARGUMENT_0", value="--token=secret")
        file.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="secret-host")
        file.add("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment",
                 value="CUDA_KEY=secret;NO_CUDA_MODULE_LOADING=secret;CUDA_LAUNCH_BLOCKING=0;A=secret")
        file.add("PROCESSES", globalPid=file.global_id(), name="/home/secret/app --key secret")
        trace = self.imported(file)
        self.assertNotIn(b"secret", trace.read_bytes())
        self.assertEqual(sql(trace, """SELECT n.text, v.text FROM setting_rows
            JOIN texts n ON n.id = name_id JOIN texts v ON v.id = value_id"""),
                         [("CUDA_DEVICE_MAX_CONNECTIONS", "4"), ("CUDA_LAUNCH_BLOCKING", "0")])

    def test_a_file_with_no_cuda_activity_says_so(self):
        self.assertIn("no CUDA activity", self.streamscope("report", self.write(Nsys())).stdout)

    def test_a_view_that_hides_one_of_sqlites_own_tables_is_never_run(self):
        path = self.write(nsys_pipeline())
        with closing(sqlite3.connect(path)) as db:
            db.execute("CREATE VIEW pragma_page_count AS WITH RECURSIVE n(page_count) AS"
                       " (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n WHERE page_count < 0")
        self.assertEqual(self.report(path)["span_ns"], 25_997_000)

    def test_damaged_exports_are_refused(self):
        whole = self.write(nsys_pipeline()).read_bytes()
        self.assert_refused(whole[:len(whole) // 2], "is damaged")
        for script, message in [
                ("DROP TABLE StringIds", "without --tables"),
                ("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN [end]", "no such column: end"),
                ("DROP TABLE NVTX_EVENTS; CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE n(start) AS"
                 " (SELECT 1 UNION ALL SELECT start FROM n) SELECT * FROM n", "not a plain table"),
                (f"ALTER TABLE NVTX_EVENTS ADD textId DEFAULT '{'x' * 999}'", "not a plain table")]:
            path = self.write(whole)
            with closing(sqlite3.connect(path)) as db:
                db.executescript(script)
            self.assert_refused(path.read_bytes(), message)


class PyTorch(Importing):
    def contents(self, file):
        trace = self.imported(file)
        return [sql(trace, statement) for statement in (
            "SELECT * FROM ops", "SELECT name, tid, start_ns, end_ns, line, function FROM calls",
            "SELECT origin_ns, sm_count FROM info, device_rows")]

    def test_work_keeps_every_nanosecond(self):
        trace = self.imported(kineto_steps(1))
        self.assertEqual(sql(trace, "SELECT kind, name, start_ns, end_ns, src_memory FROM ops"), [
            ("copy", "memcpy HtoD", 10_000, 210_000, "pageable"),
            ("kernel", "gemm<\u00e9>", 620_001, 720_003, None)])
        self.assertEqual(sql(trace, "SELECT origin_ns FROM info"), [(1_700_000_000_001_000_001,)])
        self.assertEqual(sql(trace, "SELECT grid_x, grid_y, block_x FROM op_forms WHERE grid_x"),
                         [(8, 2, 128)])

    def test_times_too_long_for_a_double_are_exact(self):
        text = json.dumps([gpu_span("kernel", "k", 1, 2, 1), gpu_span("kernel", "k", 3, 4, 2)])
        for old, new in [('"ts": 1', '"ts": 1712867402348256.001'), ('"dur": 2', '"dur": 2.5e-2'),
                         ('"ts": 3', '"ts": 1.7128674023482569996E+15')]:
            text = text.replace(old + ",", new + ",")
        self.assertEqual(sql(self.imported(text.encode()), "SELECT start_ns, end_ns FROM ops"),
                         [(0, 25), (998, 4998)])

    def test_a_site_is_the_users_python_function_or_else_the_outermost_operator(self):
        self.assertEqual(sql(self.imported(kineto_steps()),
                             "SELECT DISTINCT name, file, line, function FROM calls"), [
            ("cudaMemcpyAsync", "train.py", 12, "step"),
            ("cudaStreamSynchronize", "train.py", 12, "step"),
            ("cudaLaunchKernel", None, None, "aten::matmul")])

    def test_the_first_format_has_other_categories_and_quoted_threads(self):
        kernel = {**gpu_span("Kernel", "k", 30, 5, 9), "tid": "stream 7"}
        trace = self.imported([span("Operator", "aten::add", 10, 10, "3004819264"), kernel,
                               span("Runtime", "cudaLaunchKernel", 12, 3, "3004819264", correlation=9)])
        self.assertEqual(sql(trace, """SELECT o.stream, c.tid, c.function FROM ops o
            JOIN calls c ON c.id = call_id"""), [(7, 3004819264, "aten::add")])

    def test_an_old_operator_lists_its_python_frames(self):
        stack = {"Call stack": "torch/nn/functional.py(9): relu;net.py(40): forward;main.py(3): run;"}
        trace = self.imported([span("cpu_op", "aten::relu", 10, 10, **stack),
                               span("Runtime", "cudaLaunchKernel", 12, 3, correlation=9)])
        self.assertEqual(sql(trace, "SELECT file, line, function FROM calls"), [("net.py", 40, "forward")])

    def test_a_wait_names_its_record_but_a_query_proves_nothing(self):
        def sync(at, correlation, stream, record):
            return gpu_span("cuda_sync", "Event Sync", at, 1, correlation, stream, wait_on_stream=7,
                            wait_on_cuda_event_id=4, wait_on_cuda_event_record_corr_id=record)
        names = "cudaEventRecord", "cudaStreamWaitEvent", "cudaEventQuery", "cudaEventSynchronize"
        events = [span("cuda_runtime", name, 10 * i, 5, correlation=i)
                  for i, name in enumerate(names, 1)]
        trace = self.imported(events + [sync(21, 2, 20, 1), sync(31, 3, -1, 1), sync(41, 4, -1, -1)])
        self.assertEqual([row[1:3] for row in sql(trace, FORMS)],
                         [(7, 1), (20, 1), (None, 0), (None, 0)])
        self.assertIn("does not name the event", self.notes)

    def test_a_call_that_the_profiler_could_not_name_is_known_by_its_work(self):
        trace = self.imported([span("cuda_runtime", "INVALID", 10, 3, correlation=1),
                               gpu_span("kernel", "k", 20, 5, 1)])
        self.assertEqual(sql(trace, "SELECT kind FROM call_forms"), [("launch",)])

    def test_rounded_calls_of_one_thread_do_not_overlap(self):
        trace = self.imported([span("cuda_runtime", "cudaMalloc", 10, 3, correlation=1),
                               span("cuda_runtime", "cudaFree", 12, 3, correlation=3),
                               span("cuda_runtime", "cudaGetDevice", 12, 0, correlation=2)])
        self.assertEqual(sql(trace, "SELECT name, start_ns, end_ns FROM calls"), [
            ("cudaMalloc", 0, 2000), ("cudaGetDevice", 2000, 2000), ("cudaFree", 2000, 5000)])

    def test_the_way_a_file_was_saved_changes_nothing(self):
        file = kineto_steps()
        expected = self.contents(file)
        pretty = json.dumps(file, indent=2, ensure_ascii=False)
        for variant in [pretty.encode(), pretty.replace("\n", "\r\n").encode("utf-8-sig"),
                        pretty.encode("utf-16"), gzip.compress(pretty.encode("utf-32")),
                        ("\ufeff" + pretty.replace(",", "," + " " * 999)).encode("utf-16-be"),
                        json.dumps(file, sort_keys=True).encode(), gzip.compress(pretty.encode()),
                        {**file, "traceEvents": [dict(reversed(event.items()))
                                                 for event in reversed(file["traceEvents"])]},
                        json.dumps(file).replace(", ", "," + " " * 4000).encode()]:
            self.assertEqual(self.contents(variant), expected)

    def test_what_the_profiler_fails_to_escape_is_read(self):
        text = json.dumps(kineto_steps(1)).encode()
        for old, new in [(b"torch/nn/module.py", rb"torch\nn\module.py"), (b"train", rb"src\app\train"),
                         (b": step", b': "s" t\x01\n"ep"'), (b'"bytes"', b'"rate": inf, "a": N/A, "b": , "bytes"'),
                         (b"gemm", rb'\"\ud83d\ude00\u20ac\/\\')]:
            text = text.replace(old, new)
        trace = self.imported(text)
        self.assertEqual(sql(trace, "SELECT file, function FROM calls LIMIT 1"),
                         [("src/app/train.py", '"s" t\x01\n"ep"')])
        self.assertEqual(sql(trace, "SELECT name FROM ops WHERE bytes = 1 << 20 OR kind = 'kernel'"),
                         [("memcpy HtoD",), ('"\U0001f600\u20ac/\\<\u00e9>',)])

    def test_a_value_may_straddle_two_reads(self):
        event = json.dumps(gpu_span("kernel", 'a\\"b', 1234.5, 2, 1)).encode()
        text = b"["
        for cut in range(1, 100):  # each event is cut one byte later, if reads are of 256 KiB
            text = text.ljust((cut << 18) - cut) + event + b","
        self.assertEqual(sql(self.imported(text + b"]"), """SELECT name, start_ns, end_ns, count(*)
            FROM ops GROUP BY 1, 2, 3"""), [('a\\"b', 0, 2000, 99)])

    def test_bad_json_is_refused_with_its_cause(self):
        whole = json.dumps(kineto_steps(50)).encode()
        for contents, message in [
                (whole[:-100], "is cut short"), (gzip.compress(whole)[:-100], "is cut short"),
                (whole.replace(b'"dur"', b"dur", 1), "expected a key in quotes after"),
                (whole + whole, "expected the end of the file"), (b'[{"a" 1}]', "expected a colon"),
                (b"[1 2]", "expected a comma"), (b'{"a": "b', "is cut short"),
                ({"a": 1}, "it has no traceEvents"), (b"[" * 1000, "nests deeper than 128"),
                (b"\xff\xfe[\0\0\xdc]\0", "save it as UTF-8"),
                (whole.replace(b'"X",', b'"X"', 1), "expected a comma"),
                (gzip.compress(b'["' + b"x" * (17 << 20), 1), "a JSON value of over")]:
            self.assert_refused(contents, message)


class AnyFile(Importing):
    def test_what_is_not_a_trace_is_named(self):
        self.assert_refused(b"", "is empty")
        self.assert_refused(b"hello", "is not a trace")
        self.assert_refused(lzma.compress(b"{}"), "xz -dk")
        self.assert_refused(gzip.compress(self.write(Nsys()).read_bytes()), "gzip -dk")
        self.assert_refused(b"NVIDIA Tegra Profiler Report 1.\n", "nsys export --type sqlite")
        self.assert_refused(b"\x89HDF\r\n", "nsys export --type sqlite")
        self.assert_refused(b'{"data":["a"]}\n{"Type":49}\n', "nsys export --type sqlite")
        self.assert_refused(b"\1\2", "nsys export --type sqlite", name="run.nsys-rep")
        self.assertIn("is a folder", self.streamscope("report", self.folder, status=2).stderr)

    def test_nothing_is_overwritten_unasked_and_never_the_input(self):
        source, out = self.write(kineto_steps(), "trace \u00e9.json"), self.write(b"mine", "out")
        (self.folder / "link").symlink_to(source)
        before = source.read_bytes()
        for command in "import", "export":
            self.assertIn("--force", self.streamscope(command, source, "-o", out, status=2).stderr)
            result = self.streamscope(command, self.folder / "link", "-fo", source, status=2)
            self.assertIn("is the input", result.stderr)
        self.assertEqual((source.read_bytes(), out.read_bytes()), (before, b"mine"))

    def test_an_import_reports_the_same_as_its_source(self):
        findings = self.report(self.write(nsys_pipeline(), "direct"))["findings"]
        self.assertEqual(self.report(self.imported(nsys_pipeline()))["findings"], findings)

    def test_query_and_diff_take_foreign_files_and_leave_them_alone(self):
        files = self.write(nsys_pipeline(), "a.json"), self.write(kineto_steps(), "b.sqlite")
        before = [file.read_bytes() for file in files]
        for file, count in zip(files, ("9", "4")):
            result = self.streamscope("query", file, "SELECT count(*) n FROM ops", "--format", "csv")
            self.assertEqual(result.stdout.split(), ["n", count])
        self.assertIn("gemm", self.streamscope("diff", *files).stdout)
        self.assertEqual([file.read_bytes() for file in sorted(self.folder.iterdir())], before)

    def test_a_recording_that_never_finished_says_what_to_do(self):
        trace = self.imported(nsys_pipeline())
        with closing(sqlite3.connect(trace)) as db, db:
            db.execute("UPDATE info SET source = 'recorded', analysed = 0, spool_id = 1")
        text = self.streamscope("report", trace).stdout
        self.assertIn("cut short", text)
        self.assertIn("streamscope recover", text)

    def test_every_sample_has_its_expected_totals(self):
        for group in "h100", "public":
            for entry in json.loads(self.sample(f"{group}/expected.json").read_text()):
                with self.subTest(entry["file"]):
                    out = self.folder / "out.sqlite"
                    self.streamscope("import", self.unpack(SAMPLES / group / entry["file"]), "-fo", out)
                    totals = sql(out, """SELECT kind, count(*), sum(end_ns - start_ns) FROM ops
                        WHERE kind IN ('kernel', 'copy', 'memset') GROUP BY 1""")
                    self.assertCountEqual(totals, [(kind, total["count"], total["total_ns"])
                                                   for kind, total in entry["totals"].items()
                                                   if total["count"]])


if __name__ == "__main__":
    unittest.main()

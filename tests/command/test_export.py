"""`export`, parts of a trace, and several traces as one. All inputs are synthetic."""
import gzip
import json
import subprocess
import unittest
from collections import defaultdict
from decimal import Decimal

from foreign import Nsys, kineto_steps, nsys_pipeline
from harness import BUILD, Case, sql

EPOCH = 1_700_000_000_000_000_000


class Exporting(Case):
    def save(self, file, name="input"):
        return file.save(self.folder / name)

    def synthesize(self, shape):
        path = self.folder / shape
        subprocess.run([BUILD / "tests/bin/synthesize", path, "--count", "600", "--shape", shape],
                       check=True, capture_output=True)
        return path

    def part(self, *arguments):
        out = self.folder / "part.sqlite"
        self.streamscope("export", *arguments, "-fo", out)
        return out


class Chrome(Exporting):
    def export(self, trace):
        return json.loads(self.streamscope("export", trace, "-o", "-").stdout, parse_float=Decimal)

    def slices(self, document, *categories):
        return [event for event in document["traceEvents"]
                if event["ph"] == "X" and (not categories or event["cat"] in categories)]

    def assert_drawable(self, document):
        """On each lane slices nest, each lane has a name, and each flow joins two slices."""
        lanes, flows = defaultdict(list), defaultdict(dict)
        for event in self.slices(document):
            ends = lanes[event["pid"], event["tid"]]
            while ends and ends[-1] <= event["ts"]:
                ends.pop()
            self.assertTrue(not ends or event["ts"] + event["dur"] <= ends[-1], event)
            ends.append(event["ts"] + event["dur"])
        events = document["traceEvents"]
        self.assertEqual({(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"},
                         set(lanes))
        starts = {(event["tid"], event["ts"]) for event in self.slices(document)}
        for event in events:
            if event["ph"] in "sf":
                self.assertIn((event["tid"], event["ts"]), starts)
                flows[event["id"]][event["ph"]] = event["ts"]
        self.assertTrue(flows and all(flow["s"] <= flow["f"] for flow in flows.values()))

    def test_every_operation_call_and_finding_is_there_to_the_nanosecond(self):
        for shape in "mixed", "races", "nesting", "processes":
            trace = self.synthesize(shape)
            document = self.export(trace)
            self.assert_drawable(document)
            for view, categories in ("ops", ["kernel", "copy", "memset", "callback"]), ("calls", ["call"]):
                self.assertCountEqual(
                    [(e["args"]["id"], e["name"], e["ts"] * 1000, (e["ts"] + e["dur"]) * 1000)
                     for e in self.slices(document, *categories)],
                    sql(trace, f"SELECT id, name, start_ns, end_ns FROM {view}"))
            findings = sql(trace, "SELECT id, rule, message FROM findings ORDER BY id")
            self.assertEqual([(f["finding"], f["rule"], f["message"])
                              for f in document["streamscope"]["findings"]], findings)
            self.assertEqual({e["args"]["finding"] for e in self.slices(document, "finding")},
                             {row[0] for row in findings})

    def test_work_that_overlaps_in_one_stream_gets_a_second_lane(self):
        file = Nsys()
        for at in 100, 200, 300, 1000:
            file.launch("k", at, at + 50, at + 200)
        file.nvtx("a", 0, 500, kind=60)
        file.nvtx("b", 250, 750, kind=60)
        document = self.export(self.save(file))
        self.assert_drawable(document)
        first, second, third, fourth = (e["tid"] for e in self.slices(document, "kernel"))
        self.assertTrue(first == third == fourth != second)

    def test_a_huge_name_is_cut(self):
        file = Nsys()
        file.launch("k" * 60000, 100, 200, 300)
        self.assertEqual(self.slices(self.export(self.save(file)), "kernel")[0]["name"],
                         "k" * 4096 + "...")

    def test_names_stay_text(self):
        file = Nsys()
        file.launch('"\\\x1b[2J\u00e9\n', 1, 20, 30)
        self.assertEqual(self.slices(self.export(self.save(file)), "kernel")[0]["name"],
                         '"\\\x1b[2J\u00e9\n')

    def test_a_name_that_ends_in_gz_is_gzipped_and_is_not_taken_for_a_pytorch_trace(self):
        source, out = self.save(nsys_pipeline()), self.folder / "out.json.gz"
        self.streamscope("export", source, "-o", out)
        self.assertEqual(json.loads(gzip.decompress(out.read_bytes()), parse_float=Decimal),
                         self.export(source))
        self.assertIn("exported for Perfetto", self.streamscope("report", out, status=2).stderr)


class Parts(Exporting):
    def starts(self, *arguments):
        return [row[0] for row in sql(self.part(*arguments), "SELECT start_ns FROM ops ORDER BY 1")]

    def test_a_span_keeps_whole_operations_with_their_calls_and_times(self):
        source = self.save(nsys_pipeline())
        self.assertEqual(sql(self.part(source, "--range", "15ms:17.0015ms"), """SELECT o.start_ns,
            o.end_ns, c.name, c.function FROM ops o JOIN calls c ON c.id = call_id"""), [
            (14_005_000, 17_000_000, "cudaLaunchKernel", "step N"),
            (17_001_000, 17_002_000, "cudaMemsetAsync", "step N")])
        self.assertEqual(self.starts(source, "-r", ":4005us"), [1_005_000])
        self.assertEqual(self.starts(source, "-r", "27ms:"), [27_001_000])

    def test_a_name_keeps_the_work_launched_inside_it_whenever_that_ran(self):
        file = Nsys()
        file.nvtx("load [a]", 100, 200)
        file.nvtx("load [b]", 300, 400)
        file.launch("early", 50, 110, 190)
        file.launch("a", 150, 1000, 1100)
        file.launch("other thread", 160, 1100, 1200, tid=2)
        file.launch("between", 250, 1200, 1300)
        file.launch("b", 350, 1300, 1400)
        self.assertEqual(self.starts(self.save(file), "-r", "load [a]"), [1000])
        self.assertEqual(self.starts(self.save(file), "-r", "load*"), [1000, 1300])

    def test_a_pytorch_step_includes_the_backward_thread(self):
        source = self.folder / "trace.json"
        source.write_text(json.dumps(kineto_steps(3)))
        self.assertEqual(self.starts(source, "-r", "ProfilerStep#1"), [1_010_000, 1_620_001])

    def test_a_range_that_selects_nothing_says_what_there_is(self):
        source = self.save(nsys_pipeline())
        for text, message in [("1s:2s", "it runs from 1.00 ms to 27.0 ms"), ("5ms:2ms", "must end"),
                              ("10:25", "with units"), ("stop", "has 'step 0', 'step 1', 'step 2'")]:
            self.assertIn(message, self.streamscope("report", source, "--range", text, status=2).stderr)

    def test_no_part_of_a_correct_program_has_a_hazard(self):
        for shape in "clean", "mixed":
            trace = self.synthesize(shape)
            times = [row[0] for row in sql(trace, "SELECT start_ns FROM ops ORDER BY 1")]
            for first in range(3, len(times) - 60, 67):
                self.streamscope("report", trace, "--fail-on", "hazard", "--range",
                                 f"{times[first]}ns:{times[first + 50]}ns")

    def test_the_whole_span_gives_the_same_findings(self):
        trace = self.synthesize("races")
        statement = "SELECT rule, count, saving_ns, file, line FROM findings"
        self.assertEqual(sql(self.part(trace, "-r", "0:"), statement), sql(trace, statement))


class Together(Exporting):
    def node(self, name, origin):
        file = nsys_pipeline()
        file.tables["TARGET_INFO_SESSION_START_TIME"] = [{"utcEpochNs": origin}]
        return self.save(file, name)

    def test_nodes_share_a_clock_but_not_their_gpus_or_events(self):
        trace = self.part(self.node("late", EPOCH + 500), self.node("early", EPOCH))
        self.assertEqual(sql(trace, "SELECT start_ns FROM ops ORDER BY 1 LIMIT 2"),
                         [(1_005_000,), (1_005_500,)])
        self.assertEqual(sql(trace, """SELECT (SELECT count(*) FROM ops), count(DISTINCT gpu),
            (SELECT count(DISTINCT event) FROM call_forms WHERE event) FROM device_rows"""),
                         [(18, 2, 2)])

    def test_files_that_are_not_of_one_job_are_refused(self):
        first = self.node("first", EPOCH)
        for second, message in (first, "named twice"), (self.node("old", EPOCH - 10**16), "days apart"):
            self.assertIn(message, self.streamscope("report", first, second, status=2).stderr)


if __name__ == "__main__":
    unittest.main()

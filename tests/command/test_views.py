"""The views give what plain SQL over the rows gives, and docs/sql.md describes each column."""
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from harness import BUILD, ROOT, Case, sql

MANUAL = (ROOT / "docs/sql.md").read_text()
PARAMETERS = {"op": 500, "name": "chunk", "from": 1000000, "to": 1100000}


class Views(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="streamscope-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.traces = {}
        for shape in "mixed", "processes", "nesting":
            cls.traces[shape] = Path(folder.name) / f"{shape}.sqlite"
            subprocess.run([BUILD / "tests/bin/synthesize", cls.traces[shape], "--shape", shape,
                            "--count", "3000"], check=True, capture_output=True)
            cls.traces[shape].chmod(0o444)
        cls.trace = cls.traces["mixed"]

    def views(self):
        return [name for name, in sql(self.trace, "SELECT name FROM sqlite_master WHERE type = "
                                                  "'view' AND name NOT LIKE '%details'")]

    def columns(self, view):
        return [row[1] for row in sql(self.trace, f"PRAGMA table_info({view})")]

    def assert_same(self, view, plain, trace=None):
        rows = sql(trace or self.trace, view)
        self.assertTrue(rows)
        self.assertCountEqual(rows, sql(trace or self.trace, plain))

    def test_the_columns_that_scripts_rely_on_come_first(self):
        for view, columns in {
            "ops": "id kind name pid device stream start_ns end_ns bytes src_memory dst_memory call_id",
            "calls": "id name pid tid start_ns end_ns result file line function",
            "streams": "pid device stream kind name",
            "waits": "op_id call_id cause blocker_op_id start_ns end_ns finding_id",
            "findings": "id rule class confidence count saving_ns file line message",
        }.items():
            self.assertEqual(self.columns(view)[:len(columns.split())], columns.split())

    def test_the_manual_names_every_view_and_column(self):
        sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##)", MANUAL, re.M | re.S))
        sections["all_findings"] += sections["findings"]
        self.assertCountEqual(sections, self.views())
        for view, text in sections.items():
            self.assertEqual([c for c in self.columns(view) if f"`{c}`" not in text], [], view)

    def test_every_view_runs_in_python_and_the_shell(self):
        script = "".join(f"SELECT * FROM {view} LIMIT 3;" for view in self.views())
        for statement in script.split(";")[:-1]:
            sql(self.trace, statement)
        if not shutil.which("sqlite3"):
            self.skipTest("no sqlite3 shell")
        subprocess.run(["sqlite3", "-bail", self.trace, script], check=True, capture_output=True)

    def test_the_manuals_cookbook_is_the_programs_and_runs(self):
        recipes = re.findall(r"^### `(.*?)`: (.*?)\n\n```sql\n(.*?)\n```", MANUAL, re.M | re.S)
        self.assertGreaterEqual(len(recipes), 15)
        self.assertEqual("\n".join("-- {}: {}\n{}\n".format(*recipe) for recipe in recipes),
                         (ROOT / "recorder/store/cookbook.sql").read_text())
        listed = self.streamscope("query", "--list").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in listed], [name for name, _, _ in recipes])
        options = [f"--set={name}={value}" for name, value in PARAMETERS.items()]
        empty = set()
        for name, _, statement in recipes:
            rows = json.loads(self.streamscope("query", self.trace, name, "--format", "json",
                                               *options).stdout)
            literal = re.sub(r":(\w+)", lambda match: repr(PARAMETERS[match[1]]), statement)
            self.assertCountEqual([tuple(row.values()) for row in rows], sql(self.trace, literal))
            empty |= set() if rows else {name}
        self.assertEqual(empty, {"errors", "outliers"})

    def test_summaries_add_up_the_rows(self):
        totals = "count(*), sum(duration_ns), min(duration_ns), max(duration_ns)"
        self.assert_same("SELECT name, count, total_ns, min_ns, max_ns FROM kernel_summary",
                         f"SELECT name, {totals} FROM kernels GROUP BY 1")
        self.assert_same("SELECT name, count, total_ns, min_ns, max_ns FROM api_summary",
                         f"SELECT name, {totals} FROM calls GROUP BY 1")
        self.assert_same("SELECT src_memory, dst_memory, bytes, count, total_ns, min_ns, max_ns "
                         "FROM copy_summary",
                         f"SELECT src_memory, dst_memory, sum(bytes), {totals} FROM copies GROUP BY 1, 2")
        self.assert_same("SELECT pid, stream, ops, total_ns FROM stream_summary",
                         "SELECT pid, stream, count(*), sum(duration_ns) FROM ops GROUP BY 1, 2",
                         self.traces["processes"])
        self.assert_same("SELECT name, mean_latency_ns, max_latency_ns FROM launch_summary",
                         "SELECT name, avg(latency_ns), max(latency_ns) FROM launches GROUP BY 1")
        self.assert_same("SELECT line, calls, host_ns, gpu_ns FROM line_summary",
                         "SELECT line, count(*), sum(c.duration_ns), total(o.duration_ns) FROM calls c "
                         "LEFT JOIN ops o ON o.call_id = c.id GROUP BY 1")
        self.assert_same("SELECT total(total_ns) FROM wait_summary",
                         "SELECT total(duration_ns) FROM waits")
        self.assertAlmostEqual(sql(self.trace, "SELECT sum(percent) FROM kernel_summary")[0][0], 100)

    def test_overlap_and_gaps_match_a_sweep(self):
        trace = self.traces["processes"]
        changes = defaultdict(Counter)
        for gpu, start, end in sql(trace, "SELECT gpu, start_ns, end_ns FROM ops JOIN devices "
                                          "USING (pid, device)"):
            changes[gpu].update({start: 1})
            changes[gpu].update({end: -1})
        times, gaps = Counter(), []
        for gpu, steps in changes.items():
            running, moments = 0, sorted(steps)
            for start, end in zip(moments, moments[1:]):
                running += steps[start]
                times[gpu, running] += end - start
                gaps += [] if running else [(gpu, start, end)]
        self.assertCountEqual(sql(trace, "SELECT gpu, running, total_ns FROM overlap"),
                              [(*key, time) for key, time in times.items()])
        self.assertCountEqual(sql(trace, "SELECT gpu, start_ns, end_ns FROM idle_gaps"), gaps)
        self.assert_same("SELECT cause, line, count, total_ns FROM idle_summary",
                         "SELECT cause, line, count(*), sum(duration_ns) FROM idle_gaps GROUP BY 1, 2",
                         trace)

    def test_ranges_project_onto_the_work_that_they_launched(self):
        for trace in self.traces["processes"], self.traces["nesting"]:
            ops = sql(trace, "SELECT o.id, c.tid, c.start_ns, o.start_ns, o.end_ns FROM ops o "
                             "JOIN calls c ON c.id = o.call_id")
            members = defaultdict(set)
            for range_id, op in sql(trace, "SELECT range_id, op_id FROM range_ops WHERE range_id % 7 = 0"):
                members[range_id].add(op)
            for range_id, tid, start, end, *work in sql(
                    trace, "SELECT id, tid, start_ns, end_ns, ops, gpu_ns, gpu_start_ns, gpu_end_ns "
                           "FROM ranges WHERE id % 7 = 0"):
                inside = [op for op in ops if op[1] == tid and start <= op[2] < end]
                self.assertEqual(members[range_id], {op[0] for op in inside})
                self.assertEqual(work, [len(inside), sum(op[4] - op[3] for op in inside),
                                        min((op[3] for op in inside), default=None),
                                        max((op[4] for op in inside), default=None)])
        self.assertEqual(sql(trace, "SELECT r.depth, p.name FROM ranges r JOIN ranges p ON p.id = "
                                    "r.parent_id WHERE r.name = 'level 150' LIMIT 1"),
                         [(149, "level 149")])

    def test_other_tools_traces_are_queried_directly(self):
        for name in "mixed-features.sqlite.xz", "two-causes-broken.sqlite.xz":
            export = self.sample(f"h100/{name}")
            before = export.read_bytes()
            rows = self.streamscope("query", export, "SELECT sum(count), sum(total_ns) FROM "
                                    "kernel_summary", "--format", "json").stdout
            self.assertEqual([tuple(row.values()) for row in json.loads(rows)],
                             sql(export, "SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL"))
            self.assertEqual(export.read_bytes(), before)


if __name__ == "__main__":
    unittest.main()

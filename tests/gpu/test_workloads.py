"""Records every bundled workload on a real GPU, and checks its totals and its findings.

Choose some with unittest's -k, as in `-k demo`. STREAMSCOPE_KEEP=FOLDER keeps traces and spools.
"""
import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import catalogue
import judge
import runner
from harness import Case, skip_all, sql

KEEP = os.environ.get("STREAMSCOPE_KEEP")
DEMO = catalogue.PAIRS[0].broken
AT_ONCE = 6

# Migrations of managed memory are copies that no call issued.
TOTALS = """SELECT kind, count(*), coalesce(sum(bytes), 0) FROM ops
            WHERE call_id IS NOT NULL GROUP BY kind"""


def traced_totals(trace):
    rows = {kind: (count, size) for kind, count, size in sql(trace, TOTALS)}
    kernel, copy, memset, callback = (rows.get(kind, (0, 0))
                                      for kind in ("kernel", "copy", "memset", "callback"))
    return {"kernels": kernel[0], "copies": copy[0], "copy_bytes": copy[1], "memsets": memset[0],
            "memset_bytes": memset[1], "callbacks": callback[0]}


class Workloads(Case):
    def record(self, run):
        """The trace and its report, once its totals have been checked."""
        folder = Path(KEEP or self.folder)
        folder.mkdir(parents=True, exist_ok=True)
        trace = folder / f"{run.program}-{run.variant}.sqlite"
        printed = runner.record(run, trace, keep_spool=bool(KEEP))
        issued = {name: int(count) for name, count in printed["issued"].items()
                  if count != "unknown"}
        traced = traced_totals(trace)
        self.assertEqual({name: traced[name] for name in issued}, issued)
        return trace, runner.report(trace)

    def check_alone(self, run, program=None):
        if not runner.is_built(run):
            self.skipTest(f"{run.program} is not built")
        _, report = self.record(replace(run, program=program or run.program))
        self.assertEqual(judge.wrong_slowdowns(run, report) + judge.false_slowdowns(run, report)
                         + judge.false_hazards(run, report), [])

    def test_hazards_are_found_and_none_invented(self):
        with ThreadPoolExecutor(AT_ONCE) as pool:
            recordings = [(run, pool.submit(self.record, run)) for run in catalogue.UNTIMED]
        for run, recording in recordings:
            with self.subTest(run.name):
                _, report = recording.result()
                self.assertEqual(judge.missed(run, report, run.hazards)
                                 + judge.false_hazards(run, report), [])

    def test_demo_with_the_shared_runtime(self):
        self.check_alone(DEMO, "demo-shared")

    def test_demo_without_debug_information_names_functions(self):
        trace, report = self.record(replace(DEMO, program="demo-no-debug"))
        sites = {finding["rule"]: finding["sites"][0] for finding in report["findings"]}
        for rule in ("default-stream-barrier", "pageable-copy"):
            self.assertFalse(sites[rule]["line"])
            self.assertRegex(sites[rule]["function"], "^(main|process_batches)")
        self.assertRegex(self.streamscope("report", trace).stdout, r"\s-g\b")


for timed in catalogue.TIMED:
    setattr(Workloads, f"test_{timed.program}_{timed.variant}".replace("-", "_"),
            lambda self, run=timed: self.check_alone(run))

if __name__ == "__main__":
    if reason := runner.why_no_gpu():
        skip_all(reason)
    unittest.main()

"""Checks the findings in recordings of the workloads from an H100 or H200, with no GPU.

The catalogue's marks must stand on the lines that were recorded. After editing one of these
workloads, record it again: `STREAMSCOPE_KEEP=FOLDER tests/gpu/test_workloads.py`, and `xz`.
"""
import sys
import unittest

from harness import ROOT, Case

sys.path.insert(0, str(ROOT / "tests/gpu"))

import catalogue  # noqa: E402
import judge  # noqa: E402
import runner  # noqa: E402

RUNS = {f"{run.program}-{run.variant}": run for run in catalogue.TIMED + catalogue.UNTIMED}
TRACES = {path.name.removesuffix(".sqlite.xz"): path
          for path in sorted((ROOT / "tests/data/workloads").glob("*.sqlite.xz"))}


class Recordings(Case):
    def analyse(self, name):
        return self.report(self.unpack(TRACES[name]), "--reanalyse")

    def test_every_rule_is_found_at_its_line_and_nothing_else(self):
        rules = set()
        for name in TRACES:
            with self.subTest(name):
                run, report = RUNS[name], self.analyse(name)
                problems = judge.missed(run, report, run.hazards) + judge.false_hazards(run, report)
                if run in catalogue.TIMED:
                    problems += judge.wrong_slowdowns(run, report) + judge.false_slowdowns(run, report)
                self.assertEqual(problems, [])
                self.assertAlmostEqual(report["replayed_span_ns"] / report["span_ns"], 1, delta=0.01)
                rules |= {finding["rule"] for finding in report["findings"]}
        self.assertEqual(rules, {page.stem for page in (ROOT / "docs/rules").glob("*.md")})

    def test_a_saving_is_what_the_fixed_program_gained(self):
        pairs = [pair for pair in catalogue.PAIRS if f"{pair.program}-fixed" in TRACES]
        self.assertTrue(pairs)
        for pair in pairs:
            with self.subTest(pair.program):
                broken, fixed = (self.analyse(f"{pair.program}-{variant}")
                                 for variant in ("broken", "fixed"))
                gained_ns = broken["span_ns"] - fixed["span_ns"]
                self.assertAlmostEqual(judge.predicted_saving_ns(pair.broken, broken) / gained_ns,
                                       1, delta=0.05)

    def test_a_read_back_saves_what_it_did_untraced_on_either_side_of_a_stair(self):
        """300 steps on an H100, against the time that a step gained in untraced runs."""
        for rounds, measured_ns in ((6800, 10_610), (12000, 16_160)):
            with self.subTest(rounds):
                trace = self.unpack(ROOT / f"tests/data/stairs/read-back-{rounds}.sqlite.xz")
                report = self.report(trace, "--reanalyse")
                self.assertAlmostEqual(report["replayed_span_ns"] / report["span_ns"], 1, delta=0.01)
                self.assertAlmostEqual(report["findings"][0]["saving_ns"] / 300 / measured_ns, 1,
                                       delta=0.1)

    def test_little_waiting_time_is_unknown(self):
        for name in (name for name in TRACES if RUNS[name] in catalogue.TIMED):
            with self.subTest(name):
                unknown_ns, whole_ns = runner.waiting_ns(self.unpack(TRACES[name]))
                self.assertLessEqual(unknown_ns, whole_ns / 20)


if __name__ == "__main__":
    unittest.main()

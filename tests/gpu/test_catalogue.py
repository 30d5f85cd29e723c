"""The catalogue agrees with the workloads, and the judge tells right reports from wrong ones.

Needs no GPU. The reports here are synthetic.
"""
import re
import sys
import unittest

import catalogue
import judge
import runner
from harness import BUILD

RUNS = catalogue.TIMED + catalogue.UNTIMED
NAMED = {run.name: run for run in RUNS}


def marked_lines(run):
    return judge.marked_lines(judge.WORKLOADS / f"{run.program}.c")


def finding(run, rule, *tags, saving_ns=50, confidence="certain", shift=0):
    sites = [{"file": f"./workloads/{run.program}.c",
              "line": min(marked_lines(run)[tag]) + shift} for tag in tags]
    return {"rule": rule, "class": "slowdown" if saving_ns else "hazard", "confidence": confidence,
            "saving_ns": saving_ns, "sites": sites}


def report(*findings):
    return {"span_ns": 100, "saving_ns": 70, "findings": list(findings)}


class Catalogue(unittest.TestCase):
    def test_every_workload_is_listed(self):
        self.assertEqual({run.program for run in RUNS},
                         {source.stem for source in judge.WORKLOADS.glob("*.c")})

    def test_every_expected_tag_marks_a_call(self):
        for run in RUNS:
            text = (judge.WORKLOADS / f"{run.program}.c").read_text().splitlines()
            for tag in (tag for expected in run.slowdowns + run.hazards for tag in expected.tags):
                with self.subTest(run.name, tag=tag):
                    marked = "".join(text[n - 1] for n in marked_lines(run)[tag])
                    self.assertRegex(marked, r"\b(cuda|cublas|launch_)\w+\(")

    def test_every_variant_is_listed_and_every_size_is_taken(self):
        programs = {run.program for run in RUNS if runner.is_built(run)}
        if not programs:
            self.skipTest("the workloads are not built")
        for program in programs:
            with self.subTest(program):
                usage = runner.execute([BUILD / "bin" / program, "--help"])
                self.assertEqual(set(re.findall(r"^  ([a-z][a-z-]*) ", usage, re.MULTILINE)),
                                 {run.variant for run in RUNS if run.program == program})
                for pair in catalogue.PAIRS:
                    for option in pair.sizes[0] if pair.program == program else ():
                        self.assertIn(f"--{option} N", usage)

    def test_bad_usage_is_refused(self):
        if not runner.is_built(NAMED["pipeline fixed"]):
            self.skipTest("the workloads are not built")
        for argument, message in (("mended", "no variant 'mended'"), ("--size=0", "from 1 to"),
                                  ("--size=4k", "not '4k'"), ("--streams=2", "3 or more"),
                                  ("--threads=2", "lists the options")):
            with self.assertRaisesRegex(runner.Failure, f"status 2: .*{message}"):
                runner.execute([BUILD / "bin/pipeline", argument])

    def test_a_held_out_size_depends_on_its_seed_alone(self):
        pair = catalogue.PAIRS[0]
        self.assertEqual(pair.held_out_size(1), pair.held_out_size(1))
        self.assertNotIn(pair.held_out_size(1), (pair.held_out_size(2), *pair.sizes))

    def test_a_command_that_hangs_is_a_failure(self):
        with self.assertRaisesRegex(runner.Failure, "still running"):
            runner.execute([sys.executable, "-c", "import time; time.sleep(60)"], timeout_s=0.1)


class Judge(unittest.TestCase):
    def test_both_of_the_demos_findings_are_needed(self):
        run = NAMED["demo broken"]
        barrier = finding(run, "default-stream-barrier", "clear")
        pageable = finding(run, "pageable-copy", "upload")
        self.assertEqual(judge.wrong_slowdowns(run, report(pageable, barrier)), [])
        self.assertEqual(judge.wrong_slowdowns(run, report(barrier)),
                         ["no pageable-copy at [upload]"])

    def test_the_wrong_line_or_rule_or_rank_is_wrong(self):
        run = NAMED["barrier broken"]
        right = finding(run, "default-stream-barrier", "clear")
        other_line = finding(run, "default-stream-barrier", "clear", shift=1)
        other_rule = finding(run, "blocking-copy", "clear")
        for findings in ([other_line], [other_rule], [other_rule, right], []):
            self.assertTrue(judge.wrong_slowdowns(run, report(*findings)))

    def test_an_unexpected_slowdown_is_false_from_five_percent(self):
        run = NAMED["barrier fixed"]
        for saving_ns, count in ((4, 0), (5, 1)):
            found = finding(run, "launch-bound", "clear", saving_ns=saving_ns)
            self.assertEqual(len(judge.false_slowdowns(run, report(found))), count)

    def test_a_race_needs_both_lines_and_is_false_in_the_fix(self):
        run = NAMED["early-read broken"]
        both = report(finding(run, "race", "read", "write", saving_ns=None))
        one = report(finding(run, "race", "read", saving_ns=None))
        self.assertEqual(judge.missed(run, both, run.hazards) + judge.false_hazards(run, both), [])
        self.assertEqual(judge.missed(run, one, run.hazards), ["no race at [write] and [read]"])
        self.assertEqual(len(judge.false_hazards(NAMED["early-read fixed"], both)), 1)

    def test_a_possible_finding_gives_its_own_saving(self):
        run = NAMED["read-back broken"]
        for confidence, saving_ns in (("certain", 70), ("possible", 50)):
            found = finding(run, "excess-sync", "sync", confidence=confidence)
            self.assertEqual(judge.predicted_saving_ns(run, report(found)), saving_ns)


if __name__ == "__main__":
    unittest.main()

"""The slowdown rules on real traces from other tools, whose right verdicts are known."""
import json
import unittest

from harness import Case, sql


def slowdowns(report):
    return [finding for finding in report["findings"] if finding["class"] == "slowdown"]


class MeasuredPairs(Case):
    def entries(self):
        return json.loads(self.sample("h100/expected.json").read_text())

    def test_broken_programs_give_their_rules_and_savings(self):
        for entry in self.entries():
            if "measured_saving_ns" not in entry:
                continue
            with self.subTest(entry["file"]):
                report = self.report(self.sample(f"h100/{entry['file']}"))
                self.assertCountEqual([f["rule"] for f in slowdowns(report)], entry["rules"])
                self.assertAlmostEqual(report["possible_saving_ns"] / entry["measured_saving_ns"],
                                       1, delta=0.04)

    def test_fixed_and_clean_programs_are_silent(self):
        for entry in self.entries():
            if entry.get("rules") == []:
                with self.subTest(entry["file"]):
                    report = self.report(self.sample(f"h100/{entry['file']}"))
                    self.assertEqual(report["findings"], [])

    def test_little_waiting_time_is_unknown(self):
        for entry in self.entries():
            if "rules" not in entry:
                continue
            with self.subTest(entry["file"]):
                trace = self.folder / f"{entry['file']}.sqlite"
                self.streamscope("import", self.sample(f"h100/{entry['file']}"), "-o", trace)
                [(unknown, whole)] = sql(trace, """
                    SELECT total((cause = 'unknown') * (end_ns - start_ns)), total(end_ns - start_ns)
                    FROM waits""")
                self.assertLess(unknown, whole / 100)


class Verdicts(Case):
    def judge(self, name):
        report = self.report(self.sample(f"public/{name}"))
        self.assertAlmostEqual(report["replayed_span_ns"] / report["span_ns"], 1, delta=0.02)
        return report, slowdowns(report)

    def test_small_pageable_copies_do_not_distract_from_the_launch_rate(self):
        report, found = self.judge("tracelens-b200.json.gz")
        self.assertEqual([f["rule"] for f in found], ["launch-bound"])
        self.assertEqual(report["saving_ns"], 0)

    def test_pytorch_inputs_need_pinning_and_non_blocking(self):
        _, [finding] = self.judge("kineto-2021.01-resnet50.json.gz")
        self.assertEqual((finding["rule"], finding["confidence"]), ("pageable-copy", "certain"))
        self.assertIn("blocked the host for 94.9 ms", finding["message"])
        self.assertRegex(finding["fix"], "pin_memory=True.*non_blocking=True")

    def test_read_backs_that_steer_a_loop_give_no_certain_saving(self):
        report, found = self.judge("nsys-2025.5-balinski-pageable.sqlite.xz")
        self.assertEqual((report["saving_ns"], found[0]["rule"]), (0, "excess-sync"))
        self.assertIn("move the loop to the device", found[0]["fix"])

    def test_a_managed_page_costs_most_of_the_run_and_its_syncs_stay(self):
        report, [finding] = self.judge("nsys-2025.5-balinski-managed.sqlite.xz")
        self.assertEqual((finding["rule"], finding["count"]), ("managed-thrash", 31))
        self.assertGreater(finding["saving_ns"], report["span_ns"] / 2)

    def test_syncs_cost_the_idle_time_and_not_the_time_that_they_block(self):
        report, _ = self.judge("nsys-2022.4-rodinia-gaussian.sqlite.xz")
        self.assertEqual(report["saving_ns"], 0)
        self.assertLess(report["possible_saving_ns"], 64e6)

    def test_nothing_is_certain_across_collectives(self):
        report, _ = self.judge("hta-nccl.json.gz")
        self.assertEqual(report["saving_ns"], 0)


if __name__ == "__main__":
    unittest.main()

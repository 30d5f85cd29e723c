"""The findings on real traces from other tools. The verdicts on public ones are model-labelled."""
import json
import unittest

from harness import Case


class Samples(Case):
    def measured(self):
        return json.loads(self.sample("h100/expected.json").read_text())

    def test_broken_programs_give_their_rules_and_the_measured_saving(self):
        for entry in self.measured():
            if "measured_saving_ns" not in entry:
                continue
            with self.subTest(entry["file"]):
                report = self.report(self.sample("h100/" + entry["file"]))
                self.assertCountEqual({f["rule"] for f in report["findings"]}, entry["rules"])
                self.assertAlmostEqual(report["possible_saving_ns"] / entry["measured_saving_ns"], 1,
                                       delta=0.1)

    def test_fixed_and_clean_programs_are_silent(self):
        for entry in self.measured():
            if "-fixed" in entry["file"] or "clean-" in entry["file"]:
                with self.subTest(entry["file"]):
                    self.assertEqual(self.report(self.sample("h100/" + entry["file"]))["findings"], [])

    def test_public_traces_lead_with_the_right_rule_and_claim_no_more_than_is_known(self):
        for name, rule, confidence in [
                ("tracelens-b200.json.gz", "launch-bound", "possible"),
                ("kineto-2021.01-resnet50.json.gz", "pageable-copy", "certain"),
                ("nsys-2025.5-balinski-pageable.sqlite.xz", "excess-sync", "possible"),
                ("nsys-2025.5-balinski-managed.sqlite.xz", "managed-thrash", "possible"),
                ("nsys-2022.4-rodinia-gaussian.sqlite.xz", "excess-sync", "possible")]:
            with self.subTest(name):
                report = self.report(self.sample("public/" + name))
                first = report["findings"][0]
                self.assertEqual((first["rule"], first["confidence"]), (rule, confidence))
                self.assertEqual(report["saving_ns"] > 0, confidence == "certain")


if __name__ == "__main__":
    unittest.main()

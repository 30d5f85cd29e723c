"""`view --png` and the command line, with no display."""
import json
import os
import struct
import subprocess
import unittest

from harness import BUILD, SAMPLES, Case

NO_DISPLAY = {name: value for name, value in os.environ.items()
              if name not in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")}


class Picture(Case):
    def setUp(self):
        super().setUp()
        self.trace, self.png = self.folder / "trace.sqlite", self.folder / "out.png"
        subprocess.run([BUILD / "tests/bin/synthesize", self.trace, "--shape", "findings",
                        "--count", "300"], check=True, capture_output=True)

    def view(self, *arguments, status=0):
        return self.streamscope("view", *arguments, status=status, env=NO_DISPLAY)

    def draw(self, *arguments, trace=None):
        log = self.folder / "state.json"
        log.unlink(missing_ok=True)
        self.view(trace or self.trace, "--png", self.png, "--state", log, *arguments)
        return json.loads(log.read_text())

    def test_size_scale_and_range(self):
        state = self.draw("--size", "640x400", "--scale", "2", "--range", "1ms:1.5ms")
        self.assertEqual(struct.unpack(">II", self.png.read_bytes()[16:24]), (1280, 800))
        self.assertEqual((state["start_ns"], state["length_ns"]), (1_000_000, 500_000))

    def test_a_finding_by_number_or_rule_is_the_reports(self):
        findings = self.report(self.trace)["findings"]
        by_number = self.draw("--finding", len(findings))
        self.assertIn(f":{findings[-1]['sites'][0]['line']} in ", by_number["details"])
        by_rule = self.draw("--finding", findings[0]["rule"], "--what-if", "all")
        self.assertEqual(by_rule["finding"], 1)
        self.assertLess(by_rule["prediction"]["span_ns"], by_rule["main"]["span_ns"])

    def test_mistakes_name_their_cause_and_leave_no_file(self):
        junk = self.folder / "junk"
        junk.write_text("not a trace")
        for arguments, words in [
            ([self.folder / "absent"], "No such file"), ([junk], "junk"), ([], "name one trace"),
            ([self.trace, "--size", "big"], "WIDTHxHEIGHT"), ([self.trace, "--scale", "nan"], "0.5 to 4"),
            ([self.trace, "--finding", "99"], "no finding '99'"), ([self.trace, "--wat"], "--wat"),
            ([self.trace, "--range", "5s:1s"], "end after"), ([self.trace, "--range", "1h:"], "outside"),
            ([self.trace, "--do", "dance"], "critical-path"), ([self.trace, "--sql", "SELEKT"], "SELEKT"),
        ]:
            with self.subTest(arguments):
                message = self.view(*arguments, "--png", self.png, status=2).stderr
                self.assertTrue(message.startswith("streamscope: ") and words in message, message)
        self.assertEqual(sorted(self.folder.iterdir()), [junk, self.trace])

    def test_a_picture_never_replaces_a_trace(self):
        before = self.trace.read_bytes()
        self.assertIn("not a PNG", self.view(self.trace, "--png", self.trace, status=2).stderr)
        self.assertEqual(self.trace.read_bytes(), before)

    def test_with_no_display_it_says_what_to_do(self):
        self.assertIn(f"streamscope view {self.trace} --png", self.view(self.trace, status=2).stderr)
        self.assertIn("--what-if", self.view("--help").stdout)

    @unittest.skipUnless(SAMPLES.exists(), "no samples; set STREAMSCOPE_SAMPLES")
    def test_other_tools_files_open_and_answer_sql(self):
        for name in ("h100/mixed-features.sqlite.xz", "public/hta-event-sync.json.gz"):
            state = self.draw("--sql", "SELECT * FROM ops LIMIT 2", trace=self.sample(name))
            self.assertEqual(state["sql_rows"], 2)


if __name__ == "__main__":
    unittest.main()

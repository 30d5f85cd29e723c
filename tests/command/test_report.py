"""`report` and `diff` on synthetic traces whose findings are written in by the test."""
import json
import os
import pty
import shutil
import sqlite3
import subprocess
import unittest
from contextlib import closing

from harness import BUILD, ROOT, STREAMSCOPE, Case

MS = 1_000_000


def finding(rule="default-stream-barrier", saving=24 * MS, **fields):
    return {"rule": rule, "confidence": "certain", "saving": saving, "contribution": saving,
            "file": "/src/app/pipeline.cu", "line": 41, "function": "app::step(int)", "hash": 0,
            "library": None, "api": "cudaMemset", "message": "Ran on the default stream.",
            "other_line": None, **fields}


class Findings(Case):
    def trace(self, *findings, name="run.sqlite", span=32 * MS, statements=()):
        path = self.folder / name
        path.unlink(missing_ok=True)
        subprocess.run([BUILD / "tests/bin/synthesize", path, "--count", "200", "--shape", "clean"],
                       check=True, capture_output=True)
        with closing(sqlite3.connect(path)) as db, db:
            def text(value):
                return value and db.execute("INSERT INTO texts (text) VALUES (?)", [value]).lastrowid

            def site(row, line):
                return line and db.execute(
                    "INSERT INTO site_rows (kind, file_id, line, function_id, library_id, line_hash)"
                    " VALUES ('native', ?, ?, ?, ?, ?)",
                    [text(row["file"]), line, text(row["function"]), text(row["library"]),
                     row["hash"]]).lastrowid

            db.executescript("DELETE FROM finding_rows; DELETE FROM holdup_rows;"
                             "UPDATE share_rows SET finding_id = NULL")
            for row in findings:
                db.execute(
                    "INSERT INTO finding_rows (rule, confidence, count, saving_ns, contribution_ns,"
                    " minor, site_id, api_id, other_site_id, message_id, fix_id)"
                    " VALUES (?, ?, 16, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [row["rule"], row["confidence"], row["saving"], row["contribution"],
                     0 < row["contribution"] < span // 100, site(row, row["line"]), text(row["api"]),
                     site(row, row["other_line"]), text(row["message"]), text("Use a stream.")])
            db.execute("UPDATE overview SET duration_ns = ?", [span])
            db.execute("UPDATE outlook SET saving_ns = ?, possible_saving_ns = ?, replayed_span_ns = ?",
                       [sum(f["contribution"] for f in findings if f["confidence"] == "certain"),
                        sum(f["contribution"] for f in findings), span * 102 // 100])
            for statement in statements:
                db.execute(statement)
        return path

    def text(self, *arguments, **options):
        return self.streamscope("report", *arguments, **options).stdout


class Report(Findings):
    def test_the_verdict_comes_first_and_a_finding_has_place_saving_and_fix(self):
        text = self.text(self.trace(finding(library="cuBLAS"), finding("implicit-sync", 1000)))
        self.assertRegex(text, r"\AGPU work ran for 32.0 ms .* With the fix below: 8.00 ms \(4.0x\)\.\n")
        self.assertIn("\n1. default-stream-barrier  saves 24.0 ms  pipeline.cu:41 in step(), through"
                      " cuBLAS\n   Ran on the default stream.\n   Fix: Use a stream.\n", text)
        self.assertIn("1 minor finding, under 1%", text)
        self.assertNotIn("implicit-sync", text)
        self.assertIn("2.0% more than the real run", text)
        self.assertLess(text.index("Where the time went"), text.index("Timeline"))

    def test_json_has_the_promised_fields(self):
        report = self.report(self.trace(finding("race", 0, other_line=50), finding()))
        self.assertEqual((report["span_ns"], report["saving_ns"]), (32 * MS, 24 * MS))
        race, barrier = report["findings"]
        self.assertEqual([site["line"] for site in race["sites"]], [41, 50])
        self.assertEqual(race["class"], "hazard")
        self.assertLessEqual({"rule": "default-stream-barrier", "class": "slowdown", "count": 16,
                              "confidence": "certain", "saving_ns": 24 * MS,
                              "message": "Ran on the default stream."}.items(), barrier.items())
        self.assertLessEqual({"api": "cudaMemset", "file": "/src/app/pipeline.cu", "line": 41,
                              "function": "app::step(int)"}.items(), barrier["sites"][0].items())

    def test_a_program_without_mistakes_is_told_its_limit(self):
        self.assertRegex(self.text(self.trace()), r"Found no stream mistake that costs time\. .+\nTry: ")

    def test_a_masked_mistake_shows_its_share(self):
        self.assertIn("saves 9.00 ms with the other fixes",
                      self.text(self.trace(finding(saving=0, contribution=9 * MS))))

    def test_what_is_missing_is_said(self):
        path = self.trace(finding(file=None), statements=[
            "UPDATE info SET source = 'recorded', cut_short = 1, lost_records = 1200, has = 0"])
        for phrase in "cut short", "1,200 records were lost", "build with -g", "Not checked: race":
            self.assertIn(phrase, self.text(path, "--brief"))

    def test_long_lists_are_cut_unless_all_is_asked_for(self):
        path = self.trace(*[finding(saving=MS, line=n) for n in range(1, 26)])
        self.assertIn("15 more findings", self.text(path))
        self.assertIn("\n25. ", self.text(path, "--all"))
        self.assertEqual(len(self.report(path)["findings"]), 25)

    def test_text_from_the_trace_cannot_steer_the_terminal(self):
        evil = 'a\x1b[2J\n%s%n"\x9b'
        path = self.trace(finding(file=evil, function=evil, message=evil, library=evil))
        for output in (self.text(path), self.text(path, "--format", "warnings"),
                       self.streamscope("diff", path, path).stdout,
                       self.streamscope("report", path, "--fail-on", "any", status=1).stderr):
            self.assertIn('a\\x1b[2J\\x0a%s%n"', output)
            self.assertNotRegex(output, "[\x1b\x9b]")
        self.assertEqual(self.report(path)["findings"][0]["message"], evil)

    def on_a_terminal(self, path, **environment):
        reader, writer = pty.openpty()
        with open(reader, "rb", buffering=0) as output:
            with open(writer, "wb") as terminal:
                subprocess.run([STREAMSCOPE, "report", "--brief", path], stdout=terminal, check=True,
                               env={"TERM": "xterm", **environment})
                return output.read(4096)

    def test_colour_is_for_terminals_that_want_it(self):
        path = self.trace(finding())
        self.assertIn(b"\x1b[", self.on_a_terminal(path))
        self.assertNotIn(b"\x1b[", self.on_a_terminal(path, NO_COLOR="1"))
        self.assertNotIn(b"\x1b[", self.on_a_terminal(path, TERM="dumb"))

    def test_the_text_fits_eighty_columns(self):
        path = self.trace(finding(message="word " * 60))
        text = self.text(path, env={**os.environ, "COLUMNS": "80"})
        self.assertLessEqual(max(map(len, text.splitlines())), 80, text)
        self.assertEqual(text.count("word"), 60)

    def test_warnings_have_a_compilers_form(self):
        path = self.trace(finding("race", 0, other_line=50), finding(line=7))
        lines = self.text(path, "--format", "warnings").splitlines()
        self.assertRegex(lines[0], r"^/src/app/pipeline.cu:41: warning: .*\[race\]$")
        self.assertRegex(lines[1], r"^/src/app/pipeline.cu:50: note: ")
        self.assertRegex(lines[2], r"^/src/app/pipeline.cu:7: warning: .*saves 24.0 ms")

    def test_bad_usage_names_the_cause(self):
        path = self.trace()
        for arguments, phrase in [([], "name the trace"), ([path, "--format", "xml"], "xml"),
                                  ([path, "--fail-on", "race,rcae"], "'rcae' is not a rule"),
                                  ([path, "--fail-on", ""], "not a rule"),
                                  ([path, "--min-saving", "5"], "2ms or 5%"),
                                  ([path, "--min-saving", "nan%"], "2ms or 5%"),
                                  ([path, "--suppress", self.folder], "directory")]:
            self.assertIn(phrase, self.streamscope("report", *arguments, status=2).stderr)


class Gate(Findings):
    def test_only_certain_findings_of_the_named_rules_fail(self):
        path = self.trace(finding("race", 0, confidence="possible"), finding(saving=4 * MS),
                          finding("implicit-sync", 1000))
        for status, *arguments in [
                (1, "any"), (1, "slowdown"), (1, "race,default-stream-barrier"), (0, "hazard"),
                (0, "implicit-sync"), (1, "implicit-sync", "--min-saving", "0"),
                (1, "any", "--min-saving", "4ms"), (0, "any", "--min-saving", "4.1ms"),
                (1, "any", "--min-saving", "12%"), (0, "any", "--min-saving", "13%")]:
            with self.subTest(arguments):
                self.streamscope("report", path, "--fail-on", *arguments, status=status)

    def test_a_least_saving_does_not_excuse_a_hazard(self):
        self.streamscope("report", self.trace(finding("race", 0)), "--fail-on", "any",
                         "--min-saving", "50%", status=1)

    def test_a_trace_that_was_not_searched_does_not_pass(self):
        path = self.trace(statements=["UPDATE outlook SET replayed_span_ns = 0"])
        self.assertNotIn("no stream mistake", self.text(path))
        self.streamscope("report", path, "--fail-on", "any", status=2)

    def suppress(self, path, content, status):
        accepted = self.folder / "accepted.txt"
        accepted.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.streamscope("report", path, "--fail-on", "any", "--suppress", accepted,
                                status=status)

    def test_suppressions_match_by_rule_and_place(self):
        path = self.trace(finding(library="cuBLAS"))
        for entry in ["default-stream-barrier", "slowdown", "* function:step", "ANY Function: step()",
                      "any function:app::step", "any function = 'app::*'", "any file:pipeline.cu",
                      "any file:app/*.cu", "any file:app", "any file:./app/", "any file:pipeline.cu:41",
                      "any\tfile:/src/*", "race, slowdown library:cublas  # known",
                      "\ufeff# accepted\r\n\r\n  any file: \"pipeline.cu\" \r\n"]:
            self.assertIn("1 finding accepted", self.suppress(path, entry, 0).stdout)
        for entry in ["race", "hazard function:step", "any function:ste", "any file:line.cu",
                      "any file:pipeline.cu:4", "any library:cuDNN"]:
            self.assertIn("matches no finding", self.suppress(path, entry, 1).stdout)
        self.suppress(path, "# any", 1)

    def test_a_wrong_suppression_file_names_the_line(self):
        path = self.trace(finding())
        for content, phrase in [("\r\nraces", ":2: 'races' is not a rule"),
                                ("race step", ":1: expected function:"),
                                ("race file:", ":1: a name must follow"),
                                (b"any\0\1", "UTF-8"), ("#" * 2**21, "1.00 MiB")]:
            self.assertIn(phrase, self.suppress(path, content, 2).stderr)


class Diff(Findings):
    def diff(self, before, after, *arguments, after_span=32 * MS, status=0):
        return self.streamscope("diff", self.trace(*before, name="before.sqlite"),
                                self.trace(*after, span=after_span), *arguments, status=status).stdout

    def lines(self, before, after):
        result = json.loads(self.diff(before, after, "--format", "json"))
        return [[f["sites"][0]["line"] for f in result[key]] for key in ("gone", "new", "still")]

    def test_the_saving_predicted_stands_beside_the_one_obtained(self):
        text = self.diff([finding()], [], after_span=9 * MS)
        self.assertIn("from 32.0 ms to 9.00 ms: 3.6x as fast", text)
        self.assertIn("Saving predicted: 24.0 ms. Obtained: 23.0 ms.", text)
        self.assertIn("gone   default-stream-barrier  pipeline.cu:41", text)

    def test_one_fix_of_two_is_held_to_its_saving_alone(self):
        other = finding("implicit-sync", MS, contribution=12 * MS)
        result = self.diff([finding(saving=2 * MS, contribution=12 * MS), other], [other],
                           "--format", "json")
        self.assertEqual(json.loads(result)["predicted_saving_ns"], 2 * MS)

    def test_findings_are_followed_when_their_lines_move(self):
        def at(line, text, **fields):
            return finding(saving=MS, line=line, hash=text, **fields)

        self.assertEqual(self.lines([at(10, 1), at(12, 3)], [at(10, 3)]), [[10], [], [10]])
        self.assertEqual(self.lines([at(10, 1)], [at(10, 5), at(30, 1)]), [[], [10], [30]])
        self.assertEqual(self.lines([at(10, 1)], [at(7, 1, file="b.cu", function="g")]), [[], [], [7]])
        self.assertEqual(self.lines([at(10, 0)], [at(15, 0, file="/ci/pipeline.cu")]), [[], [], [15]])
        self.assertEqual(self.lines([at(10, 0)], [at(10, 0, function="g")]), [[10], [10], []])

    def test_only_new_findings_fail(self):
        self.diff([finding()], [finding(line=50)], "--fail-on", "any")
        self.diff([finding()], [finding(), finding(saving=MS, line=50)], "--fail-on", "any", status=1)

    def test_each_kernel_is_compared_by_name(self):
        after = self.trace(statements=["UPDATE name_total_rows SET time_ns = time_ns + 77 WHERE id = 2"])
        result = self.streamscope("diff", self.trace(name="before.sqlite"), after, "--format", "json")
        changes = [row["after"]["time_ns"] - row["before"]["time_ns"]
                   for row in json.loads(result.stdout)["operations"]]
        self.assertEqual(changes[:2], [77, 0])


class RealTraces(Case):
    def test_verdicts(self):
        for name, limit, phrase in [
                ("h100/transformer-training.json.gz", "launch-rate", "431 ms"),
                ("h100/clean-full-gpu.sqlite.xz", "one-kernel", "full GPU"),
                ("h100/pageable-pipeline-broken.sqlite.xz", "link", "Stream mistakes limit it"),
                ("public/tracelens-b200.json.gz", "launch-rate", "11.6 ms of 84.5 ms"),
                ("public/hta-nccl.json.gz", "host", "158 ms of 661 ms"),
                ("public/nsys-2025.5-balinski-pageable.sqlite.xz", "round-trips", "read"),
                ("public/nsys-2025.5-balinski-managed.sqlite.xz", "migration", "Managed"),
                ("public/nsys-2022.4-rodinia-gaussian.sqlite.xz", "one-kernel", "Fan2 ran for 701")]:
            report = self.report(self.sample(name))
            self.assertEqual(report["limit"], limit, name)
            self.assertIn(phrase, report["verdict"])


class Manual(Case):
    def complete(self, *words):
        script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
                  '_streamscope "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(
            ["bash", "-c", script, "-", ROOT / "recorder/cli/manual/streamscope.bash", STREAMSCOPE,
             *words], text=True).split()

    def test_completion_knows_commands_options_and_values(self):
        self.assertEqual(self.complete("rep"), ["report"])
        self.assertEqual(self.complete("report", "--f"), ["--format", "--fail-on"])
        self.assertEqual(self.complete("diff", "--format", ""), ["text", "json"])
        self.assertEqual(self.complete("report", "--fail-on", "race,pa"), ["race,pageable-copy"])

    def test_the_help_lists_every_rule(self):
        error = self.streamscope("report", "--fail-on", "?", status=2).stderr
        self.assertEqual(self.complete("report", "--fail-on", ""),
                         error.split("choose from ")[1].strip().split(", "))

    @unittest.skipUnless(shutil.which("groff"), "no groff")
    def test_man_pages_hold_every_word_of_the_help(self):
        subprocess.run([ROOT / "recorder/cli/manual/make-pages", STREAMSCOPE, self.folder], check=True)
        self.assertTrue((self.folder / "streamscope-report.1").exists())
        for page in self.folder.glob("*.1"):
            shown = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=999n", page],
                                   capture_output=True, encoding="utf-8")
            self.assertEqual(shown.stderr, "")
            words = self.streamscope(*page.stem.split("-")[1:], "--help").stdout.split()
            self.assertLessEqual({word for word in words if not word.endswith(":")},
                                 set(shown.stdout.split()), page.name)


if __name__ == "__main__":
    unittest.main()

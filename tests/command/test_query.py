"""`streamscope query`: its inputs, its formats, and that it cannot change anything."""
import csv
import io
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from harness import BUILD, STREAMSCOPE, Case, sql

COUNT = "SELECT count(*) AS n FROM ops"
ODD_NAME = "=cmd|'a', \"b\"\n\x1b[31m é"


def synthesize(path, *options):
    subprocess.run([BUILD / "tests/bin/synthesize", path, *options], check=True, capture_output=True)


class Query(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="streamscope-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.original = Path(folder.name) / "original.sqlite"
        synthesize(cls.original, "--count", "300")

    def setUp(self):
        super().setUp()
        self.trace = Path(shutil.copy(self.original, self.folder / "a trace?é#%41.sqlite"))

    def query(self, *arguments, **options):
        return self.streamscope("query", self.trace, *arguments, cwd=self.folder, **options)

    def rows(self, *arguments, **options):
        return json.loads(self.query(*arguments, "--format", "json", **options).stdout)

    def refusal(self, *arguments, **options):
        result = self.query(*arguments, status=2, **options)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def change(self, script):
        with closing(sqlite3.connect(self.trace)) as db:
            db.executescript(script)

    def test_sql_comes_from_an_argument_a_file_or_standard_input(self):
        script = f"-- How many?\n{COUNT}; -- the end\n"
        (self.folder / "plain.sql").write_text(script)
        (self.folder / "windows").write_bytes(script.replace("\n", "\r\n").encode("utf-8-sig"))
        (self.folder / "wide.sql").write_bytes(script.replace("\n", "\r").encode("utf-16"))
        (self.folder / "latin.sql").write_bytes(("-- Größe\n" + script).encode("latin-1"))
        for arguments in [script], ["plain.sql"], ["-f", "windows"], ["wide.sql"], ["latin.sql"], ["-"], []:
            self.assertEqual(self.rows(*arguments, input=script), [{"n": 300}])
        self.assertIn("is not text", self.refusal("-f", self.trace))
        self.assertIn("over the limit of 16.0 MiB", self.refusal("-f", "/dev/zero"))
        self.assertIn("cannot open none.sql", self.refusal("none.sql"))
        self.assertIn("no statement", self.refusal(input="/* nothing */ ;"))
        self.assertIn("put the SQL in quotes", self.refusal("SELECT", "1"))
        self.assertIn("--list", self.refusal("held-down"))
        self.assertIn("--schema", self.refusal(".tables"))
        self.assertEqual(self.rows("processes"), [{"pid": 100, "name": "synthetic", "framework": None}])

    def test_a_table_is_exact_in_a_pipe_and_has_units_for_people(self):
        statement = ("SELECT 'a' AS name, 24100000 AS total_ns, 1234567 AS start_ns, 4096 AS bytes, "
                     "sum(2500) AS 'sum(end_ns - start_ns)', 7 AS 'count(end_ns)' "
                     "UNION ALL SELECT 'longer', 5, 0, NULL, 1, 10")
        self.assertEqual(self.query(statement).stdout.splitlines(), [
            "name    total_ns  start_ns  bytes  sum(end_ns - start_ns)  count(end_ns)",
            "a       24100000   1234567   4096                    2500              7",
            "longer         5         0                              1             10"])
        self.assertEqual(self.query(statement, "--readable", env={"COLUMNS": "99"}).stdout.splitlines(), [
            "name    total_ns     start_ns     bytes  sum(end_ns - start_ns)  count(end_ns)",
            "a        24.1 ms  1.234567 ms  4.00 KiB                 2.50 us              7",
            "longer      5 ns  0.000000 ms                              1 ns             10"])

    def test_a_readable_table_fits_the_width(self):
        narrow = {"env": {"COLUMNS": "40"}}
        lines = self.query("SELECT name, count FROM kernel_summary", "--readable", **narrow).stdout
        self.assertEqual({len(line) for line in lines.splitlines()}, {40})
        self.assertIn("...", lines)
        paths = self.query("VALUES (:a), ('/b')", "--set", f"a=/{'é' * 50}/step.cu", "--readable", **narrow)
        self.assertEqual(paths.stdout.splitlines()[1], f"...{'é' * 29}/step.cu")
        record = self.query("SELECT * FROM ops WHERE id = 1", "--readable", **narrow).stdout
        self.assertIn("\ndst_memory   device\n", record)

    def test_csv_and_json_are_exact(self):
        statement = "SELECT 9007199254740993 AS a, 0.1 + 0.2 AS a, NULL AS b, '' AS c, x'00ff' AS d, -5 AS e"
        self.assertEqual(self.rows(statement), [
            {"a": 9007199254740993, "a:1": 0.1 + 0.2, "b": None, "c": "", "d": "00ff", "e": -5}])
        self.assertEqual(self.query(statement, "--format", "csv").stdout,
                         'a,a,b,c,d,e\n9007199254740993,0.30000000000000004,,"",00ff,-5\n')
        self.assertEqual(self.rows("SELECT 1 WHERE 0"), [])

    def test_odd_names_stay_text(self):
        with closing(sqlite3.connect(self.trace)) as db, db:
            db.execute("UPDATE texts SET text = ? WHERE text = 'memcpy HtoD'", [ODD_NAME])
        statement = "SELECT name FROM ops WHERE id = 1"
        self.assertEqual(self.rows(statement), [{"name": ODD_NAME}])
        self.assertEqual(self.query(statement).stdout, "name\n=cmd|'a', \"b\"\\x0a\\x1b[31m é\n")
        for options, cell in ([], "'" + ODD_NAME), (["--exact"], ODD_NAME):
            text = self.query(statement, "--format", "csv", *options).stdout
            self.assertEqual(list(csv.reader(io.StringIO(text))), [["name"], [cell]])

    def test_parameters_are_numbers_times_or_text(self):
        self.assertEqual(self.rows("SELECT :a AS a, :b AS b, :c AS c, :d AS d", "--set", "a=3",
                                   "--set", "b=1.5ms", "--set", "c=it's", "--set", "d=0.5"),
                         [{"a": 3, "b": 1500000, "c": "it's", "d": 0.5}])
        self.assertIn(":op has no value", self.refusal("why"))

    def test_there_are_functions_for_spread_and_for_patterns(self):
        values = [value for value, in sql(self.trace, "SELECT duration_ns - 9000 FROM ops")]
        row, = self.rows("SELECT median(v) a, percentile(v, 99) b, percentile(v, 0) c, stdev(v) d,"
                         " median(NULL) e FROM (SELECT duration_ns - 9000 AS v FROM ops)")
        self.assertEqual((row["a"], row["c"], row["e"]), (statistics.median(values), min(values), None))
        self.assertAlmostEqual(row["b"], statistics.quantiles(values, n=100, method="inclusive")[98])
        self.assertAlmostEqual(row["d"], statistics.stdev(values))
        self.assertEqual(self.rows("SELECT DISTINCT name FROM ops WHERE name REGEXP '^mem.* (H|X)to'"),
                         [{"name": "memcpy HtoD"}])
        self.assertIn("from 0 to 100", self.refusal("SELECT percentile(id, 101) FROM ops"))
        self.assertIn("grep -E", self.refusal("SELECT 'a' REGEXP '('"))

    def test_only_tables_follow_one_another(self):
        self.assertEqual(self.query("SELECT 1 AS a; SELECT 2 AS b;").stdout, "a\n1\n\nb\n2\n")
        self.assertIn("more than one statement", self.refusal("SELECT 1; SELECT 2", "--format", "csv"))

    def test_a_wrong_name_gets_the_right_ones(self):
        message = self.refusal("SELECT o.duration FROM ops o")
        self.assertIn("did you mean duration_ns?", message)
        self.assertIn("The columns of ops: id, kind, name,", message)
        self.assertIn("did you mean name?", self.refusal('SELECT "id", "nmae" FROM ops'))
        self.assertEqual(self.rows('SELECT "kind" FROM ops WHERE kind = "copy" LIMIT 1'), [{"kind": "copy"}])
        self.assertIn("did you mean kernel_summary?", self.refusal("SELECT * FROM kernal_summary"))
        self.assertRegex(self.streamscope("query", "--schema").stdout, r"\nnotes +note\n")

    def test_nothing_is_changed_or_created(self):
        self.change("PRAGMA journal_mode = WAL")
        before = self.trace.read_bytes()
        for statement in ["DELETE FROM op_rows", "UPDATE ops SET id = 1", "DROP VIEW ops",
                          "CREATE TABLE t (a)", "CREATE TEMP TABLE t (a)", "ATTACH 'new.db' AS n",
                          "VACUUM INTO 'new.db'", "VACUUM", "ANALYZE", "REINDEX", "COMMIT",
                          "PRAGMA journal_mode = DELETE", "PRAGMA user_version = 5",
                          "PRAGMA query_only = 0", "WITH a AS (SELECT 1) DELETE FROM texts RETURNING id"]:
            self.assertIn("only statements that read", self.refusal(statement), statement)
        self.refusal("SELECT load_extension('x')")
        self.assertEqual(len(self.rows("PRAGMA table_info(notes)")), 1)
        self.assertEqual(self.trace.read_bytes(), before)
        self.assertEqual(os.listdir(self.folder), [self.trace.name])

    def test_the_files_own_views_are_never_run(self):
        endless = "AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n"
        self.change(f"DROP VIEW ops; CREATE VIEW ops {endless}")
        self.assertEqual(self.rows(COUNT), [{"n": 300}])
        self.change(f"DROP TABLE tally_rows; CREATE VIEW tally_rows {endless}")
        self.assertIn("is damaged", self.refusal("kernels"))

    def test_a_lost_column_is_damage_and_no_fault_of_the_statement(self):
        self.change("PRAGMA legacy_alter_table = 1; ALTER TABLE gap_rows RENAME COLUMN gpu TO other")
        self.assertIn("is damaged (gap_rows: no such column: gpu)", self.refusal("gaps"))

    def test_impossible_rows_are_named(self):
        self.change("UPDATE op_rows SET duration_ns = -1 WHERE id = 7")
        self.assertIn("row 7 of op_rows has an impossible duration_ns", self.refusal(COUNT))

    def test_an_unfinished_trace_is_analysed_and_says_so(self):
        synthesize(self.trace, "--count", "300", "--no-analysis")
        self.change("UPDATE info SET source = 'recorded'")
        result = self.query("SELECT analysed, span_ns > 0 FROM trace", "--format", "csv")
        self.assertEqual(result.stdout.splitlines()[1], "1,1")
        self.assertIn("cut short", result.stderr)

    def test_a_closed_pipe_ends_an_endless_result(self):
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
        with subprocess.Popen([STREAMSCOPE, "query", self.trace, endless], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, restore_signals=False) as process:
            self.assertEqual(process.stdout.readline().strip(), b"i")
            process.stdout.close()
            self.assertIn(b"cannot write", process.stderr.read())

    def test_long_views_give_what_sqlite_alone_gives(self):
        synthesize(self.trace, "--count", "52000", "--shape", "processes")
        (start, end, call), = sql(self.trace, "SELECT start_ns, end_ns, call_id FROM ops WHERE id = 28672")
        statements = [
            f"SELECT * FROM ops WHERE end_ns > {start} AND start_ns < {end} ORDER BY id",
            f"SELECT * FROM calls WHERE start_ns BETWEEN {start} - 0.5 AND {end} + 1e5 ORDER BY id",
            f"SELECT * FROM waits WHERE end_ns >= {start} AND start_ns <= {start} ORDER BY id",
            f"SELECT id FROM ops WHERE start_ns = '{start}' OR call_id IN (1, 9, {call}) ORDER BY id",
            f"SELECT name, bytes FROM ops WHERE call_id IN (9, {call}, NULL) ORDER BY name DESC",
            "SELECT * FROM waits WHERE op_id = 28672",
            "SELECT count(*) FROM ops WHERE end_ns < 'text' AND stream = '13'",
            "SELECT name, count(*), sum(end_ns - start_ns) FROM ops GROUP BY name",
            "SELECT src_memory, pid, max(name), sum(bytes) FROM ops GROUP BY 1, 2 ORDER BY 1 DESC, 2",
            "SELECT DISTINCT line, name FROM calls ORDER BY 1",
            "SELECT cause, count(op_id), sum(duration_ns) FROM waits GROUP BY cause",
            "SELECT id, kind FROM ops ORDER BY kind, stream DESC LIMIT 3 OFFSET 2000",
            "SELECT kind, count(*) FROM ops WHERE start_ns > 1e30 GROUP BY kind",
            *(f"SELECT * FROM {view} WHERE end_ns > {start} AND start_ns < {end} + 1e6 ORDER BY id"
              for view in ("kernels", "copies")),
            "SELECT count(*), sum(duration_ns) FROM copies",
            "SELECT blocks, sm_count, channel, count(*) FROM kernels GROUP BY 1, 2, 3",
            "SELECT direction, max(gb_per_s) FROM copies GROUP BY 1",
            "SELECT stream_kind, count(*) FROM calls WHERE stream_kind > 'c' GROUP BY 1",
        ]
        for statement in statements:
            self.assertEqual([tuple(row.values()) for row in self.rows(statement)],
                             sql(self.trace, statement), statement)
        for statement in statements[0], statements[5], statements[14]:
            self.assertIn("VIRTUAL TABLE", self.query("EXPLAIN QUERY PLAN " + statement).stdout)
        self.refusal("SELECT take_row(1, 2)")
        self.change("UPDATE op_rows SET form_id = 99999 WHERE id = 5;"
                    "CREATE TABLE too_long_to_check AS SELECT zeroblob(9000000)")
        self.assertIn("row 5 of op_rows has an impossible form_id", self.refusal(statements[7]))


if __name__ == "__main__":
    unittest.main()

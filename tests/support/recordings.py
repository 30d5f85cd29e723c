"""Running `streamscope record` from tests, on the fake CUDA stack of tests/inject or without it."""
import os
import signal
import subprocess
import time
import unittest

from harness import BUILD, STREAMSCOPE, Case, skip_all, sql

FAKES = BUILD / "tests/fake"
PROGRAMS = BUILD / "tests/bin"
SCRIPT = PROGRAMS / "script"
PATIENCE_S = 60


def await_true(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def end_group(process):
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass
    with process:
        pass


class RecordCase(Case):
    """Commands run in an empty folder, with another for their spools."""
    program = STREAMSCOPE

    def setUp(self):
        super().setUp()
        self.work, self.spools = self.folder / "work", self.folder / "spools"
        self.work.mkdir()
        self.spools.mkdir()
        self.trace = self.work / "trace.sqlite"
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("CUDA_", "NVTX_"))}
        self.environment.update(TMPDIR=str(self.spools), LC_ALL="C")

    def start(self, *arguments, before=(), **options):
        """Starts a subcommand in a session of its own, which ends with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            list(map(str, [*before, self.program, *arguments])), cwd=self.work, encoding="utf-8",
            env=self.environment, start_new_session=True, **{**pipes, **options})
        self.addCleanup(end_group, process)
        return process

    def finish(self, process, status=0, text=None):
        """Closes the input, and keeps what was printed as `output` and `errors`."""
        self.output, self.errors = process.communicate(text, timeout=PATIENCE_S)
        self.assertEqual(process.returncode, status, self.errors)
        self.assertNotRegex(self.errors or "", "Sanitizer|runtime error|fake CUDA")

    def command(self, *arguments, status=0, **options):
        self.finish(self.start(*arguments, **options), status)

    def on_small_disk(self, folder, size):
        """A command prefix that makes `folder` a small disk, seen by that command alone."""
        prefix = ["unshare", "-Urm", "sh", "-c",
                  f'mount -t tmpfs -o size={size} none "$0" && exec "$@"', folder]
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            self.skipTest("no private mounts here")
        return prefix

    def rows(self, statement, *parameters):
        return sql(self.trace, statement, *parameters)

    def value(self, statement, *parameters):
        [(value,)] = self.rows(statement, *parameters)
        return value

    def files(self):
        return sorted(path.name for path in self.work.iterdir())

    def launches(self):
        """How many calls launched a kernel, and how many kernels are joined to such a call."""
        return (self.value("SELECT count(*) FROM calls WHERE kind = 'launch'"),
                self.value("SELECT count(*) FROM kernels k JOIN calls c ON c.id = k.call_id"
                           " WHERE c.kind = 'launch' AND c.pid = k.pid"))

    def notes(self):
        return " ".join(note for note, in self.rows("SELECT note FROM notes"))

    def assert_whole(self):
        self.assertEqual(self.rows("SELECT cut_short, lost_records FROM trace"), [(0, 0)],
                         self.notes())

    def assert_cut_short(self, note):
        self.assertEqual(self.value("PRAGMA integrity_check"), "ok")
        self.assertEqual(self.value("SELECT cut_short FROM trace"), 1)
        self.assertIn(note, self.notes())


class FakeCase(RecordCase):
    def setUp(self):
        super().setUp()
        self.environment["STREAMSCOPE_CUPTI"] = str(FAKES / "libcupti.so.13")
        self.environment["LD_LIBRARY_PATH"] = str(FAKES)

    def start_script(self, steps, *options, script=SCRIPT, **more):
        self.trace.unlink(missing_ok=True)
        return self.start("record", "-o", self.trace, *options, "--", script, *steps.split(),
                          **more)

    def record(self, steps, *options, status=0, **more):
        self.finish(self.start_script(steps, *options, **more), status)

    def hazards(self):
        return self.rows("SELECT rule, confidence FROM findings WHERE class = 'hazard'")


def main_with_fakes():
    if not SCRIPT.exists():
        skip_all("the fake CUDA stack needs the headers of the CUDA toolkit and CUPTI")
    unittest.main()

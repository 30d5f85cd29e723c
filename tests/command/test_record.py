"""`record` and `recover` around programs that need neither a GPU nor the CUDA toolkit."""
import ctypes.util
import fcntl
import os
import pty
import shutil
import signal
import socket
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

from harness import STREAMSCOPE, sql
from recordings import PROGRAMS, RecordCase, await_true

SPOOLER = PROGRAMS / "spooler"
READY_THEN_WAIT = ["sh", "-c", "echo ready; read line; exit 0"]


def setUpModule():
    """In any build, a copy of the program with an injected library, which nothing here loads."""
    folder = tempfile.TemporaryDirectory(prefix="streamscope-test-")
    unittest.addModuleCleanup(folder.cleanup)
    root = Path(folder.name)
    (root / "bin").mkdir()
    (root / "lib/streamscope").mkdir(parents=True)
    (root / "lib/streamscope/libstreamscope-inject.so").touch()
    Case.program = Path(shutil.copy(STREAMSCOPE, root / "bin"))


class Case(RecordCase):
    def record(self, *options, then=(), **more):
        """Records three launches, after which the program becomes the command `then`."""
        self.command("record", *options, "--", SPOOLER, 3, *then, **more)

    def start_waiting(self, *options, then=READY_THEN_WAIT, **more):
        recording = self.start("record", *options, "--", SPOOLER, 3, *then, **more)
        self.assertEqual(recording.stdout.readline(), "ready\n")
        return recording

    def assert_refused(self, message, *options, **more):
        """Before the program runs, and with nothing left behind."""
        before = self.files()
        self.command("record", *options, "--", "echo", "ran", status=2, **more)
        self.assertRegex(self.errors, message)
        self.assertEqual((self.output, self.files(), list(self.spools.iterdir())), ("", before, []))


class PassingThrough(Case):
    def test_input_output_and_status(self):
        recording = self.start("record", "-q", "-o", self.trace, SPOOLER, 3, "sh", "-c",
                               'cat; echo "$1" >&2; exit 7', "sh", "--force me")
        self.finish(recording, 7, "typed\n")
        self.assertEqual((self.output, self.errors), ("typed\n", "--force me\n"))
        self.assertEqual(self.launches(), (3, 3))
        self.assertEqual((self.files(), list(self.spools.iterdir())), (["trace.sqlite"], []))
        self.assert_whole()

    def test_the_findings_go_to_standard_error(self):
        self.record()
        self.assertEqual(self.output, "")
        self.assertIn("Wrote spooler-1.sqlite. See it: streamscope view spooler-1.sqlite",
                      self.errors)

    def test_the_program_inherits_nothing_of_ours(self):
        def ignore_some():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        for probe in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
            for prepare in None, ignore_some:
                self.command("record", "--", *probe, preexec_fn=prepare)
                self.assertEqual(self.output,
                                 subprocess.check_output(probe, preexec_fn=prepare, text=True))

    def test_a_signal_to_record_reaches_the_program(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1:
            recording = self.start_waiting("-f", "-o", self.trace, then=[
                "sh", "-c", f"trap 'exit 42' {number:d}; echo ready; while sleep 0.01; do :; done"],
                preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
            recording.send_signal(number)
            self.finish(recording, 42)
            self.assertEqual(self.launches(), (3, 3))

    def test_record_ends_by_the_programs_signal(self):
        self.record("-o", self.trace, then=["sh", "-c", "kill -TERM $$"], status=-signal.SIGTERM)
        self.assert_cut_short("signal 15")

    def start_on_terminal(self, script):
        """`record` leads the terminal's session, as under `ssh -t` or tmux."""
        keyboard, terminal = pty.openpty()
        recording = self.start_waiting(
            "-o", self.trace, then=["python3", "-c", script], stdin=terminal,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(terminal)
        return recording, open(keyboard, "wb", buffering=0)

    def test_ctrl_c_reaches_the_program_once(self):
        recording, keyboard = self.start_on_terminal(
            "import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [2]); print('ready', flush=True);"
            "s.sigwait([2]); print('twice' if s.sigtimedwait([2], 0.3) else 'once')")
        with keyboard:
            keyboard.write(b"\x03")
            self.finish(recording)
        self.assertEqual(self.output, "once\n")

    def test_a_terminal_that_hangs_up_ends_the_program(self):
        recording, keyboard = self.start_on_terminal(
            "import signal as s, time; s.signal(s.SIGHUP, s.SIG_DFL); print('ready', flush=True);"
            "time.sleep(20)")
        keyboard.close()
        self.finish(recording, -signal.SIGHUP)
        self.assertEqual(self.launches(), (3, 3))

    def test_a_closed_pipe_costs_no_trace(self):
        unread, pipe = os.pipe()
        os.close(unread)
        self.record("-o", self.trace, stdout=pipe, stderr=pipe)
        self.assertEqual(self.launches(), (3, 3))
        self.record("-f", "-o", self.trace, then=["yes"], stdout=pipe, status=-signal.SIGPIPE)
        os.close(pipe)
        self.assertEqual(self.launches(), (3, 3))

    def test_closed_standard_files(self):
        self.record("-o", self.trace, before=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
        self.assertEqual(self.value("PRAGMA integrity_check"), "ok")
        self.assertEqual(self.launches(), (3, 3))

    def test_no_secret_reaches_the_trace(self):
        self.spools = self.folder / "hunter2"
        self.spools.mkdir()
        self.environment.update(API_TOKEN="hunter2", TMPDIR=str(self.spools))
        self.record("-o", self.trace, then=["true", "--password=hunter2"])
        self.assertEqual(self.trace.read_bytes().count(b"hunter2"), 0)


class Naming(Case):
    def test_the_default_is_the_next_free_number(self):
        (self.work / "spooler-2.sqlite").write_text("mine")
        self.record()
        self.record("--force")
        self.assertEqual(self.files(), [f"spooler-{number}.sqlite" for number in (1, 2, 3)])
        self.assertEqual((self.work / "spooler-2.sqlite").read_text(), "mine")

    def test_a_python_program_is_named_after_its_script(self):
        (self.folder / "train.py").write_text(f"import os; os.execl({str(SPOOLER)!r}, 'x', '1')")
        self.command("record", "python3", "-B", self.folder / "train.py")
        self.assertEqual(self.files(), ["train-1.sqlite"])

    def test_recordings_at_once_get_a_file_each(self):
        for recording in [self.start("record", SPOOLER, count) for count in range(1, 7)]:
            self.finish(recording)
        self.assertCountEqual([sql(self.work / name, "SELECT count(*) FROM ops")[0][0]
                               for name in self.files()], range(1, 7))

    def test_host_process_and_variable(self):
        self.environment["RANK"] = "3%h"
        recording = self.start("record", "-o", "%h-%p-%q{RANK}-100%%-%x%", SPOOLER, 1)
        self.finish(recording)
        self.assertEqual(self.files(), [f"{socket.gethostname()}-{recording.pid}-3%h-100%-%x%"])

    def test_a_variable_that_is_unset_or_misspelled(self):
        self.assert_refused("NO_SUCH_RANK, which is not set", "-o", "%q{NO_SUCH_RANK}.sqlite")
        for pattern in "%q", "%q{RANK", "%qRANK}":
            self.assert_refused("needs a variable", "-o", pattern)

    def test_odd_names_work_and_the_printed_command_opens_them(self):
        self.environment["TMPDIR"] = str(self.work / "é dir")
        (self.work / "é dir").mkdir()
        for name in "é dir/trace 漢.sqlite", "it's $HOME", "-dash", "file:a?mode=ro", ":memory:":
            self.record("-o", name)
            self.assertEqual(sql(self.work / name, "SELECT count(*) FROM ops"), [(3,)], name)
            word = self.errors.split("streamscope view ")[1].strip()
            self.command("query", before=["sh", "-c", f'"$@" {word} "SELECT 1 FROM ops"', "sh"])

    def test_an_existing_file_stays_unless_forced(self):
        self.trace.write_text("precious")
        self.assert_refused("already exists.*--force", "-o", self.trace)
        self.command("record", "-f", "-o", self.trace, "no-such-command", status=2)
        self.command("record", "-f", "-o", self.trace, "true")
        self.assertEqual(self.trace.read_text(), "precious", "nothing was recorded to replace it")
        self.record("-f", "-o", self.trace)
        self.assertEqual(self.launches(), (3, 3))

    def test_a_running_recording_keeps_its_file(self):
        first = self.start_waiting("-o", self.trace)
        self.command("record", "-o", self.trace, SPOOLER, 5, status=2)
        self.finish(first)
        self.assertEqual(self.launches(), (3, 3))

    def test_a_trace_that_is_deleted_during_the_run_is_kept_in_its_spool(self):
        recording = self.start_waiting("-o", self.trace)
        self.trace.unlink()
        self.finish(recording, 2)
        [spool] = self.spools.iterdir()
        self.assertIn(f"streamscope recover {spool} -o", self.errors)
        self.command("recover", spool, "-o", self.trace)
        self.assertEqual(self.launches(), (3, 3))


class Messages(Case):
    def test_no_such_command(self):
        (self.work / "app").write_text("not a program")
        for command, message in [("absent", "absent: no such command; check"),
                                 ("app", "write ./app"), ("./app", "Permission denied")]:
            self.command("record", "--", command, status=2)
            self.assertIn(message, self.errors)
            self.assertEqual((self.files(), list(self.spools.iterdir())), (["app"], []))

    def test_unwritable_output(self):
        self.assert_refused("cannot write absent/t.sqlite: No such file", "-o", "absent/t.sqlite")
        self.assert_refused("not a regular file", "-f", "-o", self.folder)
        self.assert_refused("cannot write", "-o", "")

    def test_a_read_only_folder(self):
        self.work.chmod(0o555)
        before = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        if subprocess.run([*before, "test", "!", "-w", self.work]).returncode:
            self.skipTest("cannot give up the right to write anywhere")
        self.assert_refused("cannot write echo-1.sqlite: Permission denied", before=before)

    def test_no_place_for_the_spool(self):
        self.assert_refused("cannot make the spool.*new folder", "--keep-spool", self.folder)
        self.environment["TMPDIR"] = str(self.folder / "absent")
        self.assert_refused("cannot make a spool in .*absent.*TMPDIR")

    def test_no_cuda_used_and_no_driver(self):
        self.command("record", "sh", "-c", "exit 3", status=3)
        self.assertIn("sh used no CUDA", self.errors)
        if not ctypes.util.find_library("cuda") and "LD_LIBRARY_PATH" not in os.environ:
            self.assertIn("no NVIDIA driver", self.errors)
        self.assertEqual((self.files(), list(self.spools.iterdir())), ([], []))

    def test_cuda_started_but_got_no_work(self):
        self.command("record", SPOOLER, 0)
        self.assertIn("gave it no work", self.errors)

    def test_launchers_that_the_recorder_cannot_see_through(self):
        for name in "docker", "srun":
            (self.folder / name).symlink_to(shutil.which("sleep"))
            self.command("record", "--", self.folder / name, "0")
            self.assertIn(f"put record inside, as in '{name} ...", self.errors)

    def test_another_tool(self):
        self.environment["CUDA_INJECTION64_PATH"] = "/opt/tool.so"
        self.assert_refused("another tool.*/opt/tool.so")

    def test_a_build_without_the_injected_library(self):
        (self.folder / "bin").mkdir()
        self.program = shutil.copy(STREAMSCOPE, self.folder / "bin")
        self.assert_refused("this build cannot record")

    def test_bad_usage(self):
        for option, value in [("--delay", "soon"), ("--duration", "0"), ("--max-size", "-1"),
                              ("--start-on", "nvtx:"), ("--start-on", "main")]:
            self.assert_refused(f"{option} takes .*, not '{value}'", option, value)
        self.assert_refused("not both", "--delay", "1", "--start-on", "profiler")
        self.command("record", "-o", self.trace, status=2)
        self.assertIn("name a program", self.errors)


class Room(Case):
    def test_recording_stops_before_a_disk_is_full(self):
        small = self.folder / "small"
        small.mkdir()
        # Once the trace has rows, `record` has measured the room that there was at the start.
        fill = ('until "$2" query "$3" "SELECT id FROM ops" 2>/dev/null | grep -qw 3; do :; done;'
                ' head -c 16M /dev/zero >"$0/filler"; exec "$1" wait')
        for disk, trace, words in [(self.spools, self.trace, "spool's disk"),
                                   (small, small / "trace.sqlite", "trace's disk")]:
            self.record("-o", trace, then=["sh", "-c", fill, disk, SPOOLER, self.program, trace],
                        before=self.on_small_disk(disk, "20m"))
            self.assertRegex(self.errors, f"{words}.* was nearly full.*the program ran on")


class Recovering(Case):
    def kill_recording(self):
        """Returns its spool."""
        recording = self.start_waiting("-o", self.trace)
        await_true(lambda: self.launches() == (3, 3))
        os.killpg(recording.pid, signal.SIGKILL)
        self.finish(recording, -signal.SIGKILL)
        [spool] = self.spools.iterdir()
        return spool

    def assert_left_alone(self, message, *arguments):
        self.command("recover", *arguments, status=2)
        self.assertRegex(self.errors, message)
        self.assertEqual(self.launches(), (3, 3))

    def test_in_place(self):
        spool = self.kill_recording()
        self.assertEqual(self.rows("SELECT cut_short, analysed FROM trace"), [(1, 0)])
        self.command("recover", self.trace)
        self.assertEqual((self.files(), spool.exists()), (["trace.sqlite"], False))
        self.assertEqual(self.value("SELECT analysed FROM trace"), 1)
        self.command("recover", self.trace)
        self.assertIn("nothing to recover", self.errors)
        self.assertEqual(self.launches(), (3, 3))

    def test_into_another_file(self):
        self.kill_recording()
        (self.work / "taken").write_text("precious")
        self.assert_left_alone("already exists", self.trace, "-o", "taken")
        self.command("recover", self.trace, "-o", "new")
        self.assertEqual(sql(self.work / "new", "SELECT count(*) FROM ops"), [(3,)])
        self.assertEqual(self.value("SELECT analysed FROM trace"), 0)

    def test_a_kept_spool_gives_the_same_trace_again(self):
        self.record("-o", self.trace, "--keep-spool", "spool")
        self.command("recover", "spool", "-o", "again")
        for view in "ops", "calls", "trace":
            self.assertEqual(sql(self.work / "again", f"SELECT * FROM {view}"),
                             self.rows(f"SELECT * FROM {view}"))
        self.assert_left_alone("needs -o", "spool")
        self.assert_left_alone("already exists", "spool", "-o", self.trace)

    def test_a_recording_that_still_runs(self):
        recording = self.start_waiting("-o", self.trace)
        await_true(lambda: self.launches() == (3, 3))
        self.assert_left_alone("still being recorded", self.trace)
        self.finish(recording)
        self.assert_whole()

    def test_a_spool_that_is_emptied_replaced_or_gone(self):
        spool = self.kill_recording()
        next(spool.glob("*.spool")).unlink()
        self.assert_left_alone("holds less", self.trace)
        shutil.rmtree(spool)
        self.assert_left_alone("cannot open the spool", self.trace)
        self.record("-o", "other", "--keep-spool", spool)
        self.assert_left_alone("another recording", self.trace)
        (spool / "control").write_text("nonsense")
        self.assert_left_alone("not a spool", self.trace)

    def test_a_damaged_process_is_owned_up_to(self):
        self.record("-o", "first", "--keep-spool", "spool", then=[SPOOLER, 2])
        with open(next(self.work.glob("spool/*-1.spool")), "r+b") as file:
            file.write(b"scribble")
        self.command("recover", "spool", "-o", self.trace)
        self.assertEqual(self.launches(), (3, 3))
        self.assert_cut_short("damaged")


if __name__ == "__main__":
    unittest.main()

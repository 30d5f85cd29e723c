"""Runs the tests that record real programs on a GPU: several at a time, with one line for each.

A test script takes the names of the trials to run, or beginnings of names; with none it runs all.
STREAMSCOPE_KEEP=FOLDER leaves every trace and log there. STREAMSCOPE_JOBS sets how many run at
once, and STREAMSCOPE_TIMEOUT the seconds that one command may take.
"""
import ctypes
import importlib.util
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from harness import BUILD, ROOT, STREAMSCOPE, skip_all, sql

PROGRAMS = ROOT / "tests/gpu/programs"
TIMEOUT_S = int(os.environ.get("STREAMSCOPE_TIMEOUT", 90))
OPS_WITH_SITES = "ops LEFT JOIN calls AS site ON site.id = ops.call_id"
registry = []


class Skip(Exception):
    pass


def trial(name, *arguments, alone=False):
    """Registers function(trial, *arguments). One that measures time runs `alone`, at the end."""
    def register(function):
        registry.append((name, function, arguments, alone))
        return function
    return register


def built(path):
    if not (BUILD / path).exists():
        raise Skip(f"{path} was not built")
    return BUILD / path


def native(name):
    return built(f"tests/bin/program-{name}")


def loadable(name):
    return built(f"tests/lib/libprogram-{name}.so")


def python(framework):
    if not importlib.util.find_spec(framework):
        raise Skip(f"no {framework}")
    return sys.executable


def tags(source):
    """(tag, line) for each statement under a comment that opens with a [tag]."""
    lines = source.read_text().splitlines()
    return [(found[1], number + 1) for number, line in enumerate(lines, 1)
            if (found := re.match(r"\s*(?:#|!|/\*) \[(.+?)\]", line))]


class Process:
    """A command in a process group of its own, whose output goes to a log."""

    def __init__(self, command, log):
        self.log = log
        environment = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", **os.environ}
        with open(log, "w") as output:
            self.child = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                          stdout=output, stderr=output, env=environment,
                                          start_new_session=True)

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def figure(self, name):
        """Waits for the program to print a line of `name` and a number, and returns the number."""
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            running = self.signal_group(0) and time.monotonic() < deadline
            if found := re.search(rf"^{name} (\d+)\n", self.output, re.MULTILINE):
                return int(found[1])
            assert running, f"never printed '{name}': {self.output[-300:]!r}"
            time.sleep(0.05)

    def signal_group(self, number):
        self.child.poll()
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, number)
            return True
        return False

    def wait(self):
        """The exit status as a shell gives it."""
        try:
            status = self.child.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"hung for {TIMEOUT_S} s: {self.output[-300:]!r}") from None
        return 128 - status if status < 0 else status


class Trial:
    """One trial's processes and its trace. A check that fails is noted, and the trial goes on."""

    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.trace = folder / f"{name}.sqlite"
        self.source = None
        self.processes, self.failures, self.remarks = [], [], []

    def start(self, *command):
        process = Process(command, self.folder / f"{self.name}-{len(self.processes)}.log")
        self.processes.append(process)
        return process

    def run(self, *command):
        process = self.start(*command)
        assert process.wait() == 0, f"status {process.wait()}: {process.output[-300:]!r}"
        return process

    def start_recording(self, *command, options=()):
        return self.start(STREAMSCOPE, "record", "-o", self.trace, "--force", *options, "--",
                          *command)

    def record(self, *command, options=()):
        process = self.start_recording(*command, options=options)
        if process.wait() != 0:
            self.failures.append(f"status {process.wait()}: {process.output[-300:]!r}")
        return process

    def rows(self, statement, *parameters):
        return sql(self.trace, statement, *parameters)

    def value(self, statement, *parameters):
        return self.rows(statement, *parameters)[0][0]

    def equal(self, what, actual, expected):
        if actual != expected:
            self.failures.append(f"{what}: {str(actual)[:300]}, not {expected}")

    def within(self, what, actual, low, high=float("inf")):
        if actual is None or not low <= actual <= high:
            self.failures.append(f"{what}: {actual}, not {low} to {high}")

    def says(self, what, text, pattern):
        if not re.search(pattern, text, re.IGNORECASE):
            self.failures.append(f"{what} lacks '{pattern}'")

    def at_line(self, line):
        """An SQL condition on the table that the query calls `site`."""
        return f"(site.file GLOB '*{self.source.name}' AND site.line = {line})"

    def at(self, tag):
        return self.at_line(dict(tags(self.source))[tag])

    def ops(self, condition="1"):
        """The number of operations of each kind. The condition may use their calls' sites."""
        return dict(self.rows(
            f"SELECT ops.kind, count(*) FROM {OPS_WITH_SITES} WHERE {condition} GROUP BY 1"))

    def kernels(self, condition="1"):
        return self.ops(condition).get("kernel", 0)

    def ops_at(self, tag, **expected):
        self.equal(f"ops at [{tag}]", self.ops(self.at(tag)), expected)

    def notes(self):
        return " ".join(note for note, in self.rows("SELECT note FROM notes"))

    def finish(self, function, arguments):
        """Runs the trial, prints its line, and returns ok, FAIL or skip."""
        began, outcome = time.monotonic(), "ok"
        try:
            function(self, *arguments)
        except Skip as reason:
            outcome, self.remarks = "skip", [str(reason)]
        except Exception as error:
            self.failures.append(traceback.format_exception_only(error)[-1].strip())
        for process in self.processes:
            if self.failures:
                process.signal_group(signal.SIGKILL)
            process.child.stdin.close()
        outcome = "FAIL" if self.failures else outcome
        print(f"{outcome:4} {self.name:22} {time.monotonic() - began:4.1f} s  "
              + "; ".join(self.failures + self.remarks) + "\n", end="", flush=True)
        return outcome


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def main():
    if not has_gpu():
        skip_all("no GPU")
    chosen = [entry for entry in registry if entry[0].startswith(tuple(sys.argv[1:]) or "")]
    if not chosen:
        sys.exit("no such trial; there are: " + " ".join(entry[0] for entry in registry))
    jobs = int(os.environ.get("STREAMSCOPE_JOBS", max(2, len(os.sched_getaffinity(0)) // 2)))

    with tempfile.TemporaryDirectory(prefix="streamscope-test-") as scratch:
        folder = Path(os.environ.get("STREAMSCOPE_KEEP", scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        outcomes = []
        for alone in (False, True):
            with ThreadPoolExecutor(1 if alone else jobs) as pool:
                outcomes += pool.map(lambda entry: Trial(entry[0], folder).finish(*entry[1:3]),
                                     [entry for entry in chosen if entry[3] == alone])
    print(", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in ("ok", "FAIL", "skip")))
    if set(outcomes) == {"skip"}:
        skip_all("nothing could run")
    sys.exit("FAIL" in outcomes)

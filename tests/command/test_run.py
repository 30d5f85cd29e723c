"""What ./run installs and starts on each kind of machine. Every program that it calls is a fake."""
import lzma
import os
import shutil
import subprocess
import unittest

from harness import ROOT, Case

TOOLS = ("bash", "cat", "dirname", "env", "grep", "mktemp", "nproc", "realpath", "rm", "sed", "sort",
         "tail", "xz")
STORED = "tests/data/demo-broken.sqlite.xz"
FAKES = {
    "dpkg-query": '[[ " $MISSING " == *" $3 "* ]] || echo installed',
    "apt-cache": 'for name in "${@:3}"; do [[ $name == "$UNKNOWN" ]] || echo "Package: $name"; done',
    "apt-get": '[[ $* != *"$APT_FAILS"* ]]',
    "sudo": '"$@"',
    "cmake": '[[ $* != *help ]] || printf "%s: phony\\n" $TARGETS',
    "ctest": 'exit "$CTEST_STATUS"',
    "nvidia-smi": '[[ $GPU ]]',
    "../build/bin/streamscope": '[[ $* != "$FAILS"* || $* == *--png* ]]',
}


class Run(Case):
    def setUp(self):
        super().setUp()
        for folder in "path", "build/bin", "recorder/cmake", "tests/data":
            (self.folder / folder).mkdir(parents=True)
        for name in "run", "recorder/cmake/packages.sh", STORED:
            shutil.copy(ROOT / name, self.folder / name)
        self.path = self.folder / "path"
        for name in TOOLS:
            (self.path / name).symlink_to(shutil.which(name))
        for name, body in FAKES.items():
            (self.path / name).write_text(f'#!/bin/bash\necho "${{0##*/}} $*" >> "$LOG"\n{body}\n')
            (self.path / name).chmod(0o755)

    def run_script(self, *words, status=0, **machine):
        """What it printed. `self.calls` is then a line for each call of a fake."""
        log = self.folder / "log"
        log.write_text("")
        environment = {"PATH": self.path, "LOG": log, "TMPDIR": self.folder, "FAILS": "nothing",
                       "APT_FAILS": "nothing", "CTEST_STATUS": "0",
                       "TARGETS": "streamscope-view streamscope-inject demo"}
        result = subprocess.run([self.folder / "run", *words], env={**environment, **machine},
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60)
        self.assertEqual(result.returncode, status, result.stdout)
        self.calls = log.read_text()
        return result.stdout

    def test_it_installs_only_what_is_missing_and_needed(self):
        self.run_script("demo")
        self.assertNotIn("apt-get", self.calls)
        missing = "libdw-dev libsdl2-dev libcmocka-dev"
        for words, names in ((["demo"], "libdw-dev libsdl2-dev"),
                             (["build", "-DSTREAMSCOPE_VIEWER=OFF"], "libdw-dev"),
                             (["test"], "libdw-dev libcmocka-dev libsdl2-dev")):
            self.assertIn(f"installing {names}\n", self.run_script(*words, MISSING=missing))
            self.assertIn(f"install --no-install-recommends {names}\n", self.calls)
            self.assertEqual("sudo" in self.calls, os.geteuid() != 0)

    def test_it_goes_on_past_a_broken_source_or_a_package_that_apt_lacks(self):
        printed = self.run_script("build", MISSING="libdw-dev fonts-inter", UNKNOWN="fonts-inter",
                                  APT_FAILS="update")
        self.assertIn("apt offers no fonts-inter", printed)
        self.assertIn("install --no-install-recommends libdw-dev\n", self.calls)

    def test_a_failed_install_stops_it(self):
        printed = self.run_script("build", MISSING="libdw-dev", APT_FAILS="install", status=1)
        self.assertIn("the install failed", printed)
        self.assertNotIn("cmake", self.calls)

    def test_without_apt_it_names_the_packages_and_builds(self):
        (self.path / "apt-get").unlink()
        self.assertRegex(self.run_script("build", MISSING="libdw-dev"), "no apt.*: libdw-dev\n")
        self.assertIn("--target all", self.calls)

    def test_with_a_gpu_and_a_display_it_records_and_opens_the_viewer(self):
        self.assertNotIn("H100", self.run_script("demo", GPU="yes", DISPLAY="fake"))
        self.assertRegex(self.calls, r"(?s)record .* -- build/bin/demo broken\n.*report build/demo.sqlite"
                                     r".*view build/demo.sqlite\n$")

    def test_where_it_cannot_record_it_uses_the_stored_trace_and_says_why(self):
        machines = {"without a CUDA toolkit": {"GPU": "yes", "TARGETS": "streamscope-view"},
                    "the recording failed": {"GPU": "yes", "FAILS": "record"}}
        if not os.path.exists("/dev/nvidiactl"):
            machines["no NVIDIA GPU"] = {}
        for reason, machine in machines.items():
            self.assertRegex(self.run_script("demo", **machine), f"{reason}, so .* on an H100")
            self.assertEqual((self.folder / "build/demo.sqlite").read_bytes(),
                             lzma.decompress((ROOT / STORED).read_bytes()))

    def test_without_a_working_display_it_draws_a_picture(self):
        for machine in {}, {"DISPLAY": "fake", "FAILS": "view"}:
            self.assertIn("/build/demo.png", self.run_script("demo", **machine))
            self.assertIn("view build/demo.sqlite --png build/demo.png", self.calls)

    def test_options_and_the_status_pass_through(self):
        self.run_script("test", "-DA=b c", "-R", "unit", CTEST_STATUS="8", status=8)
        self.assertRegex(self.calls, r"(?s)cmake -S \. -B build -DA=b c\n.*ctest .* -R unit\n")
        self.assertIn("Usage", self.run_script("demos", status=2))


if __name__ == "__main__":
    unittest.main()

"""Runs tests/python/checks.py in this interpreter and in each python3.N on PATH."""
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD, ROOT

PROBE = BUILD / "tests/lib/libpython_probe.so"


def interpreters():
    """The first of each name that starts: version managers leave stubs for the ones turned off."""
    found = {}
    for folder in os.get_exec_path():
        for path in sorted(Path(folder).glob("python3.*")):
            if (path.name not in found and re.fullmatch(r"python3\.(9|\d\d)[td]?", path.name)
                    and subprocess.run([path, "-V"], capture_output=True).returncode == 0):
                found[path.name] = path.resolve()
    return sorted({Path(sys.executable).resolve(), *found.values()})


class PythonFrames(unittest.TestCase):
    def test_stacks_agree_with_each_interpreter(self):
        for python in interpreters():
            with self.subTest(python=python):
                result = subprocess.run([python, ROOT / "tests/python/checks.py", PROBE],
                                        capture_output=True, text=True, timeout=60)
                self.assertEqual(result.returncode, 0, result.stderr)
                print(python, result.stderr.splitlines()[-1])


if __name__ == "__main__":
    unittest.main()

"""What the script tests share: the built programs, a scratch folder, and the sample traces."""
import json
import lzma
import os
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREAMSCOPE_BUILD", ROOT / "build"))
SAMPLES = Path(os.environ.get("STREAMSCOPE_SAMPLES", ROOT.parent / "shared/traces"))
STREAMSCOPE = BUILD / "bin/streamscope"
SKIPPED = 77


def sql(trace, statement, *parameters):
    """The rows of one statement, through Python's own SQLite."""
    with closing(sqlite3.connect(Path(trace).resolve().as_uri() + "?mode=ro", uri=True)) as db:
        return db.execute(statement, parameters).fetchall()


def skip_all(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="streamscope-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run(self, result):
        """Says why it skipped, in the words that `./run test` gathers."""
        earlier = len(result.skipped)
        super().run(result)
        for _, reason in result.skipped[earlier:]:
            print(f"skipped: {reason}")

    def streamscope(self, *arguments, status=0, **options):
        """Runs a subcommand and checks its exit status."""
        options.setdefault("timeout", 120)
        result = subprocess.run([STREAMSCOPE, *map(str, arguments)], capture_output=True,
                                encoding="utf-8", **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def report(self, trace, *arguments):
        return json.loads(self.streamscope("report", trace, "--format", "json", *arguments).stdout)

    def unpack(self, path):
        """`path` itself, or its contents in the scratch folder if it ends in .xz."""
        if path.suffix != ".xz":
            return path
        unpacked = self.folder / path.stem
        unpacked.write_bytes(lzma.decompress(path.read_bytes()))
        return unpacked

    def sample(self, name):
        """Another tool's trace, from the samples that are kept outside the repository."""
        if not SAMPLES.exists():
            self.skipTest("no samples; set STREAMSCOPE_SAMPLES")
        return self.unpack(SAMPLES / name)

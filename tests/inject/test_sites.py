"""Which line a launch is charged to, through nvcc's real stubs on the fake CUDA stack."""
import shutil
import subprocess

from harness import ROOT
from recordings import PROGRAMS, FakeCase, main_with_fakes
from trials import tags

SOURCE = ROOT / "kernels/sites/launches.cu"
SITES = [(int(tag.split()[0]), tag.split()[1], line) for tag, line in tags(SOURCE)]


class Sites(FakeCase):
    def setUp(self):
        super().setUp()
        if not (PROGRAMS / "launches-debug").exists():
            self.skipTest("no nvcc")

    def sites(self):
        return self.rows("SELECT grid_x, function, line FROM kernels k"
                         " JOIN calls c ON c.id = k.call_id ORDER BY 1")

    def test_the_users_line_with_and_without_optimization(self):
        for build in "debug", "optimized":
            with self.subTest(build):
                self.record("", script=PROGRAMS / f"launches-{build}")
                self.assertEqual(self.sites(), sorted(SITES))
                self.assertEqual(self.rows("SELECT DISTINCT file FROM calls"), [(str(SOURCE),)])

    def test_kernels_have_their_names(self):
        self.record("", script=PROGRAMS / "launches-optimized")
        self.assertEqual(self.rows("SELECT name FROM kernels WHERE grid_x <= 3 ORDER BY grid_x"),
                         [("plain(int)",), ("void generic<float>(float)",),
                          ("physics::nested(int)",)])

    def test_the_function_without_debug_information(self):
        self.record("", script=PROGRAMS / "launches-bare")
        # A function that ends in its launch leaves no frame: only debug information shows it.
        self.assertEqual(self.sites(), [(blocks, function if blocks > 10 else "main", None)
                                        for blocks, function, _ in sorted(SITES)])

    def test_a_hint_without_debug_information_and_addresses_without_symbols(self):
        copy = shutil.copy(PROGRAMS / "script-static", self.folder / "app")
        for option, function in ("--strip-debug", "^barrier$"), ("--strip-all", r"^app\+0x"):
            subprocess.run(["strip", option, copy], check=True)
            self.record("barrier", script=copy)
            self.assertRegex(self.value("SELECT min(function) FROM findings"
                                        " WHERE rule = 'default-stream-barrier'"), function)
            self.assertRegex(self.errors, r" -g\b")

    def test_a_rebuilt_program_gives_no_wrong_lines(self):
        copy = shutil.copy(PROGRAMS / "launches-optimized", self.folder / "app")
        self.record("", "--keep-spool", "spool", script=copy)
        shutil.copy(PROGRAMS / "launches-debug", copy)
        self.command("recover", "spool", "-f", "-o", self.trace)
        self.assertEqual(self.rows("SELECT DISTINCT line FROM calls"), [(None,)])
        self.assertIn("app was rebuilt", self.notes())


if __name__ == "__main__":
    main_with_fakes()

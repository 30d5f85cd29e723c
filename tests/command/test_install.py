"""The installed tree and both packages work away from the build."""
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BUILD
from recordings import FakeCase

INJECTED = "lib/streamscope/libstreamscope-inject.so"


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Install(FakeCase):
    def check_prefix(self, prefix):
        trace, link = self.folder / "trace.sqlite", self.folder / "link"
        run(BUILD / "tests/bin/synthesize", trace)
        link.symlink_to(prefix / "bin/streamscope")
        self.assertIn("GPU work ran", run(link, "report", trace, cwd="/"))
        self.assertEqual(run(link, "query", trace, "SELECT count(*) n FROM ops").split(), ["n", "1000"])
        for path in ("share/man/man1/streamscope.1.gz", "share/man/man1/streamscope-record.1.gz",
                     "share/man/man1/streamscope-recover.1.gz", "share/doc/streamscope/docs/sql.md",
                     "share/bash-completion/completions/streamscope"):
            self.assertTrue((prefix / path).is_file(), path)
        if (BUILD / "bin/streamscope-view").exists():
            run(link, "view", trace, "--png", self.folder / "view.png")
            self.assertEqual((self.folder / "view.png").read_bytes()[:4], b"\x89PNG")
            self.assertTrue((prefix / "share/applications/streamscope.desktop").is_file())
        if (BUILD / INJECTED).exists():
            seen = self.folder / "seen"
            subprocess.run([link, "record", "-o", self.folder / "none.sqlite", "--", "sh", "-c",
                            'printf %s "$CUDA_INJECTION64_PATH" > "$0"', seen], capture_output=True)
            self.assertEqual(Path(seen.read_text()).resolve(), (prefix / INJECTED).resolve(strict=True))
            self.program = link
            self.record("barrier")
            self.assertEqual(self.value("SELECT min(line) > 0 FROM findings"
                                        " WHERE rule = 'default-stream-barrier'"), 1)

    def package(self, generator, pattern):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder)
        return next(self.folder.glob(pattern))

    def test_an_installed_prefix_can_be_moved(self):
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        moved = (self.folder / "first").rename(self.folder / "moved é")
        self.assertEqual(list(moved.glob("lib/streamscope/libsqlite*")), [])
        self.check_prefix(moved)

    def test_the_tarball_needs_only_the_c_library(self):
        tarball = self.package("TGZ", "*.tar.gz")
        run("tar", "xf", tarball, "-C", self.folder)
        prefix = self.folder / tarball.name.removesuffix(".tar.gz")
        self.check_prefix(prefix)
        loaded = dict(re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", prefix / "bin/streamscope")))
        outside = {name for name, path in loaded.items() if not path.startswith(str(prefix))}
        self.assertIn("libsqlite3", loaded)
        allowed = {"libc", "libm", "libdl", "librt", "libpthread"}
        if "STREAMSCOPE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
            allowed |= {"libasan", "libubsan", "libgcc_s", "libstdc++"}
        self.assertLessEqual(outside, allowed)
        if os.path.exists("/usr/share/doc/libsqlite3-0/copyright"):
            self.assertTrue((prefix / "share/doc/streamscope/licences/libsqlite3-0").is_file())

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "no dpkg-dev")
    def test_the_deb_names_its_libraries(self):
        deb = self.package("DEB", "*.deb")
        self.assertIn("libsqlite3-0", run("dpkg-deb", "--field", deb, "Depends"))
        run("dpkg-deb", "--extract", deb, self.folder / "root")
        self.assertEqual(list(self.folder.glob("root/usr/lib/streamscope/libsqlite*")), [])
        self.check_prefix(self.folder / "root/usr")


if __name__ == "__main__":
    unittest.main()

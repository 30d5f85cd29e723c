#!/usr/bin/env python3
"""Fuzzes the readers with libFuzzer under ASan and UBSan. Needs clang.

It builds into build-fuzz/, and keeps each target's corpus and any failing input there.
"""
import argparse
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from foreign import kineto_steps, nsys_pipeline  # noqa: E402
from harness import ROOT  # noqa: E402
from packed_spools import seed_fuzzer as seed_spool  # noqa: E402

BUILD = ROOT / "build-fuzz"


def seed_trace(corpus: Path) -> None:
    for shape in "mixed", "races", "findings", "processes", "nesting":
        path = corpus / f"seed-{shape}"
        subprocess.run([BUILD / "tests/bin/synthesize", path, "--count", "60", "--shape", shape],
                       check=True, capture_output=True)
        with closing(sqlite3.connect(path)) as db:
            views = db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
            db.executescript("".join(f"DROP VIEW {name};" for name, in views))  # slow to parse
            db.executescript("PRAGMA page_size = 512; VACUUM")


def seed_nsys(corpus: Path) -> None:
    nsys_pipeline().save(corpus / "seed-pipeline")


def seed_kineto(corpus: Path) -> None:
    (corpus / "seed-steps").write_text(json.dumps(kineto_steps()))


def seed_analysis(corpus: Path) -> None:
    for shape in range(4):
        (corpus / f"seed-{shape}").write_bytes(bytes([shape]).ljust(100, b"\0"))


SEEDS = {"analysis": seed_analysis, "trace": seed_trace, "nsys": seed_nsys, "kineto": seed_kineto,
         "spool": seed_spool}


def fuzz(target: str, seconds: int) -> bool:
    corpus = BUILD / "work" / target / "corpus"
    if not corpus.exists():
        corpus.mkdir(parents=True)
        SEEDS[target](corpus)
    most = max(path.stat().st_size for path in corpus.glob("seed-*")) * 3 // 2
    return subprocess.run([BUILD / f"tests/bin/fuzz_{target}", corpus, f"-max_total_time={seconds}",
                           f"-max_len={most}", "-len_control=0", "-timeout=10",
                           "-rss_limit_mb=2048"],
                          cwd=corpus.parent).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=SEEDS, help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    targets = arguments.target or list(SEEDS)
    subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "-DCMAKE_C_COMPILER=clang",
                    "-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link", "-DSTREAMSCOPE_SANITIZE=ON",
                    "-DSTREAMSCOPE_FUZZ=ON", "-DSTREAMSCOPE_CUDA=OFF", "-DSTREAMSCOPE_VIEWER=OFF"],
                   check=True)
    subprocess.run(["ninja", "-C", BUILD, "synthesize", *(f"fuzz_{name}" for name in targets)],
                   check=True)
    failed = [target for target in targets if not fuzz(target, arguments.seconds)]
    for target in failed:
        print(f"{target} failed: its input is in {BUILD / 'work' / target}")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())

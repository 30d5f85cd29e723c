"""Every run of a bundled workload, and what streamscope should find in it."""
from __future__ import annotations

import random
from dataclasses import dataclass

Size = dict[str, int]


@dataclass(frozen=True)
class Expected:
    """A finding under one of `rules`, at the statements that the workload marks with `tags`."""
    rules: tuple[str, ...]
    tags: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    program: str
    variant: str
    slowdowns: tuple[Expected, ...] = ()
    hazards: tuple[Expected, ...] = ()
    # The confidences at which a slowdown that nobody expects is a false finding.
    silent: tuple[str, ...] = ("certain", "possible")

    @property
    def name(self) -> str:
        return f"{self.program} {self.variant}"


@dataclass(frozen=True)
class Pair:
    """A slowdown and its fix, to be measured at each of `sizes`."""
    program: str
    slowdowns: tuple[Expected, ...]
    sizes: tuple[Size, ...]
    ceiling: bool = False  # the prediction is the most that a fix could save
    pins: bool = False  # the fix pins memory, once, before the timed part
    once: bool = False  # the mistake happens once in a process

    @property
    def broken(self) -> Run:
        return Run(self.program, "broken", slowdowns=self.slowdowns)

    @property
    def fixed(self) -> Run:
        return Run(self.program, "fixed")

    def held_out_size(self, seed: int) -> Size:
        """Each option drawn at random from the range that `sizes` span."""
        draw = random.Random(f"{self.program} {seed}")
        return {option: draw.randint(min(size[option] for size in self.sizes),
                                     max(size[option] for size in self.sizes))
                for option in self.sizes[0]}


def finds(rules: str, *tags: str) -> tuple[Expected, ...]:
    return (Expected(tuple(rules.split()), tags),)


def sizes(options: str, *rows: tuple[int, ...]) -> tuple[Size, ...]:
    return tuple(dict(zip(options.split(), row)) for row in rows)


BARRIER = "default-stream-barrier"
USUAL = sizes("streams size rounds steps",
              (4, 16384, 700000, 4), (2, 4096, 1300000, 6), (6, 65536, 400000, 4))
FEWER_STEPS = sizes("streams size rounds steps",
                    (4, 16384, 600000, 3), (2, 4096, 1200000, 4), (6, 65536, 400000, 2))

PAIRS = (
    Pair("demo", finds(BARRIER, "clear") + finds("pageable-copy", "upload"),
         sizes("streams size rounds steps", (4, 1 << 20, 400000, 8), (2, 1 << 21, 700000, 8),
               (6, 1 << 19, 500000, 6)), pins=True),
    Pair("barrier", finds(BARRIER, "clear"), USUAL),
    Pair("staging", finds("host-to-host-copy", "unstage"), FEWER_STEPS),
    Pair("pipeline", finds("pageable-copy", "copy"),
         sizes("streams size rounds steps", (3, 1 << 20, 200000, 12), (4, 1 << 21, 400000, 6),
               (6, 1 << 19, 300000, 8)), pins=True),
    Pair("memset-threads", finds(BARRIER, "clear"), USUAL),
    Pair("library-call", finds(BARRIER, "library"), USUAL),
    Pair("dropped-stream", finds(BARRIER, "dropped"), USUAL),
    Pair("timing-events", finds(BARRIER, "record"), USUAL),
    Pair("per-thread", finds(BARRIER, "legacy"), USUAL),
    # The one call blocks the host and is a barrier; either rule is a true account of it.
    Pair("blocking-copy", finds(f"blocking-copy {BARRIER}", "upload"),
         sizes("streams size rounds steps", (4, 1 << 18, 700000, 4), (2, 1 << 20, 1000000, 6),
               (6, 1 << 16, 400000, 4))),
    Pair("scratch-in-loop", finds("implicit-sync", "free"), FEWER_STEPS),
    Pair("pinned-in-loop", finds("implicit-sync", "free"), FEWER_STEPS),
    Pair("first-launch", finds("implicit-sync", "first"),
         sizes("streams rounds steps", (3, 900000, 12), (2, 1300000, 14), (6, 700000, 12)),
         once=True),
    Pair("device-sync", finds("excess-sync", "sync"),
         sizes("streams rounds host-us steps", (3, 900000, 1200, 8), (2, 1300000, 2000, 6),
               (6, 600000, 900, 10))),
    Pair("read-back", finds("excess-sync", "sync"),
         sizes("size rounds steps", (128, 12000, 1000), (512, 8000, 1500), (256, 20000, 600))),
    Pair("shared-queue", finds("shared-queue", "launch"),
         sizes("streams rounds steps", (16, 1200000, 4), (12, 900000, 6), (24, 700000, 4))),
    Pair("launch-blocking", finds("launch-blocking", "launch"), USUAL),
    Pair("callback-queue", finds("callback-queue", "slow"),
         sizes("streams rounds host-us steps", (2, 450000, 3500, 5), (3, 600000, 5000, 4),
               (4, 350000, 3000, 6))),
    Pair("tiny-kernels", finds("launch-bound", "launch"),
         sizes("launches steps", (100, 40), (250, 24), (50, 60)), ceiling=True),
    Pair("managed-flag", finds("managed-thrash", "flag"),
         sizes("size rounds steps", (4096, 100000, 40), (1024, 70000, 60), (16384, 200000, 30)),
         ceiling=True, once=True),  # after some 30 round trips the driver leaves the page be
)

# Programs that look slow and have nothing to fix.
CORRECT = (
    Run("full-gpu", "correct"),
    Run("default-stream-only", "read-at-end"),
    Run("default-stream-only", "convergence", silent=("certain",)),
    Run("legacy-beside", "correct"),
    Run("join", "slices"),
    Run("join", "buffers"),
)

GATHER_RACE = finds("race", "produce", "consume")
HAZARDOUS = tuple(Run(program, variant, hazards=hazards) for program, variant, hazards in (
    ("memset-threads", "race", finds("race", "clear", "use")),
    ("tiles", "broken", finds("pitch-mismatch", "download")),
    ("callback-chain", "broken", finds("callback-data", "callback")),
    ("pipeline", "unchecked", finds("failed-call", "unchecked")),
    ("early-read", "broken", finds("race", "write", "read")),
    ("late-upload", "broken", finds("race", "upload", "read")),
    ("events", "wrong-stream", GATHER_RACE),
    ("events", "shared-event", GATHER_RACE),
    ("events", "never-recorded", GATHER_RACE + finds("unrecorded-event", "wait")),
    ("refilled-buffer", "broken", finds("host-buffer-reused", "upload")),
    ("shared-staging", "broken", finds("race", "upload", "download")),
    ("early-free", "broken", finds("race", "use", "free")),
    ("shared-symbol", "broken", finds("race", "copy")),
))

# Programs without a hazard: the fixes of those above, and their look-alikes.
SAFE = tuple(dict.fromkeys(Run(run.program, "fixed") for run in HAZARDOUS)) + tuple(
    Run(program, variant) for program, variants in (
        ("safe-sharing", "round-trip column-tiles slices shared-input uploaded-twice"),
        ("safe-ordering", "host-sync stream-query event-query hand-over probe"),
        ("safe-reuse", "after-free pool cached free-host"),
        ("safe-callback", "host-function stream-callback"),
        ("double-buffer", "correct"),
    ) for variant in variants.split())

# The recorder's benchmark: launch-bound on purpose.
LOOPS = tuple(Run("launch-loop", variant, silent=("certain",)) for variant in ("plain", "mixed"))

# Runs whose slowdowns are judged, so that each needs the GPU to itself.
TIMED = tuple(run for pair in PAIRS for run in (pair.broken, pair.fixed)) + CORRECT + LOOPS
UNTIMED = tuple(run for run in HAZARDOUS + SAFE if run not in TIMED)

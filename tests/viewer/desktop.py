"""A private X display, and the viewer's real window on it, for the tests and the benchmark."""
import json
import os
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

State = dict[str, Any]
PATIENCE_S = 60


class Desktop:
    """Xvfb on a free display number, with its screen mapped to a file in `folder`."""

    def __init__(self, folder: Path, width: int, height: int) -> None:
        self.folder = folder
        reader, writer = os.pipe()
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{width}x{height}x24", "-dpi", "96",
             "-fbdir", str(folder), "-nolisten", "tcp", "-noreset", "-nocursor"],
            pass_fds=[writer], stderr=subprocess.DEVNULL)
        os.close(writer)
        with os.fdopen(reader) as lines:
            number = lines.readline().strip()
        if not number:
            raise RuntimeError("Xvfb did not start")
        self.environment = {name: value for name, value in os.environ.items()
                            if name not in ("WAYLAND_DISPLAY", "SDL_VIDEODRIVER")}
        # No session bus: the window must not talk to the desktop of whoever runs this.
        self.environment.update(DISPLAY=f":{number}", DBUS_SESSION_BUS_ADDRESS="disabled:",
                                DBUS_SYSTEM_BUS_ADDRESS="disabled:", XMODIFIERS="@im=none")
        (folder / "resources").write_text("Xft.dpi: 96\n")
        self.environment["XENVIRONMENT"] = str(folder / "resources")

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()

    def xdotool(self, *words: object) -> str:
        return subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True,
                              capture_output=True, text=True, timeout=PATIENCE_S).stdout

    def pixels(self, x: int, y: int, width: int) -> list[tuple[int, int, int]]:
        """The colours along one row of the screen."""
        with open(self.folder / "Xvfb_screen0", "rb") as screen:
            header = struct.unpack(">25I", screen.read(100))
            header_bytes, row_bytes, colours = header[0], header[12], header[19]
            screen.seek(header_bytes + 12 * colours + y * row_bytes + 4 * x)
            return [(red, green, blue)
                    for blue, green, red, _ in struct.iter_unpack("4B", screen.read(4 * width))]


class Window:
    """The viewer, with the states that it has logged so far."""

    def __init__(self, desktop: Desktop, program: Path, *arguments: object) -> None:
        self.desktop = desktop
        self.started_ns = time.monotonic_ns()
        self.log = desktop.folder / f"state-{self.started_ns}.jsonl"
        self.read_bytes = 0
        self.states: list[State] = []
        self.process = subprocess.Popen(
            [str(program), "view", *map(str, arguments), "--state", str(self.log)],
            env=desktop.environment, stderr=subprocess.PIPE, text=True)

    def read(self) -> None:
        if not self.log.exists():
            return
        with open(self.log, "rb") as log:
            log.seek(self.read_bytes)
            whole_lines = log.read().split(b"\n")[:-1]
        self.read_bytes += sum(len(line) + 1 for line in whole_lines)
        self.states += map(json.loads, whole_lines)

    def until(self, holds: Callable[[State], object], busy: bool = False) -> State:
        """The latest state, once it `holds` and, unless `busy` will do, is at rest."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            ended = self.process.poll() is not None
            self.read()
            if self.states and (busy or not self.states[-1]["busy"]) and holds(self.states[-1]):
                return self.states[-1]
            if ended or time.monotonic() > deadline:
                self.process.kill()
                raise AssertionError(f"{self.process.communicate()[1]}last: {self.states[-1:]}")
            time.sleep(0.005)

    def focus(self) -> None:
        """Does what a window manager would."""
        self.until(lambda _: True, busy=True)
        self.id = self.desktop.xdotool("search", "--sync", "--onlyvisible", "--pid",
                                       self.process.pid).split()[0]
        self.desktop.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def point(self, x: float, y: float) -> State:
        """Moves the pointer. Once that shows, all earlier input has been taken in too."""
        x, y = round(x), round(y)
        self.desktop.xdotool("mousemove", x, y)
        return self.until(lambda state: state["pointer"][:2] == [x, y], busy=True)

    def quit(self) -> tuple[int, str]:
        """The exit status and what went to stderr."""
        if self.process.poll() is None:
            self.desktop.xdotool("key", "ctrl+q")
        try:
            errors = self.process.communicate(timeout=PATIENCE_S)[1]
        finally:
            self.process.kill()
        return self.process.returncode, errors

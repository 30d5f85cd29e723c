"""The real window under Xvfb, driven by real key and pointer events, on the demo as recorded."""
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from desktop import PATIENCE_S, Desktop, Window
from harness import BUILD, ROOT, STREAMSCOPE, Case, skip_all, sql

WIDTH, HEIGHT = 1400, 860
SLACK_PX = 4  # a band is drawn wider than its barrier
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT max(i) FROM n"


def is_barrier(colour):
    red, green, blue = colour
    return red > 100 and red > 1.8 * green and abs(green - blue) < 25


def is_pageable(colour):
    red, green, blue = colour
    return red > green > 90 and green > 2 * blue


def is_kernel(colour):
    return colour[2] > 200 > colour[0]


def x_of(state, time_ns):
    left, _, width, _ = state["plot"]
    return left + (time_ns - state["start_ns"]) / state["length_ns"] * width


def time_at(state, x):
    left, _, width, _ = state["plot"]
    return state["start_ns"] + (x - left) / width * state["length_ns"]


def titles(state):
    return [lane["title"] for lane in state["main"]["lanes"]]


def lane_rect(state, title):
    return state["main"]["lanes"][titles(state).index(title)]["rect"]


def middle(rect):
    return rect[0] + rect[2] // 2, rect[1] + rect[3] // 2


class RealWindow(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="streamscope-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.desktop = Desktop(Path(folder.name), WIDTH, HEIGHT)
        cls.addClassCleanup(cls.desktop.close)

    def demo(self, variant):
        return self.unpack(ROOT / f"tests/data/demo-{variant}.sqlite.xz")

    def open(self, *arguments, status=0):
        self.desktop.xdotool("mousemove", 0, 0)
        self.window = Window(self.desktop, STREAMSCOPE, *arguments, "--size", f"{WIDTH}x{HEIGHT}")
        self.addCleanup(self.close, self.window, status)
        self.window.focus()
        self.window.point(5, 5)
        return self.window.until(lambda state: state["main"] or state["error"])

    def close(self, window, status):
        actual, errors = window.quit()
        self.assertEqual(actual, status, errors)

    def send(self, words, holds):
        self.desktop.xdotool(*words.split())
        return self.window.until(holds)

    def click(self, x, y, holds):
        self.window.point(x, y)
        return self.send("click 1", holds)

    def find(self, state, y, matches):
        """Where a row of the plot has such a colour."""
        left, _, width, _ = state["plot"]
        return {x for x, colour in enumerate(self.desktop.pixels(left, y, width), left) if matches(colour)}

    def eventually(self, holds):
        """For what the log cannot show: the X server may still be copying a logged frame."""
        deadline = time.monotonic() + PATIENCE_S
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_the_broken_demo_is_marked_exactly_where_it_was_held_up(self):
        trace = self.demo("broken")
        state = self.open(trace)
        waits = sql(trace, "SELECT o.stream, w.start_ns, w.end_ns FROM waits w JOIN ops o ON o.id = w.op_id "
                           "JOIN streams s USING (stream) JOIN findings f ON f.id = w.finding_id "
                           "WHERE f.rule = 'default-stream-barrier' AND s.kind = 'blocking'")
        self.assertEqual({wait[0] for wait in waits}, {13, 14, 15, 16})
        self.eventually(lambda: self.find(state, lane_rect(state, "stream 16")[1] + 1, is_barrier))
        for stream in (13, 14, 15, 16):
            lost = [range(round(x_of(state, start_ns)) - SLACK_PX, round(x_of(state, end_ns)) + SLACK_PX)
                    for held, start_ns, end_ns in waits if held == stream]
            _, top, _, height = lane_rect(state, f"stream {stream}")
            bands = self.find(state, top + 1, is_barrier)
            hatching = self.find(state, top + height // 3, is_barrier) - bands
            self.assertEqual((bands | hatching).difference(*lost), set(), stream)
            for wait in lost:
                if len(wait) > 15 + 2 * SLACK_PX:
                    self.assertTrue(bands.intersection(wait[-2 * SLACK_PX:]), (stream, wait))
                    self.assertTrue(hatching.intersection(wait), (stream, wait))
            self.assertGreaterEqual(len(bands), 7)

    def test_a_pageable_copy_is_tied_to_its_blocked_call(self):
        trace = self.demo("broken")
        (start_ns, end_ns, called_ns, returned_ns, tid), = sql(
            trace, "SELECT o.start_ns, o.end_ns, c.start_ns, c.end_ns, c.tid FROM ops o "
                   "JOIN calls c ON c.id = o.call_id "
                   "WHERE src_memory = 'pageable' AND o.stream = 13 ORDER BY o.start_ns LIMIT 1 OFFSET 2")
        self.open(trace, "--range", f"{called_ns - 200_000}ns:{end_ns + 200_000}ns")
        state = self.window.until(lambda state: state["start_ns"] == called_ns - 200_000)
        for title, from_ns, to_ns in (("stream 13", start_ns, end_ns), (f"thread {tid}", called_ns, returned_ns)):
            _, top, _, height = lane_rect(state, title)
            wanted = set(range(round(x_of(state, from_ns)) + 2, round(x_of(state, to_ns)) - 2))
            self.eventually(lambda: wanted <= self.find(state, top + height // 4, is_pageable))
        top = lane_rect(state, "stream 16")[1]
        tie = {x for y in range(top + 1, top + 5) for x in self.find(state, y, is_pageable)}
        self.assertTrue(any(x_of(state, start_ns) < x < x_of(state, end_ns) for x in tie), tie)

    def test_the_fixed_demo_has_no_mark(self):
        state = self.open(self.demo("fixed"))
        self.eventually(lambda: len(self.find(state, middle(lane_rect(state, "stream 16"))[1], is_kernel)) > 300)
        _, top, _, height = state["plot"]
        for y in range(top, top + height, 3):
            self.assertEqual(self.find(state, y, lambda rgb: is_barrier(rgb) or is_pageable(rgb)), set(), y)
        self.assertEqual(state["finding"], 0)

    def test_zoom_pan_select_and_measure(self):
        trace = self.demo("broken")
        first = self.open(trace)
        (op, stream, start_ns, end_ns, call), = sql(
            trace, "SELECT id, stream, start_ns, end_ns, call_id FROM ops WHERE kind = 'kernel' "
                   "ORDER BY start_ns DESC LIMIT 1 OFFSET 3")
        x, y = round(x_of(first, (start_ns + end_ns) / 2)), middle(lane_rect(first, f"stream {stream}"))[1]
        self.window.point(x, y)
        self.window.until(lambda state: state["hovered"] == ["op", op])
        zoomed = self.send("click --repeat 3 --delay 1 4", lambda state: state["length_ns"] < first["length_ns"] / 2)
        self.assertAlmostEqual(time_at(zoomed, x), time_at(first, x), delta=10)
        dragged = self.send(f"mousedown 1 mousemove {x - 100} {y} mouseup 1",
                            lambda state: state["start_ns"] > zoomed["start_ns"])
        self.assertAlmostEqual(time_at(dragged, x - 100), time_at(zoomed, x), delta=10)
        (line,), = sql(trace, "SELECT line FROM calls WHERE id = ?", call)
        self.assertIn(f":{line} in ", self.send("click 1", lambda state: state["selected"] == ["op", op])["details"])
        self.send("key bracketleft", lambda state: state["selected"] != ["op", op])
        self.send("key bracketright", lambda state: state["selected"] == ["op", op])
        fitted = self.send("key f", lambda state: state["length_ns"] < dragged["length_ns"] / 2)
        panned = self.send("key a", lambda state: state["start_ns"] < fitted["start_ns"])
        self.send("key d", lambda state: state["start_ns"] > panned["start_ns"])
        self.send("key Home", lambda state: state["length_ns"] == first["length_ns"])
        left, top, width, _ = first["plot"]
        self.send(f"mousemove {left + 1} {top + 5} mousedown 1 mousemove {left + width} {top + 5} mouseup 1",
                  lambda state: state["details"].startswith("Range of") and "Top operations" in state["details"])
        self.send("key Escape", lambda state: state["details"].startswith("Summary"))
        self.send(f"mousemove {left + 50} {y} keydown shift mousedown 1 mousemove {left + 300} {y} mouseup 1 keyup shift",
                  lambda state: state["details"].startswith("Range of"))

    def test_findings_prediction_search_and_clipboard(self):
        state = self.open(self.demo("broken"))
        x, y, _, _ = state["hotspots"]["finding 2"]
        worst = self.click(x + 40, y + 8, lambda state: state["finding"] == 2 and state["instance"])
        self.send("key n", lambda state: state["instance"] != worst["instance"])
        state = self.send("key shift+n", lambda state: state["selected"] == worst["selected"])
        one = self.click(*middle(state["hotspots"]["tick 1"]), lambda state: state["prediction"])
        both = self.send("key i", lambda state: state["prediction"]["span_ns"] != one["prediction"]["span_ns"])
        self.assertLess(both["prediction"]["span_ns"], both["main"]["span_ns"] / 1.5)
        self.send("key i c", lambda state: not state["prediction"] and state["main"]["path_pieces"])
        self.send("type /memset", lambda state: state["search"] == "memset" and state["main"]["matches"])
        self.send("key Return", lambda state: "memset" in state["details"].split("\n")[0].lower())
        self.send("key ctrl+a ctrl+x", lambda state: state["search"] == "")
        self.send("key ctrl+v ctrl+v", lambda state: state["search"] == "memsetmemset")

    def test_sql_runs_beside_drawing_and_can_be_cancelled(self):
        first = self.open(self.demo("broken"))
        self.desktop.xdotool("type", "--delay", 1, ":" + ENDLESS)
        self.desktop.xdotool("key", "Return")
        self.window.point(800, 300)
        self.desktop.xdotool("click", 4)
        state = self.window.until(lambda state: state["length_ns"] < first["length_ns"] / 1.29, busy=True)
        self.assertTrue(state["busy"] and state["sql"] == ENDLESS)
        self.send("key Escape ctrl+a", lambda state: state["sql_error"] == "Cancelled.")
        self.desktop.xdotool("type", "--delay", 1, "SELECT * FROM ops WHERE id > 4 ORDER BY id")
        state = self.send("key Return", lambda state: state["sql_rows"])
        self.click(*middle(state["hotspots"]["row 1"]), lambda state: state["selected"] == ["op", 6])

    def test_hundreds_of_lanes_scroll_pin_and_fold_and_then_it_rests(self):
        trace = self.folder / "streams.sqlite"
        subprocess.run([BUILD / "tests/bin/synthesize", trace, "--shape", "streams", "--count", "4000"],
                       check=True, capture_output=True)
        state = self.open(trace)
        pinned, neighbour = titles(state)[4:6]
        x, y, _, _ = lane_rect(state, pinned)
        self.window.point(x + 60, y + 5)
        self.send("key p click --repeat 9 --delay 1 5",
                  lambda state: pinned in titles(state) and neighbour not in titles(state))
        state = self.send("key Prior Prior Prior", lambda state: "GPU 0" in titles(state) and
                          lane_rect(state, "GPU 0")[1] > lane_rect(state, pinned)[1] + 40)
        x, y, _, _ = lane_rect(state, "GPU 0")
        self.click(x + 60, y + 5, lambda state: [title for title in titles(state) if "stream" in title] == [pinned])
        self.send(f"windowsize {self.window.id} 900 600 key t question",
                  lambda state: state["window"] == [0, 0, 900, 600] and state["light"] and state["help"])

        status = Path(f"/proc/{self.window.process.pid}/status")

        def sleeps_through_a_pause():
            before = status.read_text().split("voluntary_ctxt_switches", 1)[1]
            time.sleep(0.3)
            return status.read_text().split("voluntary_ctxt_switches", 1)[1] == before and \
                "State:\tS" in status.read_text()
        self.eventually(sleeps_through_a_pause)

    def test_it_follows_the_desktops_density(self):
        resources = self.folder / "resources"
        resources.write_text("Xft.dpi: 120\n")
        with mock.patch.dict(self.desktop.environment, XENVIRONMENT=str(resources)):
            state = self.open(self.demo("fixed"))
        self.assertEqual(state["window"][2:], [WIDTH * 1.25, HEIGHT * 1.25])

    def test_a_bad_file_is_an_error_in_the_window(self):
        damaged = self.folder / "damaged.sqlite"
        damaged.write_bytes(self.demo("broken").read_bytes()[:9000])
        self.assertIn("damaged.sqlite", self.open(damaged, status=2)["error"])


if __name__ == "__main__":
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        skip_all("the window's tests need Xvfb and xdotool")
    unittest.main()

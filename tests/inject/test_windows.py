"""Recording part of a run, on the fake CUDA stack."""
from recordings import FakeCase, main_with_fakes


class Windows(FakeCase):
    def assert_explained(self, words):
        self.assertIn(words, self.errors)
        self.assertEqual(self.files(), [])

    def test_delay(self):
        self.record("barrier await_open launches=7", "--delay", "300ms")
        self.assertGreaterEqual(self.value("SELECT min(start_ns) FROM calls"), 300_000_000)
        self.assertEqual(self.value("SELECT count(*) FROM kernels WHERE grid_x = 1"), 7)
        self.assert_whole()

    def test_duration_ends_the_recording_and_not_the_program(self):
        self.record("launches=1 profiler=1 launches=5 await_close launches=7 print_cupti",
                    "--start-on", "profiler", "--duration", "1s")
        self.assertEqual(self.launches(), (5, 5))
        self.assertEqual(self.output, "CUPTI 13\n")
        self.assert_whole()

    def test_profiler_opens_the_window_once(self):
        self.record("profiler=0 launches=1 profiler=1 launches=2 profiler=0 launches=4 profiler=1"
                    " launches=8", "--start-on", "profiler")
        self.assertEqual(self.launches(), (2, 2))
        self.assertEqual(self.value("SELECT count(*) FROM ops"), 2)
        self.assert_whole()

    def test_profiler_calls_mean_nothing_unless_asked_for(self):
        self.record("launches=1 profiler=1 launches=2 profiler=0 launches=4")
        self.assertEqual(self.launches(), (7, 7))

    def test_the_first_range_of_a_name_is_the_window(self):
        self.record("push=1 launches=1 push=2 launches=2 push=2 launches=4 pop launches=8 pop"
                    " launches=16 push=2 launches=32", "--start-on", "nvtx:range 2")
        self.assertEqual(self.launches(), (14, 14))
        self.assertEqual(self.rows("SELECT ops FROM ranges WHERE kind = 'nvtx' ORDER BY start_ns"),
                         [(14,), (4,)])
        self.assert_whole()

    def test_what_was_made_before_the_window_is_known_inside_it(self):
        self.record("pointers use_event capture use_registered profiler=1 pointers use_event"
                    " launch_graph=2 use_registered", "--start-on", "profiler")
        self.assertEqual(self.rows("SELECT kind FROM accesses"), [("pointer",), ("member",)])
        self.assertEqual(self.rows("SELECT kind, count(*) FROM ops GROUP BY 1"),
                         [("callback", 2), ("kernel", 9)])
        self.assertEqual(self.rows("SELECT name FROM ranges WHERE kind = 'mark'"),
                         [("registered",)])
        self.assertEqual(self.hazards(), [])

    def test_ids_that_wrap_as_the_window_closes(self):
        for first in range(2**32 - 9, 2**32 - 4):
            self.record(f"first_correlation={first} profiler=1 launches=3 profiler=0 launches=9",
                        "--start-on", "profiler", "-q")
            self.assertEqual(self.rows("SELECT count(*), count(call_id) FROM ops"), [(3, 3)], first)

    def test_a_window_that_never_opens_is_explained(self):
        self.record("launches=1", "--delay", "1000s")
        self.assert_explained("shorten --delay")
        self.record("launches=1", "--start-on", "profiler")
        self.assert_explained("never called cudaProfilerStart()")
        self.record("push=1 launches=1 pop", "--start-on", "nvtx:step")
        self.assert_explained("never began an NVTX range named 'step'")

    def test_an_empty_window_is_explained(self):
        self.record("launches=1 profiler=1 profiler=0 launches=1", "--start-on", "profiler")
        self.assert_explained("no CUDA call while the window was open")
        self.record("await_close push=1 launches=1 pop", "--duration", "1ms")
        self.assert_explained("had not started CUDA when the window closed")

    def test_max_size_ends_the_recording_and_not_the_program(self):
        self.record("launches=40000 await_close host_functions print_cupti", "--max-size", "600K")
        calls, kernels = self.launches()
        self.assertGreater(calls, 5000)
        self.assertEqual(kernels, calls)
        self.assertEqual(self.rows("SELECT * FROM ops WHERE kind = 'callback'"), [])
        self.assertIn("--max-size", self.notes())
        self.assertEqual(self.output, "CUPTI 13\n")


if __name__ == "__main__":
    main_with_fakes()

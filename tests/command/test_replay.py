"""Spools that real GPUs left (an H100 and an H200), through the collector and the analysis. Their
programs are gone, so only calls from Python have lines."""
import unittest

import packed_spools
from recordings import RecordCase

# Kernels; copies and their bytes; memsets and theirs; callbacks. Then the findings.
EXPECTED = {
    "annotated": (63, 0, 0, 0, 0, 0, set()),
    "callback-chain-broken": (14, 2, 256, 2, 256, 12, {"callback-data"}),
    "demo-broken-cupti-12": (36, 68, 134222336, 36, 4608, 0,
                             {"default-stream-barrier", "pageable-copy"}),
    "forms": (0, 22, 60672, 7, 24576, 2, {"failed-call"}),
    "graph": (20, 5, 20480, 0, 0, 5, set()),
    "managed-flag-broken": (81, 2, 16512, 1, 128, 0, {"managed-thrash"}),
    "memset-threads-race": (20, 20, 2560, 20, 2560, 0, {"race"}),
    "pipeline-unchecked": (39, 39, 150995328, 3, 384, 0, {"failed-call"}),
    "refilled-buffer-broken": (7, 13, 786560, 1, 128, 0, {"host-buffer-reused"}),
    "safe-ordering-stream-query": (5, 9, 459008, 2, 256, 0, set()),
    "staging-broken": (16, 52, 3146240, 4, 512, 0, {"host-to-host-copy"}),
    "tiles-broken": (2, 4, 1024000, 0, 0, 0, {"pitch-mismatch"}),
    "torch-streams": (220, 40, 40 * 4 << 20, 0, 0, 0, set()),
}
TOTALS = """SELECT sum(kind = 'kernel'), sum(kind = 'copy'), total(bytes * (kind = 'copy')),
  sum(kind = 'memset'), total(bytes * (kind = 'memset')), sum(kind = 'callback')
FROM ops WHERE call_id IS NOT NULL"""


class Replay(RecordCase):
    def replay(self, name):
        spool = self.spools / name
        spool.mkdir()
        for file, contents in packed_spools.unpack(name).items():
            (spool / file).write_bytes(contents)
        self.command("recover", spool, "-f", "-o", self.trace)

    def test_totals_and_findings(self):
        for name in packed_spools.names():
            with self.subTest(name):
                self.replay(name)
                rules = {rule for rule, in self.rows("SELECT rule FROM findings")}
                self.assertEqual((*self.rows(TOTALS)[0], rules), EXPECTED[name])
                self.assert_whole()

    def test_a_graphs_nodes_belong_to_its_launches_and_follow_its_edges(self):
        self.replay("graph")
        self.assertEqual(self.rows("SELECT c.name, count(*) FROM ops o JOIN calls c"
                                   " ON c.id = o.call_id GROUP BY c.id"),
                         [("cudaGraphLaunch", 6)] * 5)
        self.assertEqual(
            self.rows("SELECT count(*), min(a.end_ns <= b.start_ns) FROM graph_edges"
                      " JOIN kernels a ON a.graph_node = from_node"
                      " JOIN kernels b ON b.graph_node = to_node AND b.call_id = a.call_id"),
            [(4 * 5, 1)])

    def test_a_host_to_host_copy_leaves_out_its_wait_for_the_stream(self):
        self.replay("staging-broken")
        self.assertEqual(
            self.rows("SELECT a.id FROM copies a JOIN ops b ON a.stream = b.stream AND a.id != b.id"
                      " AND a.start_ns < b.end_ns AND b.start_ns < a.end_ns"
                      " WHERE a.direction = 'host'"), [])
        self.assertEqual(self.value("SELECT count(*) FROM copies WHERE direction = 'host'"), 24)

    def test_ranges_own_their_work_and_streams_have_names(self):
        self.replay("annotated")
        self.assertCountEqual(self.rows("SELECT name, ops FROM ranges WHERE kind = 'nvtx'"),
                              [("outer", 12), ("inner", 8), ("started", 16)])
        self.assertIn(("données",), self.rows("SELECT name FROM streams"))

    def test_pytorchs_work_has_the_scripts_lines(self):
        self.replay("torch-streams")
        self.assertEqual(self.rows("SELECT file, line, count(*) FROM ops JOIN calls"
                                   " ON calls.id = call_id GROUP BY 1, 2"),
                         [("./torch_streams.py", line, count)
                          for line, count in ((16, 20), (19, 20), (22, 200), (27, 20))])

    def test_no_spool_holds_a_machines_paths(self):
        for name in packed_spools.names():
            for contents in packed_spools.unpack(name).values():
                self.assertNotRegex(contents, rb"/(home|root|tmp|usr|opt|work)/", name)


if __name__ == "__main__":
    unittest.main()

-- findings: What should I fix first?
SELECT id, rule, confidence, count, saving_ns, file, line, message FROM findings ORDER BY id;

-- kernels: Which kernels take the most time?
SELECT * FROM kernel_summary;

-- copies: How fast are copies, by direction and kind of memory?
SELECT name, src_memory, dst_memory, count, bytes, total_ns, gb_per_s FROM copy_summary;

-- api: Which CUDA calls take the most host time?
SELECT * FROM api_summary;

-- streams: How busy is each stream?
SELECT * FROM stream_summary;

-- overlap: How much of the time did several operations run at once?
SELECT * FROM overlap;

-- idle: Why was the GPU idle, and which line ended each wait?
SELECT cause, file, line, function, count, total_ns FROM idle_summary;

-- gaps: Where are the longest idle gaps?
SELECT start_ns, duration_ns, cause, file, line,
  (SELECT name FROM ops WHERE id = next_op_id) AS next_op
FROM idle_gaps ORDER BY duration_ns DESC LIMIT 20;

-- latency: How long does work wait between its launch and its start?
SELECT * FROM launch_summary;

-- lines: Which source lines cost the most GPU time and host time?
SELECT * FROM line_summary;

-- ranges: How much GPU work does each NVTX range or operator launch?
SELECT * FROM range_summary;

-- in-range: What ran for the ranges with this name?
SELECT o.name, count(*) AS count, sum(o.duration_ns) AS total_ns
FROM ops o WHERE o.id IN (SELECT op_id FROM range_ops WHERE range_name = :name)
GROUP BY o.name ORDER BY total_ns DESC;

-- blocked: Where does the host wait for the GPU?
SELECT cause, file, line, function, count, total_ns FROM wait_summary WHERE side = 'host';

-- held-up: Which streams did each finding hold up?
SELECT f.rule, f.file, f.line, h.pid, h.stream, h.held_ns
FROM holdups h JOIN findings f ON f.id = h.finding_id ORDER BY f.id, h.held_ns DESC;

-- default-stream: Which lines use the legacy default stream?
SELECT file, line, name, sum(count) AS count
FROM calls WHERE stream_kind = 'legacy'
  AND kind IN ('launch', 'copy', 'memset', 'host-function', 'graph-launch', 'event-record')
GROUP BY 1, 2, 3 ORDER BY count DESC;

-- pageable: Which lines copy to or from pageable memory?
SELECT c.file, c.line, o.name, count(*) AS count, sum(o.bytes) AS bytes,
  sum(c.duration_ns) AS host_ns
FROM copies o LEFT JOIN calls c ON c.id = o.call_id
WHERE 'pageable' IN (o.src_memory, o.dst_memory)
GROUP BY 1, 2, 3 ORDER BY host_ns DESC;

-- small-grids: Which kernels have fewer blocks than the GPU has SMs?
SELECT name, blocks, sm_count, count(*) AS count, sum(duration_ns) AS total_ns
FROM kernels WHERE blocks BETWEEN 1 AND sm_count - 1
GROUP BY 1, 2, 3 ORDER BY total_ns DESC;

-- outliers: Which launches took over twice their kernel's mean?
SELECT o.id, o.name, o.start_ns, o.duration_ns, s.mean_ns
FROM ops o CROSS JOIN kernel_summary s USING (name)
WHERE o.duration_ns > 2 * s.mean_ns
ORDER BY o.duration_ns - s.mean_ns DESC LIMIT 20;

-- allocations: Which lines allocate and free, and what does it cost?
SELECT file, line, name, count(*) AS count, sum(bytes) AS bytes, sum(duration_ns) AS host_ns
FROM allocations GROUP BY 1, 2, 3 ORDER BY host_ns DESC;

-- errors: Which calls failed?
SELECT file, line, name, result, result_name, count(*) AS count
FROM calls WHERE result NOT IN (0, 600) -- 600 is a query's "not ready"
GROUP BY 1, 2, 3, 4, 5 ORDER BY count DESC;

-- path: What is on the critical path?
SELECT CASE WHEN op_id IS NULL THEN 'host' ELSE 'gpu' END AS side, name,
  sum(duration_ns) AS total_ns, sum(inside_ns) AS inside_ns
FROM critical_path GROUP BY 1, 2 ORDER BY total_ns DESC;

-- between: What ran between two times?
SELECT id, name, stream, start_ns, duration_ns FROM ops
WHERE end_ns > :from AND start_ns < :to ORDER BY start_ns;

-- why: What did this operation wait for?
SELECT cause, duration_ns, blocker_op_id, blocker, finding_id
FROM waits WHERE op_id = :op ORDER BY start_ns;

-- stack: Which call stack launched this operation?
SELECT depth, function, file, line, module FROM stacks
WHERE stack_id = (SELECT stack_id FROM calls WHERE id = (SELECT call_id FROM ops WHERE id = :op))
ORDER BY depth;

-- What people query. These work in SQLite 3.31, with no extension.
--
-- Views of long tables look their other columns up in subqueries. A query then pays only for the
-- columns that it names, and SQLite need not copy the whole view to the right of a LEFT JOIN.

-- The program and its machine.

CREATE VIEW trace AS
SELECT i.source, (SELECT text FROM texts WHERE id = i.program_id) AS program,
  nullif(i.origin_ns, 0) AS origin_ns, v.start_ns, v.start_ns + v.duration_ns AS end_ns,
  v.duration_ns AS span_ns, v.busy_ns, v.overlap_ns, o.saving_ns, o.possible_saving_ns,
  o.replayed_span_ns, i.analysed, i.cut_short, i.lost_records,
  (SELECT text FROM texts WHERE id = v.verdict_id) AS verdict,
  (SELECT text FROM texts WHERE id = v.advice_id) AS advice
FROM info i LEFT JOIN overview v LEFT JOIN outlook o;

CREATE VIEW notes AS
SELECT t.text AS note FROM note_rows n JOIN texts t ON t.id = n.text_id;

CREATE VIEW processes AS
SELECT p.pid, (SELECT text FROM texts WHERE id = p.name_id) AS name,
  (SELECT text FROM texts WHERE id = p.framework_id) AS framework
FROM process_rows p;

CREATE VIEW settings AS
SELECT (SELECT pid FROM process_rows WHERE id = s.process_id) AS pid,
  (SELECT text FROM texts WHERE id = s.name_id) AS name,
  (SELECT text FROM texts WHERE id = s.value_id) AS value
FROM setting_rows s;

CREATE VIEW devices AS
SELECT (SELECT pid FROM process_rows WHERE id = d.process_id) AS pid, d.ordinal AS device, d.gpu,
  (SELECT text FROM texts WHERE id = d.name_id) AS name, nullif(d.sm_count, 0) AS sm_count,
  nullif(d.copy_engines, 0) AS copy_engines, nullif(d.link_bytes_per_s, 0) AS link_bytes_per_s
FROM device_rows d;

CREATE VIEW threads AS
SELECT p.pid, t.tid, n.text AS name, t.id
FROM thread_rows t
LEFT JOIN process_rows p ON p.id = t.process_id
LEFT JOIN texts n ON n.id = t.name_id;

CREATE VIEW stream_details AS
SELECT p.pid, d.ordinal AS device, s.number AS stream, s.kind, n.text AS name, s.context,
  s.priority, s.id
FROM stream_rows s
LEFT JOIN device_rows d ON d.id = s.device_id
LEFT JOIN process_rows p ON p.id = d.process_id
LEFT JOIN texts n ON n.id = s.name_id;

CREATE VIEW streams AS
SELECT pid, device, stream, kind, name, context, priority FROM stream_details;

CREATE VIEW sites AS
SELECT s.id, s.kind, (SELECT text FROM texts WHERE id = s.file_id) AS file,
  nullif(s.line, 0) AS line, (SELECT text FROM texts WHERE id = s.function_id) AS function,
  (SELECT text FROM texts WHERE id = s.library_id) AS library
FROM site_rows s;

CREATE VIEW stacks AS
WITH RECURSIVE levels(stack_id, depth, frame_id) AS (
  SELECT id, 0, frame_id FROM stack_rows
  UNION ALL
  SELECT l.stack_id, l.depth + 1, f.caller_id
  FROM levels l JOIN frame_rows f ON f.id = l.frame_id
  WHERE f.caller_id < f.id)
SELECT l.stack_id, l.depth, (SELECT text FROM texts WHERE id = f.function_id) AS function,
  (SELECT text FROM texts WHERE id = f.file_id) AS file, nullif(f.line, 0) AS line,
  (SELECT text FROM texts WHERE id = f.module_id) AS module
FROM levels l JOIN frame_rows f ON f.id = l.frame_id;

-- What it did.

CREATE VIEW op_form_details AS
SELECT f.id, f.kind, n.text AS name, p.pid, d.ordinal AS device, s.number AS stream,
  CASE WHEN f.kind IN ('copy', 'memset') THEN f.bytes END AS bytes,
  CASE WHEN f.kind = 'copy' THEN f.src_memory END AS src_memory,
  CASE WHEN f.kind IN ('copy', 'memset') THEN f.dst_memory END AS dst_memory,
  nullif(f.direction, 'none') AS direction, f.migration
FROM op_forms f
LEFT JOIN texts n ON n.id = f.name_id
LEFT JOIN stream_rows s ON s.id = f.stream_id
LEFT JOIN device_rows d ON d.id = s.device_id
LEFT JOIN process_rows p ON p.id = d.process_id;

CREATE VIEW ops AS
SELECT o.id,
  (SELECT kind FROM op_form_details WHERE id = o.form_id) AS kind,
  (SELECT name FROM op_form_details WHERE id = o.form_id) AS name,
  (SELECT pid FROM op_form_details WHERE id = o.form_id) AS pid,
  (SELECT device FROM op_form_details WHERE id = o.form_id) AS device,
  (SELECT stream FROM op_form_details WHERE id = o.form_id) AS stream,
  o.start_ns, o.start_ns + o.duration_ns AS end_ns,
  (SELECT bytes FROM op_form_details WHERE id = o.form_id) AS bytes,
  (SELECT src_memory FROM op_form_details WHERE id = o.form_id) AS src_memory,
  (SELECT dst_memory FROM op_form_details WHERE id = o.form_id) AS dst_memory,
  o.call_id, o.duration_ns,
  (SELECT direction FROM op_form_details WHERE id = o.form_id) AS direction
FROM op_rows o;

CREATE VIEW kernels AS
SELECT o.id, d.name, d.pid, d.device, d.stream, o.start_ns, o.start_ns + o.duration_ns AS end_ns,
  o.duration_ns, o.call_id, f.grid_x, f.grid_y, f.grid_z, f.block_x, f.block_y, f.block_z,
  f.registers, f.shared_bytes, nullif(f.channel, 0) - 1 AS channel,
  nullif(f.graph_node, 0) AS graph_node, f.grid_x * f.grid_y * f.grid_z AS blocks,
  (SELECT nullif(g.sm_count, 0) FROM stream_rows s JOIN device_rows g ON g.id = s.device_id
   WHERE s.id = f.stream_id) AS sm_count
FROM op_rows o
CROSS JOIN op_forms f ON f.id = o.form_id
CROSS JOIN op_form_details d ON d.id = o.form_id
WHERE f.kind = 'kernel';

CREATE VIEW copies AS
SELECT o.id, d.name, d.pid, d.device, d.stream, o.start_ns, o.start_ns + o.duration_ns AS end_ns,
  o.duration_ns, o.call_id, d.direction, d.src_memory, d.dst_memory, d.bytes,
  1.0 * d.bytes / o.duration_ns AS gb_per_s, f.migration, nullif(f.address, 0) AS address,
  nullif(f.channel, 0) - 1 AS channel, nullif(f.graph_node, 0) AS graph_node
FROM op_rows o
CROSS JOIN op_forms f ON f.id = o.form_id
CROSS JOIN op_form_details d ON d.id = o.form_id
WHERE f.kind = 'copy';

CREATE VIEW call_form_details AS
SELECT f.id, (SELECT text FROM texts WHERE id = f.name_id) AS name,
  (SELECT pid FROM threads WHERE id = f.thread_id) AS pid,
  (SELECT tid FROM thread_rows WHERE id = f.thread_id) AS tid,
  (SELECT file FROM sites WHERE id = k.site_id) AS file,
  (SELECT line FROM sites WHERE id = k.site_id) AS line,
  (SELECT function FROM sites WHERE id = k.site_id) AS function,
  (SELECT library FROM sites WHERE id = k.site_id) AS library,
  (SELECT number FROM stream_rows WHERE id = f.stream_id) AS stream,
  (SELECT kind FROM stream_rows WHERE id = f.stream_id) AS stream_kind,
  (SELECT text FROM texts WHERE id = f.result_name_id) AS result_name
FROM call_forms f LEFT JOIN stack_rows k ON k.id = f.stack_id;

CREATE VIEW calls AS
SELECT c.id,
  (SELECT name FROM call_form_details WHERE id = c.form_id) AS name,
  (SELECT pid FROM call_form_details WHERE id = c.form_id) AS pid,
  (SELECT tid FROM call_form_details WHERE id = c.form_id) AS tid,
  c.start_ns, c.start_ns + c.duration_ns AS end_ns,
  (SELECT result FROM call_forms WHERE id = c.form_id) AS result,
  (SELECT file FROM call_form_details WHERE id = c.form_id) AS file,
  (SELECT line FROM call_form_details WHERE id = c.form_id) AS line,
  (SELECT function FROM call_form_details WHERE id = c.form_id) AS function,
  c.duration_ns,
  (SELECT kind FROM call_forms WHERE id = c.form_id) AS kind,
  (SELECT stream FROM call_form_details WHERE id = c.form_id) AS stream,
  (SELECT nullif(event, 0) FROM call_forms WHERE id = c.form_id) AS event,
  (SELECT repeats + 1 FROM call_forms WHERE id = c.form_id) AS count,
  (SELECT result_name FROM call_form_details WHERE id = c.form_id) AS result_name,
  (SELECT library FROM call_form_details WHERE id = c.form_id) AS library,
  (SELECT flags & 2 != 0 FROM call_forms WHERE id = c.form_id) AS captured,
  (SELECT stack_id FROM call_forms WHERE id = c.form_id) AS stack_id,
  (SELECT stream_kind FROM call_form_details WHERE id = c.form_id) AS stream_kind
FROM call_rows c;

CREATE VIEW launches AS
SELECT o.id AS op_id, o.call_id, o.kind, o.name, o.pid, o.stream, c.duration_ns AS call_ns,
  o.start_ns - c.start_ns AS latency_ns, max(o.start_ns - c.end_ns, 0) AS queued_ns,
  o.duration_ns, c.file, c.line
FROM ops o JOIN calls c ON c.id = o.call_id;

CREATE VIEW accesses AS
SELECT c.id AS call_id, a.kind, a.memory, a.address, nullif(a.width_bytes, 0) AS width_bytes,
  a.height, a.depth, nullif(a.pitch_bytes, 0) AS pitch_bytes,
  nullif(a.slice_pitch_bytes, 0) AS slice_pitch_bytes,
  CASE WHEN a.kind IN ('pointer', 'member') THEN a.parameter END AS parameter
FROM call_rows c
CROSS JOIN call_forms f ON f.id = c.form_id
CROSS JOIN access_rows a ON a.id >= f.first_access_id AND a.id < f.first_access_id + f.access_count;

CREATE VIEW allocations AS
SELECT c.id AS call_id, d.name, f.kind, d.pid, c.start_ns, c.duration_ns, a.memory, a.address,
  nullif(max(a.width_bytes, a.pitch_bytes) * a.height * a.depth, 0) AS bytes, d.file, d.line
FROM call_rows c
CROSS JOIN call_forms f ON f.id = c.form_id
CROSS JOIN call_form_details d ON d.id = c.form_id
LEFT JOIN access_rows a ON a.id = f.first_access_id
WHERE f.kind IN ('alloc', 'free', 'host-register', 'host-unregister') AND f.result = 0;

CREATE VIEW ranges AS
SELECT r.id, r.kind, (SELECT text FROM texts WHERE id = r.name_id) AS name,
  (SELECT pid FROM threads WHERE id = r.thread_id) AS pid,
  (SELECT tid FROM thread_rows WHERE id = r.thread_id) AS tid, r.start_ns,
  r.start_ns + r.duration_ns AS end_ns, r.duration_ns, w.parent_id, w.depth, w.ops, w.gpu_ns,
  CASE WHEN w.ops THEN w.start_ns END AS gpu_start_ns,
  CASE WHEN w.ops THEN w.start_ns + w.duration_ns END AS gpu_end_ns
FROM range_rows r LEFT JOIN range_work_rows w ON w.id = r.id;

CREATE VIEW range_ops AS
SELECT r.id AS range_id, (SELECT text FROM texts WHERE id = r.name_id) AS range_name, o.id AS op_id
FROM range_rows r
CROSS JOIN range_work_rows w ON w.id = r.id
CROSS JOIN op_run_rows u ON u.id BETWEEN w.first_run_id AND w.last_run_id
CROSS JOIN op_rows o ON o.id BETWEEN u.first_op_id AND u.last_op_id;

CREATE VIEW graph_edges AS
SELECT (SELECT pid FROM process_rows WHERE id = e.process_id) AS pid, e.from_node, e.to_node
FROM graph_edge_rows e;

CREATE VIEW faults AS
SELECT (SELECT pid FROM process_rows WHERE id = f.process_id) AS pid, f.start_ns,
  f.start_ns + f.duration_ns AS end_ns, f.duration_ns, f.address, f.on_gpu
FROM fault_rows f;

CREATE VIEW observations AS
SELECT o.kind, o.time_ns, o.call_id, o.address,
  (SELECT text FROM texts WHERE id = o.variable_id) AS variable,
  nullif(o.variable_bytes, 0) AS variable_bytes
FROM observation_rows o;

-- What the analysis found.

CREATE VIEW waits AS
SELECT w.op_id, w.call_id, (SELECT name FROM causes WHERE id = w.cause_id) AS cause,
  w.blocker_op_id, w.start_ns, w.start_ns + w.duration_ns AS end_ns, w.finding_id, w.duration_ns,
  w.blocker_call_id, w.id, (SELECT name FROM ops WHERE id = w.blocker_op_id) AS blocker
FROM wait_rows w;

CREATE VIEW all_findings AS
SELECT f.id, f.rule,
  CASE WHEN f.rule IN ('race', 'failed-call', 'pitch-mismatch', 'callback-data',
    'host-buffer-reused', 'unrecorded-event') THEN 'hazard' ELSE 'slowdown' END AS class,
  f.confidence, f.count, f.saving_ns, s.file, s.line,
  (SELECT text FROM texts WHERE id = f.message_id) AS message, s.function,
  (SELECT text FROM texts WHERE id = f.api_id) AS api,
  (SELECT text FROM texts WHERE id = f.fix_id) AS fix, f.contribution_ns, other.file AS other_file,
  other.line AS other_line, (SELECT text FROM texts WHERE id = f.other_api_id) AS other_api,
  f.minor
FROM finding_rows f
LEFT JOIN sites s ON s.id = f.site_id
LEFT JOIN sites other ON other.id = f.other_site_id;

CREATE VIEW findings AS
SELECT id, rule, class, confidence, count, saving_ns, file, line, message, function, api, fix,
  contribution_ns, other_file, other_line, other_api
FROM all_findings WHERE NOT minor;

CREATE VIEW instances AS
SELECT finding_id, start_ns, start_ns + duration_ns AS end_ns, duration_ns, op_id, call_id,
  other_op_id, other_call_id
FROM instance_rows;

CREATE VIEW holdups AS
SELECT h.finding_id, s.pid, s.device, s.stream, h.held_ns
FROM holdup_rows h LEFT JOIN stream_details s ON s.id = h.stream_id;

CREATE VIEW critical_path AS
SELECT p.start_ns, p.start_ns + p.duration_ns AS end_ns, p.duration_ns, p.inside_ns, p.op_id,
  p.call_id,
  coalesce((SELECT name FROM ops WHERE id = p.op_id), (SELECT name FROM calls WHERE id = p.call_id))
    AS name,
  p.finding_id
FROM path_rows p;

-- Where the time went. These read the totals of rollup.sql, so they are quick on any trace.

CREATE VIEW op_summary AS
SELECT f.kind, (SELECT text FROM texts WHERE id = f.name_id) AS name, sum(t.count) AS count,
  sum(t.total_ns) AS total_ns,
  100.0 * sum(t.total_ns) / (SELECT sum(total_ns) FROM tally_rows WHERE measure = 'stream')
    AS percent,
  1.0 * sum(t.total_ns) / sum(t.count) AS mean_ns, min(t.min_ns) AS min_ns, max(t.max_ns) AS max_ns,
  nullif(sum(t.bytes), 0) AS bytes, f.migration
FROM tally_rows t JOIN op_forms f ON f.id = t.subject
WHERE t.measure = 'op'
GROUP BY f.kind, f.name_id, f.migration ORDER BY 4 DESC, 2;

CREATE VIEW kernel_summary AS
SELECT name, count, total_ns,
  100.0 * total_ns / (SELECT sum(t.total_ns) FROM tally_rows t JOIN op_forms f ON f.id = t.subject
                      WHERE t.measure = 'op' AND f.kind = 'kernel') AS percent,
  mean_ns, min_ns, max_ns
FROM op_summary WHERE kind = 'kernel' ORDER BY total_ns DESC, name;

CREATE VIEW copy_summary AS
SELECT d.name, d.direction, d.src_memory, d.dst_memory, sum(t.count) AS count,
  sum(t.total_ns) AS total_ns, sum(t.bytes) AS bytes,
  1.0 * sum(t.bytes) / sum(t.total_ns) AS gb_per_s, 1.0 * sum(t.total_ns) / sum(t.count) AS mean_ns,
  min(t.min_ns) AS min_ns, max(t.max_ns) AS max_ns, d.migration
FROM tally_rows t JOIN op_form_details d ON d.id = t.subject
WHERE t.measure = 'op' AND d.kind = 'copy'
GROUP BY 1, 2, 3, 4, d.migration ORDER BY 6 DESC, 1;

CREATE VIEW api_summary AS
SELECT (SELECT text FROM texts WHERE id = t.subject) AS name, sum(t.count) AS count,
  sum(t.total_ns) AS total_ns,
  100.0 * sum(t.total_ns) / (SELECT sum(total_ns) FROM tally_rows WHERE measure = 'call')
    AS percent,
  1.0 * sum(t.total_ns) / sum(t.count) AS mean_ns, min(t.min_ns) AS min_ns, max(t.max_ns) AS max_ns
FROM tally_rows t WHERE t.measure = 'call'
GROUP BY t.subject ORDER BY 3 DESC, 1;

CREATE VIEW launch_summary AS
SELECT f.kind, (SELECT text FROM texts WHERE id = f.name_id) AS name, sum(t.count) AS count,
  1.0 * sum(t.total_ns) / sum(t.count) AS mean_latency_ns, min(t.min_ns) AS min_latency_ns,
  max(t.max_ns) AS max_latency_ns
FROM tally_rows t JOIN op_forms f ON f.id = t.subject
WHERE t.measure = 'latency'
GROUP BY f.kind, f.name_id ORDER BY 4 DESC, 2;

CREATE VIEW stream_summary AS
SELECT s.pid, s.device, s.stream, s.kind, s.name, t.count AS ops, t.total_ns,
  100.0 * t.total_ns / (SELECT duration_ns FROM overview) AS busy_percent, t.bytes
FROM tally_rows t LEFT JOIN stream_details s ON s.id = t.subject
WHERE t.measure = 'stream' ORDER BY 1, 2, 3;

CREATE VIEW line_summary AS
SELECT s.file, s.line, s.function, sum((t.measure = 'call') * t.count) AS calls,
  sum((t.measure = 'call') * t.total_ns) AS host_ns,
  sum((t.measure = 'call-wait') * t.total_ns) AS blocked_ns,
  sum((t.measure = 'op') * t.count) AS ops, sum((t.measure = 'op') * t.total_ns) AS gpu_ns,
  sum((t.measure = 'op') * t.bytes) AS bytes
FROM tally_rows t LEFT JOIN sites s ON s.id = t.site_id
WHERE t.measure IN ('call', 'call-wait', 'op')
GROUP BY 1, 2, 3 ORDER BY 8 DESC, 5 DESC;

CREATE VIEW range_summary AS
SELECT r.kind, (SELECT text FROM texts WHERE id = r.name_id) AS name, count(*) AS count,
  sum(r.duration_ns) AS host_ns, sum(w.ops) AS ops, sum(w.gpu_ns) AS gpu_ns,
  sum(w.duration_ns) AS gpu_span_ns
FROM range_rows r LEFT JOIN range_work_rows w ON w.id = r.id
GROUP BY r.name_id, r.kind ORDER BY 6 DESC, 4 DESC;

CREATE VIEW wait_summary AS
SELECT CASE t.measure WHEN 'op-wait' THEN 'gpu' ELSE 'host' END AS side,
  (SELECT name FROM causes WHERE id = t.subject) AS cause, s.file, s.line, s.function,
  sum(t.count) AS count, sum(t.total_ns) AS total_ns, max(t.max_ns) AS max_ns
FROM tally_rows t LEFT JOIN sites s ON s.id = t.site_id
WHERE t.measure IN ('op-wait', 'call-wait')
GROUP BY 1, 2, 3, 4, 5 ORDER BY 7 DESC;

CREATE VIEW steps AS
SELECT s.number AS step, s.start_ns, s.start_ns + s.duration_ns AS end_ns, s.duration_ns, s.busy_ns,
  s.kernel_ns, s.communication_ns, s.copy_ns, s.callback_ns,
  (SELECT text FROM texts WHERE id = s.top_kernel_id) AS top_kernel
FROM step_rows s;

CREATE VIEW overlap AS
SELECT c.gpu, c.running, c.total_ns,
  100.0 * c.total_ns / (SELECT sum(total_ns) FROM concurrency_rows WHERE gpu = c.gpu) AS percent
FROM concurrency_rows c ORDER BY 1, 2;

CREATE VIEW idle_gaps AS
SELECT g.gpu, g.start_ns, g.start_ns + g.duration_ns AS end_ns, g.duration_ns,
  (SELECT name FROM causes WHERE id = g.cause_id) AS cause, g.previous_op_id, g.next_op_id,
  g.call_id, c.file, c.line, c.function
FROM gap_rows g LEFT JOIN calls c ON c.id = g.call_id;

CREATE VIEW idle_summary AS
SELECT (SELECT name FROM causes WHERE id = t.subject) AS cause, s.file, s.line, s.function,
  sum(t.count) AS count, sum(t.total_ns) AS total_ns, max(t.max_ns) AS max_ns
FROM tally_rows t LEFT JOIN sites s ON s.id = t.site_id
WHERE t.measure = 'idle'
GROUP BY 1, 2, 3, 4 ORDER BY 6 DESC;

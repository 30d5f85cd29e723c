-- What people query.

CREATE VIEW streams AS
SELECT p.pid, d.ordinal AS device, s.number AS stream, s.kind, n.text AS name
FROM stream_rows s
LEFT JOIN device_rows d ON d.id = s.device_id
LEFT JOIN process_rows p ON p.id = d.process_id
LEFT JOIN texts n ON n.id = s.name_id;

CREATE VIEW ops AS
SELECT o.id, f.kind, n.text AS name, p.pid, d.ordinal AS device, s.number AS stream, o.start_ns,
  o.start_ns + o.duration_ns AS end_ns, iif(f.kind IN ('copy', 'memset'), f.bytes, NULL) AS bytes,
  iif(f.kind = 'copy', f.src_memory, NULL) AS src_memory,
  iif(f.kind IN ('copy', 'memset'), f.dst_memory, NULL) AS dst_memory, o.call_id
FROM op_rows o
LEFT JOIN op_forms f ON f.id = o.form_id
LEFT JOIN texts n ON n.id = f.name_id
LEFT JOIN stream_rows s ON s.id = f.stream_id
LEFT JOIN device_rows d ON d.id = s.device_id
LEFT JOIN process_rows p ON p.id = d.process_id;

CREATE VIEW calls AS
SELECT c.id, n.text AS name, p.pid, t.tid, c.start_ns, c.start_ns + c.duration_ns AS end_ns,
  f.result, file.text AS file, nullif(s.line, 0) AS line, function.text AS function,
  f.repeats + 1 AS count
FROM call_rows c
LEFT JOIN call_forms f ON f.id = c.form_id
LEFT JOIN texts n ON n.id = f.name_id
LEFT JOIN thread_rows t ON t.id = f.thread_id
LEFT JOIN process_rows p ON p.id = t.process_id
LEFT JOIN stack_rows k ON k.id = f.stack_id
LEFT JOIN site_rows s ON s.id = k.site_id
LEFT JOIN texts file ON file.id = s.file_id
LEFT JOIN texts function ON function.id = s.function_id;

CREATE VIEW waits AS
SELECT w.op_id, w.call_id, c.name AS cause, w.blocker_op_id, w.start_ns,
  w.start_ns + w.duration_ns AS end_ns, w.finding_id
FROM wait_rows w
LEFT JOIN causes c ON c.id = w.cause_id;

CREATE VIEW findings AS
SELECT f.id, f.rule,
  iif(f.rule IN ('race', 'failed-call', 'pitch-mismatch', 'callback-data', 'host-buffer-reused',
    'unrecorded-event'), 'hazard', 'slowdown') AS class,
  f.confidence, f.count, f.saving_ns, file.text AS file, nullif(s.line, 0) AS line,
  message.text AS message
FROM finding_rows f
LEFT JOIN site_rows s ON s.id = f.site_id
LEFT JOIN texts file ON file.id = s.file_id
LEFT JOIN texts message ON message.id = f.message_id
WHERE NOT f.minor;

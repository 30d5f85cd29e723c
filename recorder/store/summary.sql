-- Where the time went. trace/summary.h explains the columns.

CREATE TABLE overview (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, busy_ns INT,
  overlap_ns INT, op_count INT, stream_count INT, limited_by TEXT, verdict_id INT, advice_id INT,
  step_count INT, step_name_id INT, step_length INT, steps_overlap INT);
CREATE TABLE share_rows (id INTEGER PRIMARY KEY, share_of TEXT, use TEXT, finding_id INT,
  time_ns INT);
CREATE TABLE name_total_rows (id INTEGER PRIMARY KEY, kind TEXT, use TEXT, name_id INT, count INT,
  time_ns INT, pageable_ns INT, bytes INT);
CREATE TABLE gpu_load_rows (id INTEGER PRIMARY KEY, device_id INT, busy_ns INT);
CREATE TABLE step_rows (id INTEGER PRIMARY KEY, number INT, is_median INT, start_ns INT,
  duration_ns INT, busy_ns INT, kernel_ns INT, communication_ns INT, copy_ns INT, callback_ns INT,
  idle_use TEXT, top_kernel_id INT);
CREATE TABLE text_lane_rows (id INTEGER PRIMARY KEY, stream_id INT, busy_ns INT, cells_id INT,
  is_migration INT);

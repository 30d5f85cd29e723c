-- Worked out from the other tables when a trace is finished, so that views need not scan them.
-- rollup.h explains the columns.

CREATE TABLE tally_rows (id INTEGER PRIMARY KEY, measure TEXT, subject INT, site_id INT, count INT,
  total_ns INT, min_ns INT, max_ns INT, bytes INT);
CREATE TABLE concurrency_rows (id INTEGER PRIMARY KEY, gpu INT, running INT, total_ns INT);
CREATE TABLE gap_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, gpu INT, cause_id INT,
  previous_op_id INT, next_op_id INT, call_id INT);
CREATE TABLE range_work_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, gpu_ns INT,
  ops INT, parent_id INT, depth INT, first_run_id INT, last_run_id INT);
CREATE TABLE op_run_rows (id INTEGER PRIMARY KEY, first_op_id INT, last_op_id INT);
CREATE TABLE zone_rows (id INTEGER PRIMARY KEY, table_name TEXT, column_name TEXT, block INT,
  least INT, most INT);

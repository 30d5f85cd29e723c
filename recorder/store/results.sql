-- What the analysis found. trace/results.h explains the columns.

CREATE TABLE outlook (id INTEGER PRIMARY KEY, saving_ns INT, possible_saving_ns INT,
  replayed_span_ns INT);
CREATE TABLE causes (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE wait_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, op_id INT,
  call_id INT, cause_id INT, blocker_op_id INT, blocker_call_id INT, finding_id INT);
CREATE TABLE finding_rows (id INTEGER PRIMARY KEY, rule TEXT, confidence TEXT, count INT,
  saving_ns INT, contribution_ns INT, minor INT, site_id INT, api_id INT, other_site_id INT,
  other_api_id INT, message_id INT, fix_id INT, worst_id INT);
CREATE TABLE instance_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, finding_id INT,
  op_id INT, call_id INT, other_op_id INT, other_call_id INT);
CREATE TABLE holdup_rows (id INTEGER PRIMARY KEY, finding_id INT, stream_id INT, held_ns INT);
CREATE TABLE path_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, inside_ns INT,
  op_id INT, call_id INT, finding_id INT);

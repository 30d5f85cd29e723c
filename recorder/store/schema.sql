-- What the program did. trace/rows.h explains the columns. Ids run from 1 without gaps, and times
-- are nanoseconds from the trace's origin. Query the views rather than these tables.

CREATE TABLE info (id INTEGER PRIMARY KEY, source TEXT, has INT, program_id INT, spool_id INT,
  cut_short INT, analysed INT, lost_records INT, origin_ns INT, call_cost_ns INT);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE note_rows (id INTEGER PRIMARY KEY, text_id INT);
CREATE TABLE process_rows (id INTEGER PRIMARY KEY, pid INT, name_id INT, framework_id INT);
CREATE TABLE setting_rows (id INTEGER PRIMARY KEY, process_id INT, name_id INT, value_id INT);
CREATE TABLE device_rows (id INTEGER PRIMARY KEY, process_id INT, ordinal INT, gpu INT,
  name_id INT, sm_count INT, threads_per_sm INT, blocks_per_sm INT, registers_per_sm INT,
  shared_bytes_per_sm INT, copy_engines INT, link_bytes_per_s INT);
CREATE TABLE thread_rows (id INTEGER PRIMARY KEY, process_id INT, name_id INT, tid INT);
CREATE TABLE stream_rows (id INTEGER PRIMARY KEY, device_id INT, context INT, number INT,
  kind TEXT, priority INT, name_id INT);
CREATE TABLE frame_rows (id INTEGER PRIMARY KEY, function_id INT, file_id INT, line INT,
  module_id INT, caller_id INT);
CREATE TABLE site_rows (id INTEGER PRIMARY KEY, kind TEXT, file_id INT, line INT, function_id INT,
  library_id INT, line_hash INT);
CREATE TABLE stack_rows (id INTEGER PRIMARY KEY, frame_id INT, site_id INT);
CREATE TABLE access_rows (id INTEGER PRIMARY KEY, kind TEXT, memory TEXT, address INT,
  width_bytes INT, height INT, depth INT, pitch_bytes INT, slice_pitch_bytes INT, parameter INT);
CREATE TABLE call_forms (id INTEGER PRIMARY KEY, name_id INT, kind TEXT, flags INT, thread_id INT,
  stream_id INT, stack_id INT, event INT, result INT, result_name_id INT, repeats INT,
  first_access_id INT, access_count INT);
CREATE TABLE call_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, form_id INT);
CREATE TABLE op_forms (id INTEGER PRIMARY KEY, kind TEXT, name_id INT, stream_id INT,
  thread_id INT, bytes INT, direction TEXT, src_memory TEXT, dst_memory TEXT, migration INT,
  address INT, channel INT, graph_node INT, grid_x INT, grid_y INT, grid_z INT, block_x INT,
  block_y INT, block_z INT, registers INT, shared_bytes INT);
CREATE TABLE op_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, form_id INT,
  call_id INT);
CREATE TABLE graph_edge_rows (id INTEGER PRIMARY KEY, process_id INT, from_node INT, to_node INT);
CREATE TABLE range_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, kind TEXT,
  name_id INT, thread_id INT);
CREATE TABLE fault_rows (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, address INT,
  process_id INT, on_gpu INT);
CREATE TABLE observation_rows (id INTEGER PRIMARY KEY, kind TEXT, time_ns INT, address INT,
  call_id INT, seen_by_id INT, variable_id INT, variable_bytes INT);

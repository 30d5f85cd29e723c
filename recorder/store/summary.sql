-- Where the time went. trace/summary.h explains the columns.

CREATE TABLE overview (id INTEGER PRIMARY KEY, start_ns INT, duration_ns INT, busy_ns INT,
  overlap_ns INT, verdict_id INT);

/* Whether a SQLite file is a trace that this build can read. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "store/database.h"

/* Opens the trace read-only, in one transaction, so that a trace that is still being recorded reads
 * as of one commit. Checks its version, and that its tables are there and are plain tables. */
sqlite3 *format_open(const char *path, Error *err);

/* Says that the file is damaged, and how. Returns false. */
bool format_damaged(const char *path, const char *cause, Error *err);

#endif

/* Whether a SQLite file is a trace that this build can read. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "store/database.h"
#include "store/layout.h"

/* Opens the trace read-only, in one transaction, so that a trace that is still being recorded reads
 * as of one commit. Checks its version, and each table of layout_at(). */
sqlite3 *format_open(const char *path, Error *err);

/* Checks that the table is a plain one, with its key and the layout's columns. */
bool format_check_table(sqlite3 *db, const char *path, const Layout *layout, Error *err);

/* Says that the file is damaged, and how. Returns false. */
bool format_damaged(const char *path, const char *cause, Error *err);

#endif

/* A quicker way to run simple statements on `ops`, `calls` and the like when they are long.
 *
 * SQLite can neither find the rows that overlap a span of time nor group rows without sorting
 * them all. So a second connection has these views as virtual tables, which skip blocks by their
 * zones and group by form. A statement that would not gain is left to the ordinary views. */
#ifndef STORE_SHORTCUT_H
#define STORE_SHORTCUT_H

#include "store/database.h"

typedef struct Shortcut Shortcut;

/* `db` has the trace and its views, and must outlive the shortcut. Returns NULL if the trace is too
 * short to need one. */
Shortcut *shortcut_open(sqlite3 *db);

/* Accepts NULL. Finalize its statements first. */
void shortcut_close(Shortcut *shortcut);

/* The first statement of `sql`, with the same answer as on `db`; or NULL to run it there. Accepts
 * NULL. */
sqlite3_stmt *shortcut_prepare(Shortcut *shortcut, const char *sql);

#endif

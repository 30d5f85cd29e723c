/* Opening SQLite files: ours, and other people's, which cannot be trusted. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    STORE_APPLICATION_ID = 0x53534350, /* "SSCP", in PRAGMA application_id */
    STORE_FORMAT_VERSION = 1,          /* in PRAGMA user_version */
};

/* Opens `path`, which is always a file's name and never a URI, with SQLITE_OPEN_... `flags`.
 * Opening it read-only creates nothing beside it, and works in a read-only folder. The connection
 * belongs to one thread. Returns NULL on failure. */
sqlite3 *database_open(const char *path, int flags, Error *err);

/* Removes the log that a killed writer left beside `path`. SQLite would apply it to a new file of
 * that name. */
void database_remove_side_files(const char *path);

/* The first column of the first row that `sql` gives. */
bool database_integer(sqlite3 *db, const char *sql, sqlite3_int64 *value);

/* Whether `name` is a plain table. Reading a view or a computed column might never end, and a long
 * default value makes every row long at no cost in the file. */
bool database_has_table(sqlite3 *db, const char *name);

/* SQLite's own handle on the file. Closing another descriptor would drop this process's locks. */
sqlite3_file *database_file(sqlite3 *db);

/* From the file's header. In log mode the newest pages may be in a file beside it. */
bool database_is_in_log_mode(sqlite3 *db);
size_t database_page_bytes(sqlite3 *db);

/* With any pages that are still in the log. */
int64_t database_size_bytes(sqlite3 *db);

/* Why the last call on `db` failed, in the system's words where it has some. */
const char *database_failure(sqlite3 *db);

#endif

/* Writes a trace to SQLite, all at once or while it grows. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "base/error.h"
#include "base/progress.h"
#include "trace/trace.h"

typedef struct Writer Writer;

/* Starts a trace in the empty file at `path`. If `live`, others can read it meanwhile, and it
 * opens as far as the last commit whenever this process dies. A writer belongs to one thread. */
Writer *writer_open(const char *path, bool live, Error *err);

/* Commits the rows that `trace` has gained since the last call. If a live writer fails here or
 * in writer_finish(), as on a full disk, the file stays as it was and it may try again. */
bool writer_commit(Writer *writer, const Trace *trace, Error *err);

/* Commits the rest, with rows that were revised, and leaves one file with nothing beside it. The
 * spool's folder that earlier commits named is wiped. */
bool writer_finish(Writer *writer, const Trace *trace, Error *err);

/* Accepts NULL. */
void writer_close(Writer *writer);

/* Writes all of `trace` to `path`, which appears whole or not at all. */
bool writer_save(const Trace *trace, const char *path, bool overwrite, Error *err);

/* Writes all of `trace` to a database with no name, which goes when the caller closes it. Returns
 * NULL on failure. */
struct sqlite3 *writer_copy_to_temporary(const Trace *trace, Progress *progress, Error *err);

#endif

/* Writes a trace as Chrome's trace event JSON, which Perfetto and chrome://tracing open. */
#ifndef FORMATS_CHROME_CHROME_H
#define FORMATS_CHROME_CHROME_H

#include <stdio.h>

#include "base/error.h"
#include "base/progress.h"
#include "trace/trace.h"

/* Stops early once `out` has an error, which the caller checks with ferror(). */
void chrome_write(FILE *out, const Trace *trace, Progress *progress);

/* Writes to `path`, which appears whole or not at all, and is gzipped if it ends in ".gz". */
bool chrome_save(const Trace *trace, const char *path, bool overwrite, Progress *progress,
                 Error *err);

#endif

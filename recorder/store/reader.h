/* Reads a trace from SQLite. The file is not trusted, and never changed: in what comes back every
 * id, enum and time is in range. */
#ifndef STORE_READER_H
#define STORE_READER_H

#include "base/error.h"
#include "base/progress.h"
#include "trace/trace.h"

typedef enum {
    READ_ALL,
    /* Only what a report needs, in a time that does not grow with the run. Tables that layout.h
     * calls bulk stay empty, and ids that point into them are 0. */
    READ_BRIEF,
} ReadDepth;

/* Fills `trace`, which the caller frees; on failure there is nothing to free. */
bool reader_load(Trace *trace, const char *path, ReadDepth depth, Progress *progress, Error *err);

#endif

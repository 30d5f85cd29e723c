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
     * calls bulk stay empty, and ids that point into them are 0. Sites and texts are numbered
     * anew. */
    READ_BRIEF,
    /* All but two things that can be as long as the run: the critical path (see reader_add_path()),
     * and the waits for stream order. */
    READ_WITHOUT_PATH,
    /* What the program did, to analyse anew: no results and no summary, whatever `analysed` says.
     */
    READ_RECORDING,
} ReadDepth;

/* Fills `trace`, which the caller frees; on failure there is nothing to free. Long tables are read
 * on several threads. */
bool reader_load(Trace *trace, const char *path, ReadDepth depth, Progress *progress, Error *err);

/* Reads the critical path into a trace that came from the same file READ_WITHOUT_PATH. It changes
 * `trace->results.path` alone. */
bool reader_add_path(Trace *trace, const char *path, Progress *progress, Error *err);

enum { PREVIEW_OPS = 50000, PREVIEW_CALLS = 25000 };

typedef struct {
    Id ops;
    Id calls;
} TraceSize;

/* READ_BRIEF, and a sample of the operations and calls that is spread over the whole run, in about
 * a tenth of a second. They and their forms are numbered anew, and no operation has its call.
 * `size` gets their true numbers. It works on a trace that is not analysed, too. */
bool reader_preview(Trace *trace, const char *path, TraceSize *size, Error *err);

#endif

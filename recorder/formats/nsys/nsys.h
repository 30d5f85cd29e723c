/* Reads the SQLite exports of Nsight Systems. */
#ifndef FORMATS_NSYS_NSYS_H
#define FORMATS_NSYS_NSYS_H

#include "base/error.h"
#include "base/progress.h"
#include "trace/trace.h"

/* Fills `trace`, not yet analysed, which the caller frees; on failure there is nothing to free.
 * The file is not trusted, and never changed. */
bool nsys_load(Trace *trace, const char *path, Progress *progress, Error *err);

#endif

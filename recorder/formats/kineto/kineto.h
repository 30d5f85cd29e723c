/* Reads the JSON traces of PyTorch's profiler, plain or gzipped. */
#ifndef FORMATS_KINETO_KINETO_H
#define FORMATS_KINETO_KINETO_H

#include "base/error.h"
#include "base/progress.h"
#include "trace/trace.h"

/* Fills `trace`, not yet analysed, which the caller frees; on failure there is nothing to free.
 * The file is not trusted, and never changed. */
bool kineto_load(Trace *trace, const char *path, Progress *progress, Error *err);

#endif

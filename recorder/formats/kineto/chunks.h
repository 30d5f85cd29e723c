/* The contents of a plain or gzipped file, a piece at a time. A second thread unpacks the next
 * pieces while the caller parses this one. */
#ifndef FORMATS_KINETO_CHUNKS_H
#define FORMATS_KINETO_CHUNKS_H

#include <stddef.h>

#include "base/error.h"
#include "base/progress.h"

typedef struct Chunks Chunks;

/* Returns NULL on failure. `path` must outlive the result. */
Chunks *chunks_open(const char *path, Progress *progress, Error *err);

/* The bytes are valid until the next call. After the last piece, `length` is 0. */
bool chunks_next(Chunks *chunks, const char **bytes, size_t *length, Error *err);

void chunks_close(Chunks *chunks);

#endif

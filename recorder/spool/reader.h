/* The reading side of the spool: one process's file, read again and again as it grows. The file is
 * not trusted, since the process may have written over it. */
#ifndef SPOOL_READER_H
#define SPOOL_READER_H

#include <stdbool.h>

#include "base/memory.h"
#include "spool/format.h"

/* Whole records, one after another. Each is at least as long as its type's struct and whatever its
 * counts add, and any text in it ends. */
typedef ARRAY(uint64_t) SpoolRecords;

typedef struct {
    uint32_t index;
    uint32_t read_bytes;
    uint32_t committed_bytes;
    bool closed;
} SpoolCursor;

/* Set `path`, which the reader frees, and leave the rest zero. */
typedef struct {
    char *path;
    SpoolFile file; /* as of the last read; all zero until the process has written it */
    uint32_t damaged_chunks;
    uint32_t known_chunks;
    ARRAY(SpoolCursor) open_chunks;
} SpoolReader;

/* Appends what was committed since the last read, each thread's records in order. If `last`, also
 * appends what the threads had on their desks. */
void spool_read(SpoolReader *reader, bool last, SpoolRecords *records);

void spool_reader_free(SpoolReader *reader);

#endif

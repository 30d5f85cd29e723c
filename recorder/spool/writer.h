/* The writing side of the spool, inside the user's process: one file for the process, and a lane
 * for each thread. It never waits for the reader, and holds no file descriptor that the program
 * could close or reuse. When the disk is full, all lanes stop together and count what they lose. */
#ifndef SPOOL_WRITER_H
#define SPOOL_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "spool/format.h"

/* Belongs to one thread at a time. Zero is a lane that has written nothing. */
typedef struct {
    SpoolChunk *chunk;
    uint32_t used_bytes;
    uint32_t tid;
} SpoolLane;

/* Makes this process's file in `folder`. Returns NULL and sets errno on failure. `wants_care` is
 * called, on any thread, when spool_care() has work to do. */
SpoolFile *spool_open(const char *folder, void (*wants_care)(void));

/* In the child of a fork: forgets the parent's file, which the child does not have mapped. */
void spool_forget(void);

/* Prepares chunks and releases full ones, which lanes otherwise do themselves when they must. */
void spool_care(void);

/* Commits a record: `size_bytes` at `record`, whose head is filled in here, and then `tail`. */
bool spool_write(SpoolLane *lane, SpoolType type, const void *record, size_t size_bytes,
                 const void *tail, size_t tail_bytes);

/* The same, for a record that happened on another thread. */
bool spool_write_for(SpoolLane *lane, uint32_t tid, SpoolType type, const void *record,
                     size_t size_bytes);

/* The lane's desk, which moves with any write; NULL once the spool has stopped. */
SpoolDesk *spool_desk(SpoolLane *lane);

void spool_count_lost(uint64_t count);

#endif

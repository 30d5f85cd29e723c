/* How much of the machine a recording may take. It stops well before the program would run short of
 * disk or memory. */
#ifndef CLI_RECORD_ROOM_H
#define CLI_RECORD_ROOM_H

#include "trace/trace.h"

typedef struct {
    const char *path;
    uint64_t reserve_bytes; /* left free for others */
} Disk;

typedef struct {
    Disk spool;
    Disk trace;
    uint64_t row_limit; /* of calls, operations and ranges together */
} Room;

/* Keeps both paths, which must exist. */
Room room_measure(const char *spool_path, const char *trace_path);

/* What has run short, in words that follow "since"; or NULL. */
const char *room_shortage(const Room *room, const Trace *trace);

#endif

/* The call that a thread is in, filled in by the runtime's callback and the driver's within it. */
#ifndef INJECT_PENDING_H
#define INJECT_PENDING_H

#include <stdbool.h>

#include "spool/format.h"

typedef struct {
    SpoolCall call;
    union {
        Access accesses[SPOOL_ACCESS_LIMIT];
        uint64_t pointers[SPOOL_POINTER_LIMIT];
    };
    bool recorded;
    bool reached_driver;
    bool per_thread; /* a null stream means the thread's own */
    bool has_stream;
    void *stream; /* never null: the two default streams are spelled out */
    void *context;
    uint32_t context_uid;

    uint64_t host_function; /* and its data, as the user gave them */
    void *host_data;
    struct HostFunction *wrapper;
} Pending;

static inline void pending_add_access(Pending *pending, Access access)
{
    if (pending->call.access_count < SPOOL_ACCESS_LIMIT)
        pending->accesses[pending->call.access_count++] = access;
}

#endif

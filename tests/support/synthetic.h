/* Seeded synthetic traces of any size, from a small simulation of a program and a GPU. Stream
 * order, events, syncs and the legacy stream's barriers all hold, and only the shape "races" has a
 * hazard. */
#ifndef SUPPORT_SYNTHETIC_H
#define SUPPORT_SYNTHETIC_H

#include "trace/trace.h"

typedef enum {
    SHAPE_MIXED,     /* bursts on 8 streams, with a few barriers and pageable copies */
    SHAPE_CLEAN,     /* the same without the mistakes */
    SHAPE_LAUNCHES,  /* tiny kernels on one stream, which the host cannot issue fast enough */
    SHAPE_STREAMS,   /* mixed, on 1,000 streams */
    SHAPE_THREADS,   /* 64 threads with 2 non-blocking streams each */
    SHAPE_NAMES,     /* mixed, with 100,000 kernel names, each launched from its own line */
    SHAPE_FINDINGS,  /* every operation is a pageable copy or a barrier */
    SHAPE_RACES,     /* every operation writes the same memory, unordered */
    SHAPE_NESTING,   /* mixed, inside NVTX ranges up to 1,000 deep */
    SHAPE_DAY,       /* mixed, with the bursts spread over a day */
    SHAPE_PROCESSES, /* mixed, in 8 processes with a GPU each */
} Shape;

/* By value, ending in NULL. */
extern const char *const shape_labels[];

/* Starts `trace` and gives it exactly `op_count` operations. It is not analysed. */
void synthetic_generate(Trace *trace, Shape shape, Id op_count, uint64_t seed);

#endif

/* What operations compete for: a GPU's SMs, its copy engines, and a process's callback thread.
 *
 * Each is a pool of size 1 that serves operations in the order they become ready. An operation
 * demands a share of its pool; given less, it runs that much slower. */
#ifndef ANALYSIS_MODEL_MACHINE_H
#define ANALYSIS_MODEL_MACHINE_H

#include "trace/trace.h"

typedef enum { POOL_SMS, POOL_UPLOAD, POOL_DOWNLOAD, POOL_MEMORY, POOL_CALLBACKS } PoolKind;

typedef struct {
    PoolKind kind;
    Id opposite; /* the link's other direction: while both are busy, both slow down */
    bool roomy;  /* its streams cannot fill it between them */
} Pool;

typedef struct {
    Id pool;      /* 0 for none */
    float share;  /* up to 1 */
    bool staged;  /* the calling thread makes this copy, and needs the pool only once it does not */
    bool polls;   /* see polling.h */
    float spread; /* the part of the SMs that a kernel has a block on */
} Demand;

typedef struct {
    TABLE(Pool) pools;
    Demand *demands;     /* by operation form */
    double duplex_speed; /* of a copy while another runs the other way */
} Machine;

/* Shares that add up to 1 must fit, however they round. */
#define MACHINE_POOL_SIZE 1.001

void machine_init(Machine *machine, const Trace *trace);
void machine_free(Machine *machine);
bool machine_has_pool(const Machine *machine, PoolKind kind);

/* `time_ns` plus `lag_ns`, kept from 0 to far beyond any trace, whatever nonsense adds up. */
static inline int64_t machine_later(int64_t time_ns, double lag_ns)
{
    const double limit_ns = (double)TRACE_TIME_LIMIT_NS * 4;
    int64_t later_ns = time_ns + (int64_t)MAX(MIN(lag_ns, limit_ns), -limit_ns);
    return MIN(MAX(later_ns, 0), TRACE_TIME_LIMIT_NS * 4);
}

/* An upload or download that the driver stages through a buffer of its own. */
static inline bool machine_is_pageable(const OpForm *form)
{
    return form->kind == OP_COPY && !form->migration &&
           ((form->direction == DIRECTION_UPLOAD && form->src_memory == MEMORY_PAGEABLE) ||
            (form->direction == DIRECTION_DOWNLOAD && form->dst_memory == MEMORY_PAGEABLE));
}

#endif

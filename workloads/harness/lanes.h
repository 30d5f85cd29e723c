/* A lane is a stream with memory of its own, so lanes are independent of each other. */
#ifndef HARNESS_LANES_H
#define HARNESS_LANES_H

#include "kernels.h"
#include "memory.h"

#include <stdbool.h>

enum { TOTALS_BYTES = WORDS(KEY_COUNT) };

typedef struct {
    cudaStream_t stream;
    uint32_t seed;
    uint32_t *data;   /* device, --size words: starts as the pattern of `seed` */
    uint32_t *spare;  /* device, --size words */
    uint32_t *totals; /* device, TOTALS_BYTES: starts as zero */
    uint32_t *host;   /* --size words: starts as the pattern of `seed` */
    uint32_t *result; /* pinned, TOTALS_BYTES */
} Lane;

/* Makes `count` lanes whose streams have `flags`. Returns when they are warmed up and idle. */
Lane *lanes_create(unsigned count, unsigned flags, HostMemory host_memory);

/* Waits for each lane's stream. */
void lanes_wait(const Lane *lanes);

/* Downloads --size words to the lane's `host`, which should be pinned, and waits for them. */
const uint32_t *lane_fetch(const Lane *lane, const uint32_t *device);

/* Downloads the first word of `totals`, which launch_increment counts in. */
uint32_t lane_counter(const Lane *lane);

/* Whether `data` has had `passes` of launch_scramble with --rounds in each lap. */
bool lane_is_scrambled(const Lane *lane, unsigned passes);
bool lanes_are_scrambled(const Lane *lanes, unsigned passes);

/* The same of `host`, for a workload that has downloaded its own results. */
bool lanes_hold_scrambled(const Lane *lanes, unsigned passes);

/* Whether every lane's `result` is one launch_fold of its pattern with --rounds. */
bool lanes_are_folded(const Lane *lanes);

#endif

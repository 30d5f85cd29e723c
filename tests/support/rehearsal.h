/* Runs a small CUDA program on a plain model of a GPU, into a synthetic trace. A test rehearses a
 * mistake and its fix, and holds the predicted saving against the difference.
 *
 * Calls take 4 us and operations start 2 us after they can. Pinned copies move 50 bytes a
 * nanosecond and pageable ones 5. Kernels overlap freely unless they are wide. */
#ifndef SUPPORT_REHEARSAL_H
#define SUPPORT_REHEARSAL_H

#include <stdbool.h>

#include "support/sketch.h"

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * 1000,
    REHEARSAL_STREAMS = 40,
    REHEARSAL_EVENTS = 64,
    MIB = 1 << 20
};

typedef struct {
    Trace trace;
    Id thread;           /* of the calls to come */
    int64_t now_ns;      /* of that thread; a test adds host work to it */
    uint32_t queues;     /* hardware queues that the streams share; 0 gives each its own */
    bool launches_block; /* as with CUDA_LAUNCH_BLOCKING */
    bool wide_kernels;   /* each fills the GPU */
    int64_t drained_ns[REHEARSAL_STREAMS + 1];
    int64_t queue_ns[REHEARSAL_STREAMS + 1];
    int64_t engine_ns[DIRECTION_PEER + 1];
    int64_t event_ns[REHEARSAL_EVENTS];
    int64_t sms_ns, callbacks_ns;
    int64_t locked_ns; /* until when a blocking copy holds up every thread's calls */
} Rehearsal;

extern Rehearsal rehearsal;

/* Starts anew, with `count` streams of one kind beside the legacy one. */
void rehearsal_begin(uint32_t count, StreamKind kind);

/* The stream of lane `index`, from 0. */
static inline Id lane_stream(uint32_t index)
{
    return SKETCH_LEGACY + 1 + index;
}

/* The start of an allocation of 64 MiB on the device, one for each index from 0. */
static inline uint64_t lane_memory(uint32_t index)
{
    return ((uint64_t)index + 1) << 32;
}

/* Each is a call on `line`. A kernel writes `out` and reads `in`, which may be 0. */
Id rehearse_kernel(uint32_t line, Id stream, int64_t length_ns, uint64_t out, uint64_t in);
Id rehearse_memset(uint32_t line, Id stream, uint64_t address);
Id rehearse_copy(uint32_t line, Id stream, bool async, Direction direction, MemoryKind host,
                 uint64_t device, uint64_t bytes);
Id rehearse_callback(uint32_t line, Id stream, int64_t length_ns);
Id rehearse_record(uint32_t line, Id stream, uint32_t event);
Id rehearse_wait(uint32_t line, Id stream, uint32_t event);
/* Any other call that takes its turn in `form.stream`; an allocation or free is of `address`. */
Id rehearse_entry(uint32_t line, const char *name, CallForm form, uint64_t address);
Id rehearse_sync(uint32_t line, Id stream); /* of the device if `stream` is 0 */
Id rehearse_alloc(uint32_t line, uint64_t address);
Id rehearse_free(uint32_t line, uint64_t address);

/* Waits for the device and analyses the trace. Returns when the last operation ended. */
int64_t rehearsal_end(void);

#endif

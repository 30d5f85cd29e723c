/* Writes a CUDA program as a synthetic trace, one call a line, for tests of the hazard rules.
 * Calls take 1 us and their work 100 us; all work runs in turn, so every race is a lucky one. */
#ifndef SUPPORT_SCRIPT_H
#define SUPPORT_SCRIPT_H

#include "support/sketch.h"

/* Streams, and blocks of SCRIPT_BYTES: the two first are allocated on lines 1 and 2. */
enum { LEGACY = SKETCH_LEGACY, LOOSE_A, LOOSE_B, BLOCKING_A, BLOCKING_B };
enum {
    SCRIPT_BYTES = 4096,
    DEVICE = 0x100000,
    SPARE = 0x180000,
    PINNED = 0x200000,
    PAGEABLE = 0x300000
};

typedef struct {
    Trace trace;
    int64_t now_ns;
    int64_t gpu_ns; /* when all work so far ends */
    Id thread;      /* of the calls to come */
    uint32_t line;  /* of the calls to come; 0 gives each the line of its id */
} Script;

extern Script script;

/* Starts anew. */
void script_begin(void);

/* These return the call. The kind of memory follows from the address. */
Id script_call(const char *name, CallForm form, const Access *accesses, uint32_t count);
Id script_copy_rows(Id stream, Access to, Access from);
Id script_copy(Id stream, uint64_t to, uint64_t from, uint64_t bytes); /* not Async in LEGACY */
Id script_memset(Id stream, uint64_t to, uint64_t bytes);              /* likewise */
Id script_launch(Id stream, const char *name, const Access *pointers, uint32_t count);
Id script_kernel(Id stream, const char *name, uint64_t pointer);
Id script_callback(Id stream);
Id script_record(Id stream, uint32_t event);
Id script_wait(Id stream, uint32_t event);
Id script_sync(Id stream);
Id script_alloc(Id stream, uint64_t address, uint64_t bytes); /* Async unless `stream` is 0 */
Id script_free(Id stream, uint64_t address);                  /* likewise */

static inline Access script_rows(uint64_t address, uint64_t width, uint64_t height, uint64_t pitch)
{
    return (Access){address, width, height, 1, .pitch_bytes = pitch};
}

/* Replaces any trace's results with its hazards. */
void script_find_hazards(Trace *trace);

/* Finds the hazards, and fails the test unless they read "race certain 4 3;" (rule, confidence,
 * line, other line) and so on. Then checks that the first one's message and fix, joined by a space,
 * hold `words`. */
void script_expect(const char *hazards, const char *words);

#endif

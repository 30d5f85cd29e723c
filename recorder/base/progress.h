/* How far a long job has got, for another thread to show or to cancel. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is a job not yet begun. The functions accept NULL. */
typedef struct {
    _Atomic uint64_t done;
    _Atomic uint64_t total;      /* 0 if unknown */
    _Atomic(const char *) stage; /* static text, such as "Reading" */
    atomic_bool cancelled;
} Progress;

static inline void progress_begin(Progress *progress, const char *stage, uint64_t total)
{
    if (progress) {
        progress->done = 0;
        progress->total = total;
        progress->stage = stage;
    }
}

/* Returns false once the job is cancelled. */
static inline bool progress_advance(Progress *progress, uint64_t amount)
{
    if (!progress)
        return true;
    progress->done += amount;
    return !progress->cancelled;
}

#endif

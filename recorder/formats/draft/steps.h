/* The steps of draft_finish(), in order. */
#ifndef FORMATS_DRAFT_STEPS_H
#define FORMATS_DRAFT_STEPS_H

#include "formats/draft/draft.h"

/* What a call's own row in the file does not say. */
typedef struct {
    Id op; /* its first */
    Id stream;
    uint32_t event;
    Id stack;
    uint32_t flags;
} CallDetail;

/* Drops rows whose times are impossible, moves the rest onto the trace's clock, and sorts calls
 * and operations by their start. */
void clock_settle(Draft *draft);

/* Leaves one call at a time in each thread, and ties operations and syncs to them. Returns the
 * details by call id; the caller frees them. */
CallDetail *calls_join(Draft *draft);

/* Gives a site to every call that has none, from what surrounds it. */
void sites_assign(Draft *draft, CallDetail *details);

/* Says in notes, and in the trace's `has`, what the finished trace lacks. */
void gaps_note(const Draft *draft);

#endif

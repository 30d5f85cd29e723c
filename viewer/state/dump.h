/* The state as JSON, for scripts and tests that drive the window. */
#ifndef STATE_DUMP_H
#define STATE_DUMP_H

#include <stdio.h>

#include "state/app.h"

/* Of updating, drawing and showing one frame. */
typedef struct {
    int64_t start_ns; /* on the monotonic clock */
    int64_t wall_ns;
    int64_t cpu_ns;
} FrameCost;

/* Writes one line and flushes it. */
void dump_state(FILE *out, const App *app, FrameCost cost);

#endif

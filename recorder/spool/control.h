/* The file through which `record` and every recorded process agree on what is being recorded. */
#ifndef SPOOL_CONTROL_H
#define SPOOL_CONTROL_H

#include <stdbool.h>

#include "spool/format.h"

#define SPOOL_FOLDER_VARIABLE "STREAMSCOPE_SPOOL"
#define SPOOL_CONTROL_NAME "control"

typedef enum { TRIGGER_NONE, TRIGGER_DELAY, TRIGGER_PROFILER, TRIGGER_NVTX } Trigger;

/* The window opens once and closes once: a gap inside it could hide a sync and invent a race. */
typedef struct {
    uint64_t magic;
    int64_t origin_ns;
    _Atomic int64_t opened_ns; /* 0 until the window opens */
    _Atomic int64_t closed_ns; /* 0 until it closes */
    uint64_t trigger_range;    /* the text key of the NVTX range that opens it */
    uint32_t trigger;
    _Atomic uint32_t failure; /* the errno that kept some process from making its file */
    char program[60];
    uint32_t outlived; /* the window was closed only because the program had ended */
} SpoolControl;

/* Maps the control file of the spool in `folder`, making it first if `create`. Returns NULL and
 * sets errno on failure. */
SpoolControl *control_map(const char *folder, bool create);
void control_unmap(SpoolControl *control);

static inline bool control_is_open(const SpoolControl *control)
{
    return atomic_load_explicit(&control->opened_ns, memory_order_relaxed) &&
           !atomic_load_explicit(&control->closed_ns, memory_order_relaxed);
}

static inline bool control_covers(const SpoolControl *control, int64_t time_ns)
{
    int64_t opened_ns = control->opened_ns, closed_ns = control->closed_ns;
    return opened_ns && time_ns >= opened_ns && (!closed_ns || time_ns < closed_ns);
}

static inline bool control_closed_early(const SpoolControl *control)
{
    return control->closed_ns && !control->outlived;
}

/* Each returns whether this call did it. */
bool control_open_window(SpoolControl *control);
bool control_close_window(SpoolControl *control);

/* The key of a text: never 0, and never one of the small keys that name APIs. */
uint64_t control_text_key(const char *text);

#endif

/* This process's part in the recording. It begins with the first CUDA or NVTX call, and begins anew
 * in the child of a fork. */
#ifndef INJECT_SESSION_H
#define INJECT_SESSION_H

#include "spool/control.h"

typedef struct {
    SpoolControl *control;
    _Atomic(SpoolFile *) file;
    atomic_bool traces_cuda; /* never in a forked child, where CUDA cannot work */
} Session;

extern Session session;

/* Opens the spool if that was not tried yet. Returns whether it is open. */
bool session_begin(void);

/* Whether a call that starts now is recorded. Notes the first one that is too late. */
bool session_takes_call(uint32_t correlation);

/* Whether GPU work may belong to a recorded call. */
bool session_takes_work(uint32_t correlation, int64_t start_ns);

/* Opens or closes the window, if `trigger` is what the user chose for that. */
bool session_trigger(Trigger trigger, bool open);

#endif

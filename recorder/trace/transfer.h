/* Copies what a program did from one trace to another, with new ids. Results are not copied. */
#ifndef TRACE_TRANSFER_H
#define TRACE_TRANSFER_H

#include "trace/trace.h"

typedef struct {
    const bool *calls; /* by id: whether to copy it. NULL for all */
    const bool *ops;
    int64_t start_ns; /* ranges and faults are cut to this span */
    int64_t end_ns;
    int64_t shift_ns; /* added to every time, which must stay within the limit */
} Transfer;

/* Starts an empty trace, not analysed, of the same source and program as `model`. */
void trace_init_like(Trace *trace, const Trace *model);

/* Adds to `to` the chosen rows of `from` and what they refer to, with all of its notes, processes,
 * devices, threads and streams. GPUs and events stay distinct from those already in `to`. */
void trace_transfer(Trace *to, const Trace *from, const Transfer *transfer);

#endif

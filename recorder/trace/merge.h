/* Several traces, such as one for each node of a job, as one. */
#ifndef TRACE_MERGE_H
#define TRACE_MERGE_H

#include "base/error.h"
#include "trace/trace.h"

/* Fills `merged`, which is not analysed and which the caller frees; on failure there is nothing to
 * free. Its time 0 is the earliest of the parts'. Frees each part, to keep the peak of memory low,
 * whether or not it succeeds. */
bool trace_merge(Trace *merged, Trace *parts, size_t count, Error *err);

#endif

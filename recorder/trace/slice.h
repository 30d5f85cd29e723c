/* A part of a trace, as a trace of its own. */
#ifndef TRACE_SLICE_H
#define TRACE_SLICE_H

#include "base/error.h"
#include "trace/trace.h"

/* Fills `part`, which is not analysed and which the caller frees; on failure there is nothing to
 * free. Times stay as they are. `range` is as users type it:
 *
 * - "10ms:25ms", ":1s" or "2s:": the operations that ran in that span, whole, and its calls.
 * - The name of NVTX ranges or operators, or a pattern with * and ?: the calls made inside all of
 *   them, and the operations that those launched, whenever they ran. */
bool trace_slice(Trace *part, const Trace *whole, const char *range, Error *err);

/* Whether `range` is a span of time. An open start is 0, and an open end INT64_MAX. */
bool slice_parse_span(const char *range, int64_t *start_ns, int64_t *end_ns);

#endif

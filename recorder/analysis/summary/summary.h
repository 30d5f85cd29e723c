/* Works out where a trace's time went. */
#ifndef ANALYSIS_SUMMARY_SUMMARY_H
#define ANALYSIS_SUMMARY_SUMMARY_H

#include "trace/trace.h"

/* Fills `trace->summary`, once `trace->results` is complete. `tracing_ns` is how much shorter the
 * span would have been without the tracer. */
void summary_compute(Trace *trace, int64_t tracing_ns);

#endif

/* Explains a trace: its waits, its findings, and where its time went. Does no I/O. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "trace/trace.h"

/* Fills the trace's results and summary anew. */
void analysis_run(Trace *trace);

#endif

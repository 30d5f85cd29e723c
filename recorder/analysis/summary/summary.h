/* Works out where a trace's time went. */
#ifndef ANALYSIS_SUMMARY_SUMMARY_H
#define ANALYSIS_SUMMARY_SUMMARY_H

#include "trace/trace.h"

/* Fills `trace->summary`, once `trace->results` is complete. */
void summary_compute(Trace *trace);

#endif

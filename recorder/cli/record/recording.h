/* One run of `record`, from the program's start to the report. */
#ifndef CLI_RECORD_RECORDING_H
#define CLI_RECORD_RECORDING_H

#include "cli/record/request.h"
#include "trace/trace.h"

/* Returns the exit status. */
int recording_run(const RecordRequest *request, Error *err);

/* Prints the findings of a trace just written to `path`, and how to see it, to standard error. */
void recording_announce(const Trace *trace, const char *path);

/* Whether there is anything to write a trace for. */
bool recording_has_rows(const Trace *trace);

#endif

/* Explains a recording that captured nothing. */
#ifndef CLI_RECORD_SILENCE_H
#define CLI_RECORD_SILENCE_H

#include "cli/record/request.h"
#include "trace/trace.h"

void silence_explain(const RecordRequest *request, const SpoolControl *control, const Trace *trace,
                     bool saw_cuda, Error *err);

#endif

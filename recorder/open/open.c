#include "open/open.h"

#include "analysis/analysis.h"

bool open_trace(Trace *trace, const char *path, const OpenOptions *options, Error *err)
{
    if (!reader_load(trace, path, options->depth, options->progress, err))
        return false;
    if (trace_info(trace)->analysed)
        return true;
    if (options->depth == READ_BRIEF) {
        trace_free(trace);
        if (!reader_load(trace, path, READ_ALL, options->progress, err))
            return false;
    }
    progress_begin(options->progress, "Analysing", 0);
    analysis_run(trace);
    return true;
}

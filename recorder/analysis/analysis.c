#include "analysis/analysis.h"

#include "analysis/summary/summary.h"

void analysis_run(Trace *trace)
{
    trace_clear_analysis(trace);
    TABLE_ADD(trace->results.outlook, (Outlook){0});
    summary_compute(trace);
    trace_info(trace)->analysed = true;
}

#include "analysis/summary/summary.h"

void summary_compute(Trace *trace)
{
    Overview overview = {0};
    trace_span(trace, &overview.start_ns, &overview.end_ns);
    TABLE_ADD(trace->summary.overview, overview);
}

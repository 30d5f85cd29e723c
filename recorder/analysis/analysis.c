#include "analysis/analysis.h"

#include "analysis/hazards/hazards.h"
#include "analysis/summary/summary.h"

void analysis_run(Trace *trace)
{
    trace_clear_analysis(trace);
    TABLE_ADD(trace->results.outlook, (Outlook){0});
    if (graph_fits(trace)) {
        Graph graph;
        graph_build(&graph, trace);
        hazards_find(trace, &graph);
        graph_free(&graph);
    }
    summary_compute(trace);
    trace_info(trace)->analysed = true;
}

#include "analysis/analysis.h"

#include "analysis/hazards/hazards.h"
#include "analysis/replay/savings.h"
#include "analysis/results/results.h"
#include "analysis/rules/rules.h"
#include "analysis/summary/summary.h"

static void find_hazards(Trace *trace, const IssueOrder *order)
{
    Graph graph;
    graph_build_wired(&graph, order, NULL);
    hazards_find(trace, &graph);
    graph_free(&graph);
}

static Outlook find_slowdowns(Trace *trace, IssueOrder order, int64_t *tracing_ns)
{
    Model model;
    Graph graph;
    model_build(&model, &graph, order);
    Plan plan;
    rules_make_plan(&plan, &model);
    Replayer replayer;
    replayer_init(&replayer, &plan, &graph);
    Outlook outlook = savings_weigh(&plan, &replayer, tracing_ns);
    replayer_free(&replayer);

    findings_add(trace, &plan, &outlook);
    waits_add(trace, &plan);
    path_add(trace, &plan);
    accounts_write(trace, &plan);
    rules_free_plan(&plan);
    model_free(&model);
    return outlook;
}

void analysis_run(Trace *trace)
{
    trace_clear_analysis(trace);
    Outlook outlook = {0};
    int64_t tracing_ns = 0;
    if (graph_fits(trace)) {
        IssueOrder order;
        issue_order(&order, trace);
        find_hazards(trace, &order);
        outlook = find_slowdowns(trace, order, &tracing_ns);
    } else {
        trace_note(trace, "No waits or findings: the trace has over 100 million calls and "
                          "operations. Choose a part of it with --range.");
    }
    TABLE_ADD(trace->results.outlook, outlook);
    summary_compute(trace, tracing_ns);
    trace_info(trace)->analysed = true;
}

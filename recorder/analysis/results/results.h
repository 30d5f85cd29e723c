/* The stages that turn a weighed plan into a trace's results, in order. The path may be added
 * beside the two stages before it. `trace` has the plan's recording. */
#ifndef ANALYSIS_RESULTS_RESULTS_H
#define ANALYSIS_RESULTS_RESULTS_H

#include "analysis/replay/plan.h"
#include "analysis/summary/summary.h"

/* Adds a finding for each suspect that costs time, and sets its `finding`. Clears
 * a saving in `outlook` that no finding accounts for. */
void findings_add(Trace *trace, Plan *plan, Outlook *outlook);

void findings_add_instances(Trace *trace, const Plan *plan);

/* Adds the waits, and how long each finding held up each stream. */
void waits_add(Trace *trace, const Plan *plan);

void path_add(Trace *trace, const Plan *plan, const Survey *survey);

/* Writes the findings' messages and fixes. */
void accounts_write(Trace *trace, const Plan *plan);

/* The finding to blame for the time that `op` waited for its blocker, for its delay, or for the
 * time that `call` was blocked; 0 if there is none. */
Id waits_order_finding(const Plan *plan, Id op);
Id waits_delay_finding(const Plan *plan, Id op);
Id waits_call_finding(const Plan *plan, Id call);
Id waits_stall_finding(const Plan *plan, Id call);

#endif

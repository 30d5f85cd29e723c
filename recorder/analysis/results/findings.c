#include "analysis/results/results.h"

#include "base/sort.h"

enum {
    /* Parts of the span: a mistake that costs less is minor, or not worth counting. */
    MINOR_PART = 100,
    NEGLIGIBLE_PART = 2000,
    SET_UP_PART = 10,
    LEAST_SAVING_NS = 20 * US,
    /* Past about this many instances, a finding keeps its worst and an even sample. */
    INSTANCE_LIMIT = 20 * 1000,
    LEAST_INSTANCES = 4,
    STRETCH_GAP_NS = 500 * US, /* launch-bound has one instance for each stretch of launches */
};

/* The span without its long silences, such as the set-up between a warm-up and the real work. Gives
 * in `*set_up_ns` the end of the last one that much of the work follows. */
static int64_t working_span(const Model *model, int64_t *set_up_ns)
{
    const Trace *trace = model->trace;
    int64_t span_ns = model->end_ns - model->start_ns, working_ns = span_ns;
    int64_t busy_until_ns = model->start_ns;
    Id remaining = trace->ops.count;
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = issue_visit(&model->order, i, 1);
        ISSUE_EACH_OP (op, &model->order, call) {
            int64_t idle_ns = trace->calls.rows[call].start_ns - busy_until_ns;
            working_ns -= idle_ns > span_ns / SET_UP_PART ? idle_ns : 0;
            if (remaining-- > trace->ops.count / SET_UP_PART && idle_ns > span_ns / SET_UP_PART)
                *set_up_ns = trace->calls.rows[call].start_ns;
            busy_until_ns = MAX(busy_until_ns, trace->ops.rows[op].end_ns);
        }
    }
    return MAX(working_ns, span_ns / SET_UP_PART);
}

/* The time that the busiest GPU needs if each kernel has its SMs to itself. */
static int64_t unshared_time(const Model *model)
{
    double *times_ns = memory_zeroed((size_t)model->machine.pools.count + 1, sizeof *times_ns);
    TABLE_EACH (op, model->trace->ops) {
        const Demand *demand = &model->machine.demands[model->trace->ops.rows[op].form];
        times_ns[demand->pool] += model->ops[op].work_ns * demand->spread;
    }
    double most_ns = 0;
    TABLE_EACH (pool, model->machine.pools)
        most_ns = MAX(most_ns, times_ns[pool]);
    free(times_ns);
    return machine_later(0, most_ns);
}

/* The trace cannot tell whether kernels that share an SM slow each other, unless they already do
 * share. */
static void mark_sharing(Plan *plan, int64_t span_ns)
{
    int64_t bound_ns = span_ns - unshared_time(plan->model);
    plan->unshared_saving_ns = MAX(bound_ns, 0);
    TABLE_EACH (id, plan->suspects) {
        Suspect *suspect = &plan->suspects.rows[id];
        int64_t saving_ns = MAX(suspect->saving_ns, suspect->contribution_ns);
        suspect->shares_sms =
            bound_ns > -span_ns / MINOR_PART &&
            saving_ns - plan->unshared_saving_ns > MAX(saving_ns, span_ns / 2) / 10 &&
            suspect->rule != RULE_LAUNCH_BOUND && suspect->rule != RULE_MANAGED_THRASH;
    }
}

static void add_findings(Trace *trace, Plan *plan)
{
    if (!plan->suspects.count)
        return;
    int64_t set_up_ns = 0, span_ns = working_span(plan->model, &set_up_ns);
    mark_sharing(plan, span_ns);
    ARRAY(SortItem) ranking = {0};
    TABLE_EACH (id, plan->suspects) {
        const Suspect *suspect = &plan->suspects.rows[id];
        int64_t worth_ns = suspect->contribution_ns;
        if (worth_ns < MAX(span_ns / NEGLIGIBLE_PART / plan->suspects.count, LEAST_SAVING_NS))
            continue;
        /* A ceiling is given all that is left, so it ranks by what it could save alone. */
        if (suspect->rule == RULE_LAUNCH_BOUND)
            worth_ns = MIN(worth_ns, suspect->saving_ns);
        ARRAY_PUSH(ranking, (SortItem){-worth_ns, id});
    }
    sort_items(ranking.items, ranking.count);
    for (size_t i = 0; i < ranking.count; i++) {
        Suspect *suspect = &plan->suspects.rows[ranking.items[i].id];
        int64_t whole_ns =
            suspect->last_ns < set_up_ns ? plan->model->end_ns - plan->model->start_ns : span_ns;
        suspect->finding =
            TABLE_ADD(trace->results.findings,
                      (Finding){.saving_ns = suspect->saving_ns,
                                .contribution_ns = suspect->contribution_ns,
                                .rule = suspect->rule,
                                .confidence = suspect->confidence,
                                .count = suspect->count,
                                .minor = suspect->contribution_ns < whole_ns / MINOR_PART,
                                .site = trace_call_site(trace, suspect->worst),
                                .api = trace_call_form(trace, suspect->worst)->name});
    }
    free(ranking.items);
}

/* Chooses which of a finding's instances to keep. */
typedef struct {
    Id stride, seen;
    Id stretch; /* the last instance, which may yet grow */
} Sampler;

static void add_instance(Trace *trace, const Plan *plan, Id suspect_id, Id call, Sampler *sampler)
{
    const Suspect *suspect = &plan->suspects.rows[suspect_id];
    if (!suspect->finding)
        return;
    Id op = issue_own_op(&plan->model->order, call);
    const Call *row = &trace->calls.rows[call];
    Instance instance = {row->start_ns, row->end_ns, suspect->finding, op, call, 0, 0};
    /* Where the host goes on, the mistake shows on the GPU. */
    if (op && !plan->model->calls[call].wait) {
        instance.start_ns = trace->ops.rows[op].start_ns;
        instance.end_ns = trace->ops.rows[op].end_ns;
    }
    bool due = sampler->seen++ % sampler->stride == 0;
    Instance *last = &trace->results.instances.rows[sampler->stretch];
    if (suspect->rule == RULE_LAUNCH_BOUND && sampler->stretch &&
        instance.start_ns - last->end_ns < STRETCH_GAP_NS)
        last->end_ns = MAX(last->end_ns, instance.end_ns);
    else if (due || call == suspect->worst ||
             (suspect->rule == RULE_LAUNCH_BOUND &&
              trace->results.instances.count < INSTANCE_LIMIT))
        sampler->stretch = TABLE_ADD(trace->results.instances, instance);
    if (call == suspect->worst)
        trace->results.findings.rows[suspect->finding].worst = sampler->stretch;
}

void findings_add(Trace *trace, Plan *plan, Outlook *outlook)
{
    Id hazards = trace->results.findings.count;
    add_findings(trace, plan);
    Id added = trace->results.findings.count - hazards;
    bool certain = false;
    for (Id id = hazards + 1; id <= trace->results.findings.count; id++)
        certain |= trace->results.findings.rows[id].confidence == CONFIDENCE_CERTAIN;
    outlook->saving_ns = certain ? outlook->saving_ns : 0;
    outlook->possible_saving_ns = added ? outlook->possible_saving_ns : 0;
}

void findings_add_instances(Trace *trace, const Plan *plan)
{
    Id added = 0;
    TABLE_EACH (id, plan->suspects)
        added += plan->suspects.rows[id].finding != 0;
    if (!added)
        return;
    Sampler *samplers = memory_zeroed((size_t)plan->suspects.count + 1, sizeof *samplers);
    TABLE_EACH (id, plan->suspects)
        samplers[id].stride =
            1 + plan->suspects.rows[id].count / MAX(INSTANCE_LIMIT / added, LEAST_INSTANCES);
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = issue_call(&plan->model->order, i), suspects[PLAN_SUSPECTS_OF_CALL];
        for (size_t count = plan_suspects_of(plan, call, suspects); count-- > 0;)
            add_instance(trace, plan, suspects[count], call, &samplers[suspects[count]]);
    }
    free(samplers);
}

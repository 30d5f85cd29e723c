#include "analysis/rules/rules.h"

#include "analysis/rules/pinned_speed.h"
#include "trace/names.h"

const SlowdownRule *rules_get(Rule rule)
{
    static const SlowdownRule *const rules[RULE_RACE] = {
        [RULE_DEFAULT_STREAM_BARRIER] = &default_stream_barrier_rule,
        [RULE_PAGEABLE_COPY] = &pageable_copy_rule,
        [RULE_HOST_TO_HOST_COPY] = &host_to_host_copy_rule,
        [RULE_BLOCKING_COPY] = &blocking_copy_rule,
        [RULE_IMPLICIT_SYNC] = &implicit_sync_rule,
        [RULE_EXCESS_SYNC] = &excess_sync_rule,
        [RULE_CALLBACK_QUEUE] = &callback_queue_rule,
        [RULE_SHARED_QUEUE] = &shared_queue_rule,
        [RULE_LAUNCH_BLOCKING] = &launch_blocking_rule,
        [RULE_LAUNCH_BOUND] = &launch_bound_rule,
        [RULE_MANAGED_THRASH] = &managed_thrash_rule,
    };
    return rules[rule];
}

static bool has_collectives(const Trace *trace)
{
    bool *seen = memory_zeroed((size_t)trace->texts.count + 1, sizeof *seen), found = false;
    for (Id id = 1; id <= trace->op_forms.count && !found; id++) {
        const OpForm *form = &trace->op_forms.rows[id];
        found = form->kind == OP_KERNEL && !seen[form->name] &&
                names_is_collective(trace_text(trace, form->name));
        seen[form->name] = true;
    }
    free(seen);
    return found;
}

/* A barrier may hide a race, which its fix would let loose. */
static void doubt_guards(const Inquiry *inquiry)
{
    Plan *plan = inquiry->plan;
    for (Id call = 1; inquiry->homes && call <= inquiry->trace->calls.count; call++) {
        if (!inquiry->homes[call].guards || !(plan->treatments[call].fixes & FIX_MOVE))
            continue;
        Suspect *suspect = &plan->suspects.rows[plan->call_suspects[call]];
        suspect->confidence = CONFIDENCE_POSSIBLE;
        suspect->doubt = "Streams write the same buffer, and only this call keeps them in order: "
                         "first give each stream its own.";
    }
}

/* Some things cast doubt on every saving. */
static void add_doubts(Plan *plan)
{
    const char *doubt = NULL;
    if (trace_info(plan->model->trace)->lost_records)
        doubt = "Records were lost, and the saving depends on what they held.";
    else if (plan->suspects.count && has_collectives(plan->model->trace))
        doubt = "Collectives wait for other ranks, so the saving holds only if those gain too.";
    for (Id id = 1; doubt && id <= plan->suspects.count; id++) {
        Suspect *suspect = &plan->suspects.rows[id];
        if (suspect->confidence == CONFIDENCE_CERTAIN)
            suspect->doubt = doubt;
        suspect->confidence = CONFIDENCE_POSSIBLE;
    }
}

void rules_make_plan(Plan *plan, const Model *model)
{
    static const Rule order[RULE_RACE] = {
        RULE_PAGEABLE_COPY,   RULE_HOST_TO_HOST_COPY,      RULE_EXCESS_SYNC,    RULE_BLOCKING_COPY,
        RULE_IMPLICIT_SYNC,   RULE_DEFAULT_STREAM_BARRIER, RULE_CALLBACK_QUEUE, RULE_SHARED_QUEUE,
        RULE_LAUNCH_BLOCKING, RULE_MANAGED_THRASH,         RULE_LAUNCH_BOUND,
    };
    size_t calls = (size_t)model->trace->calls.count + 1;
    *plan = (Plan){.model = model,
                   .treatments = memory_zeroed(calls, sizeof(Treatment)),
                   .call_suspects = memory_zeroed(calls, sizeof(Id)),
                   .call_streams = memory_zeroed(calls, sizeof(Id))};
    tables_init(&plan->suspects, sizeof plan->suspects);
    pinned_speed_find(plan);
    Inquiry inquiry;
    inquiry_init(&inquiry, plan);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        rules_get(order[i])->find(&inquiry);
    doubt_guards(&inquiry);
    inquiry_free(&inquiry);
    add_doubts(plan);
}

void rules_free_plan(Plan *plan)
{
    free(plan->treatments);
    free(plan->call_suspects);
    free(plan->call_streams);
    tables_free(&plan->suspects, sizeof plan->suspects);
    free(plan->pinned);
    map_free(&plan->op_faults);
    map_free(&plan->call_faults);
    map_free(&plan->slow_callbacks);
}

void rules_add_holdup(const Account *account, Text *message)
{
    if (*account->holdup)
        text_printf(message, " That held up %s.", account->holdup);
}

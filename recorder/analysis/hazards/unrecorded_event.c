/* Waits on an event that nothing in the whole run records. */
#include <string.h>

#include "analysis/hazards/hunt.h"

/* Libraries and frameworks wait on spare events as a matter of course. CuPy waits only when its
 * user asks. */
static bool is_users_wait(const Trace *trace, const CallForm *form)
{
    const Site *site = &trace->sites.rows[trace->stacks.rows[form->stack].site];
    const Process *process = &trace->processes.rows[trace->threads.rows[form->thread].process];
    return (form->kind == CALL_STREAM_WAIT || form->kind == CALL_EVENT_SYNC) && form->event &&
           !form->result && !(form->flags & CALL_CAPTURED) &&
           (!hunt_is_library_call(trace, form) ||
            (site->kind == SITE_PYTHON && !site->library &&
             strcmp(trace_text(trace, process->framework), "CuPy") == 0));
}

static void describe(Hunt *hunt, Id call, const CallForm *form)
{
    hunt_say(hunt, &hunt->message, "%C at %L waits on an event that is never recorded. ", call, 0,
             call);
    if (form->kind == CALL_STREAM_WAIT)
        hunt_say(hunt, &hunt->message, "It succeeds, and %S goes on at once.", form->stream);
    else
        text_add(&hunt->message, "It succeeds, and returns at once.");
    if (hunt_lost_records(hunt))
        text_add(&hunt->message, HUNT_LOST_RECORDS);
    else if (trace_info(hunt->trace)->cut_short)
        text_add(&hunt->message,
                 " Not certain: the run was cut short, and may have been in its first round.");
    text_add(
        &hunt->fix,
        "Before this wait, call cudaEventRecord(event, stream) after the work that it is for.");
}

void unrecorded_event_find(Hunt *hunt)
{
    const Trace *trace = hunt->trace;
    Map recorded = {0};
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (form->kind == CALL_EVENT_RECORD ? !form->result : form->flags & CALL_EXTERNAL_EVENT)
            map_put(&recorded, form->event, 1);
    }

    /* A line that also waits on recorded events goes round a ring of them, and has met a slot that
     * a short run never used; unless the stream that waits then races. */
    bool *has_real_waits = memory_zeroed((size_t)trace->sites.count + 1, sizeof *has_real_waits);
    bool any = false;
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (!is_users_wait(trace, form))
            continue;
        if (map_get(&recorded, form->event))
            has_real_waits[trace->stacks.rows[form->stack].site] = true;
        else
            any = true;
    }

    bool *races = memory_zeroed((size_t)trace->streams.count + 1, sizeof *races);
    TABLE_EACH (id, trace->results.instances) {
        const Instance *instance = &trace->results.instances.rows[id];
        if (trace->results.findings.rows[instance->finding].rule == RULE_RACE)
            races[trace_call_form(trace, instance->call)->stream] = true;
    }

    bool is_whole = !hunt_lost_records(hunt) && !trace_info(trace)->cut_short;
    for (Id call = 1; any && call <= trace->calls.count; call++) {
        const CallForm *form = trace_call_form(trace, call);
        if (is_users_wait(trace, form) &&
            (!has_real_waits[trace_call_site(trace, call)] || races[form->stream]) &&
            !map_get(&recorded, form->event) &&
            hunt_add(hunt, RULE_UNRECORDED_EVENT,
                     is_whole ? CONFIDENCE_CERTAIN : CONFIDENCE_POSSIBLE,
                     (Instance){.call = call})) {
            describe(hunt, call, form);
            hunt_describe(hunt);
        }
    }
    free(races);
    free(has_real_waits);
    map_free(&recorded);
}

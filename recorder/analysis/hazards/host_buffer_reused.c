/* Pinned buffers that the host changed before it could know that their upload had finished. */
#include "analysis/hazards/changes.h"
#include "analysis/hazards/footprint.h"

static void describe(Hunt *hunt, const Change *change, bool behind_callback)
{
    const Trace *trace = hunt->trace;
    const Observation *seen = change->seen;
    const CallForm *form = trace_call_form(trace, seen->call);
    const Access *source = &trace->accesses.rows[form->first_access];
    Footprint footprint;
    if (!footprint_of(&footprint, place_in_call(trace, form, source->address), source) ||
        !footprint_holds(&footprint, change->place))
        footprint = footprint_plain(change->place, change->place + 1);

    Text *message = &hunt->message;
    hunt_say(hunt, message, "In %S, %C at %L uploads ", form->stream, seen->call, 0, seen->call);
    hunt_say_memory(hunt, footprint.start, footprint.end, trace->calls.rows[seen->call].start_ns);
    text_add(message, ". The host then changed that memory");
    if (seen->seen_by)
        hunt_say(hunt, message, ", before it reached %C at %L,", seen->seen_by, 0, seen->seen_by);
    text_add(message, " without waiting for the upload, which reads it only when its turn comes.");
    if (change->op && trace->ops.rows[change->op].end_ns > seen->time_ns)
        text_add(message, " This time the upload had not finished.");
    else
        hunt_say_incidental_wait(hunt, change->node, seen->time_ns);
    if (behind_callback)
        text_add(
            message,
            " Not certain: a host callback ahead of the upload may wait for this very change.");
    else if (hunt_lost_records(hunt))
        text_add(message, HUNT_LOST_RECORDS);
    hunt_say(hunt, &hunt->fix,
             "Call cudaEventRecord after %L, and cudaEventSynchronize before the buffer "
             "is refilled. With two buffers in turn, the host seldom has to wait.",
             seen->call);
}

void host_buffer_reused_find(Hunt *hunt)
{
    Changes changes;
    changes_by_host(&changes, hunt, true);
    for (size_t i = 0; i < changes.count; i++) {
        const Change *change = &changes.items[i];
        const Observation *seen = change->seen;
        if (ordering_is_gated(hunt_ordering(hunt), change->node, seen->time_ns))
            continue;
        bool behind_callback =
            hunt->trace->ops.rows[change->callback_before].end_ns > seen->time_ns;
        Confidence confidence =
            behind_callback || hunt_lost_records(hunt) ? CONFIDENCE_POSSIBLE : CONFIDENCE_CERTAIN;
        if (hunt_add(
                hunt, RULE_HOST_BUFFER_REUSED, confidence,
                (Instance){.call = seen->call, .op = change->op, .other_call = seen->seen_by})) {
            describe(hunt, change, behind_callback);
            hunt_describe(hunt);
        }
    }
    free(changes.items);
}

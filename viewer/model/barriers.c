#include "model/barriers.h"

static bool is_barrier(const Results *results, Id finding)
{
    const Finding *row = &results->findings.rows[finding];
    return finding && !row->minor && row->rule == RULE_DEFAULT_STREAM_BARRIER;
}

static void add_time(Timeline *timeline, const Instance *instance, Span span)
{
    const Trace *trace = &timeline->trace;
    Barriers *barriers =
        &timeline->barriers[instance->op ? trace_op_form(trace, instance->op)->stream
                                         : trace_call_form(trace, instance->call)->stream];
    Track *track = finding_is_hidden(&trace->results.findings.rows[instance->finding])
                       ? &barriers->hidden
                       : &barriers->felt;
    Id id = TABLE_ADD(barriers->times, span);
    ARRAY_PUSH(track->ids, id);
}

/* A barrier stands while its operation runs. An event record has none: it stands where the waits
 * for it end or, if nothing was queued behind it, at its call. */
static void find_times(Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    const Results *results = &trace->results;
    bool has_records = false;
    Map awaited = {0};
    TABLE_EACH (id, results->instances)
        has_records |= !results->instances.rows[id].op &&
                       is_barrier(results, results->instances.rows[id].finding);
    for (Id id = 1; has_records && id <= results->waits.count; id++) {
        const Wait *wait = &results->waits.rows[id];
        if (wait->blocker_call && !map_get(&awaited, wait->blocker_call))
            map_put(&awaited, wait->blocker_call, id);
    }
    TABLE_EACH (id, results->instances) {
        const Instance *instance = &results->instances.rows[id];
        if (!is_barrier(results, instance->finding))
            continue;
        Id wait = instance->op ? 0 : (Id)map_get(&awaited, instance->call);
        int64_t end_ns = results->waits.rows[wait].end_ns;
        add_time(timeline, instance,
                 wait ? (Span){end_ns, end_ns}
                      : timeline_span(timeline, item_of(instance->op, instance->call)));
    }
    map_free(&awaited);
}

static uint64_t context_of(const Stream *stream)
{
    return map_pair(stream->device, stream->context);
}

void barriers_build(Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    timeline->barriers = memory_zeroed(trace->streams.count + 1, sizeof(Barriers));
    find_times(timeline);
    Map by_context = {0};
    for (Id stream = 0; stream <= trace->streams.count; stream++) {
        Barriers *barriers = &timeline->barriers[stream];
        SpanTable table = SPAN_TABLE(barriers->times, .style = STYLE_BARRIER);
        track_sort_and_index(&barriers->felt, table);
        track_sort_and_index(&barriers->hidden, table);
        if (barriers->times.count)
            map_put(&by_context, context_of(&trace->streams.rows[stream]), (uintptr_t)barriers);
    }
    TABLE_EACH (id, trace->streams) {
        Id lane = timeline->lane_of[LANE_STREAM][id];
        StreamKind kind = trace->streams.rows[id].kind;
        if (lane && kind != STREAM_NON_BLOCKING && kind != STREAM_UNKNOWN)
            timeline->lanes.rows[lane].barriers =
                (const Barriers *)map_get(&by_context, context_of(&trace->streams.rows[id]));
    }
    map_free(&by_context);
}

void barriers_free(Timeline *timeline)
{
    for (Id stream = 0; stream <= timeline->trace.streams.count; stream++) {
        free(timeline->barriers[stream].times.rows);
        track_free(&timeline->barriers[stream].felt);
        track_free(&timeline->barriers[stream].hidden);
    }
    free(timeline->barriers);
}

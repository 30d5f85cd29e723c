#include "model/barriers.h"

static bool is_barrier(const Results *results, Id finding)
{
    const Finding *row = &results->findings.rows[finding];
    return finding && !row->minor && row->rule == RULE_DEFAULT_STREAM_BARRIER;
}

static void add_time(Timeline *timeline, Id stream, Span span)
{
    Barriers *barriers = &timeline->barriers[stream];
    Id id = TABLE_ADD(barriers->times, span);
    ARRAY_PUSH(barriers->track.ids, id);
}

static void add_op(Timeline *timeline, Id op, bool *added)
{
    const Trace *trace = &timeline->trace;
    Id stream = trace_op_form(trace, op)->stream;
    if (!op || added[op] || trace->streams.rows[stream].kind != STREAM_LEGACY)
        return;
    added[op] = true;
    add_time(timeline, stream, timeline_span(timeline, item_of(op, 0)));
}

/* A barrier stands while its operation runs. An event record has none: it stands where the waits
 * for it end. Instances may be only a sample, so the waits name the rest. */
static void find_times(Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    const Results *results = &trace->results;
    bool *added = memory_zeroed((size_t)trace->ops.count + 1, sizeof *added);
    Map awaited = {0};
    TABLE_EACH (id, results->waits) {
        const Wait *wait = &results->waits.rows[id];
        if (!is_barrier(results, wait->finding))
            continue;
        if (wait->op && wait->blocker_call) {
            map_put(&awaited, wait->blocker_call, id);
            add_time(timeline, trace_call_form(trace, wait->blocker_call)->stream,
                     (Span){wait->end_ns, wait->end_ns});
        }
        add_op(timeline, wait->op, added);
        add_op(timeline, wait->blocker_op, added);
    }
    TABLE_EACH (id, results->instances) {
        const Instance *instance = &results->instances.rows[id];
        if (!is_barrier(results, instance->finding))
            continue;
        add_op(timeline, instance->op, added);
        Id wait = instance->op ? 0 : (Id)map_get(&awaited, instance->call);
        int64_t end_ns = results->waits.rows[wait].end_ns;
        if (wait)
            timeline->moments[id] = (Span){end_ns, end_ns};
    }
    map_free(&awaited);
    free(added);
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
        track_sort_and_index(&barriers->track, SPAN_TABLE(barriers->times, .style = STYLE_BARRIER));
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
        track_free(&timeline->barriers[stream].track);
    }
    free(timeline->barriers);
}

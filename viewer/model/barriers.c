#include "model/barriers.h"

static bool is_barrier(const Results *results, Id finding)
{
    const Finding *row = &results->findings.rows[finding];
    return finding && !row->minor && row->rule == RULE_DEFAULT_STREAM_BARRIER;
}

static void add_time(Barrier *barrier, Span span)
{
    Id id = TABLE_ADD(barrier->times, span);
    ARRAY_PUSH(barrier->track.ids, id);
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
        add_time(&timeline->barriers[instance->finding],
                 wait ? (Span){end_ns, end_ns}
                      : timeline_span(timeline, item_of(instance->op, instance->call)));
    }
    map_free(&awaited);
}

static void cross(Timeline *timeline, Id finding, Id stream, bool always)
{
    Id id = timeline->lane_of[LANE_STREAM][stream];
    Lane *lane = &timeline->lanes.rows[id];
    if (id) {
        ARRAY_PUSH(lane->barriers, finding);
        lane->bands_always |= always;
    }
}

static void find_streams(Timeline *timeline, Id finding)
{
    const Trace *trace = &timeline->trace;
    const Instance *worst =
        &trace->results.instances.rows[trace->results.findings.rows[finding].worst];
    Id legacy = worst->op ? trace_op_form(trace, worst->op)->stream
                          : trace_call_form(trace, worst->call)->stream;
    cross(timeline, finding, legacy, true);
    /* Where another mistake hides its cost, it makes nothing wait yet, but it stands across every
     * blocking stream all the same. */
    const Finding *row = &trace->results.findings.rows[finding];
    bool hidden = row->saving_ns < row->contribution_ns / 2;
    for (Id id = 1; !hidden && id <= trace->results.holdups.count; id++) {
        const Holdup *holdup = &trace->results.holdups.rows[id];
        if (holdup->finding == finding && holdup->stream != legacy)
            cross(timeline, finding, holdup->stream, false);
    }
    for (Id id = 1; hidden && id <= trace->streams.count; id++) {
        const Stream *stream = &trace->streams.rows[id];
        if ((stream->kind == STREAM_BLOCKING || stream->kind == STREAM_PER_THREAD) &&
            stream->device == trace->streams.rows[legacy].device &&
            stream->context == trace->streams.rows[legacy].context)
            cross(timeline, finding, id, true);
    }
}

void barriers_build(Timeline *timeline)
{
    const Results *results = &timeline->trace.results;
    timeline->barriers = memory_zeroed(results->findings.count + 1, sizeof(Barrier));
    find_times(timeline);
    TABLE_EACH (finding, results->findings) {
        Barrier *barrier = &timeline->barriers[finding];
        if (barrier->times.count == 0)
            continue;
        SpanTable table = SPAN_TABLE(barrier->times, .style = STYLE_BARRIER);
        spans_sort(&table, &barrier->track.ids);
        track_index(&barrier->track, table);
        find_streams(timeline, finding);
    }
}

void barriers_free(Timeline *timeline)
{
    TABLE_EACH (finding, timeline->trace.results.findings) {
        free(timeline->barriers[finding].times.rows);
        track_free(&timeline->barriers[finding].track);
    }
    free(timeline->barriers);
    TABLE_EACH (lane, timeline->lanes)
        free(timeline->lanes.rows[lane].barriers.items);
}

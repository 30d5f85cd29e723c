#include "model/links.h"

static bool names(Item item, Id op, Id call)
{
    return item.id == (item.kind == ITEM_OP ? op : call);
}

static void find_waits(const Results *results, Item item, Links *links)
{
    int64_t last_end_ns = -1;
    TABLE_EACH (id, results->waits) {
        const Wait *wait = &results->waits.rows[id];
        if (wait->cause == CAUSE_STREAM_ORDER)
            continue;
        if (names(item, wait->blocker_op, wait->blocker_call)) {
            if (links->caused_count < LINKS_LIMIT)
                links->caused[links->caused_count] = *wait;
            links->caused_count++;
        }
        if (!names(item, wait->op, wait->call))
            continue;
        if (links->wait_count < LINKS_LIMIT)
            links->waits[links->wait_count++] = *wait;
        links->finding = wait->finding ? wait->finding : links->finding;
        if ((wait->blocker_op || wait->blocker_call) && wait->end_ns > last_end_ns) {
            links->blocker = item_of(wait->blocker_op, wait->blocker_call);
            last_end_ns = wait->end_ns;
        }
    }
}

static void find_instance(const Results *results, Item item, Links *links)
{
    Id first = UINT32_MAX;
    TABLE_EACH (id, results->instances) {
        const Instance *instance = &results->instances.rows[id];
        bool is_first_side = names(item, instance->op, instance->call);
        bool hazard = rule_is_hazard(results->findings.rows[instance->finding].rule);
        if (instance->finding >= first ||
            !(is_first_side || (hazard && names(item, instance->other_op, instance->other_call))))
            continue;
        links->finding = first = instance->finding;
        links->partner = !hazard         ? (Item){0}
                         : is_first_side ? item_of(instance->other_op, instance->other_call)
                                         : item_of(instance->op, instance->call);
    }
}

/* An operation that waited for nothing else was next in line, if it was issued before the one ahead
 * of it ended. */
static void find_stream_order(const Timeline *timeline, Item item, Links *links)
{
    Item ahead = links_neighbour(timeline, item, -1);
    Span before = timeline_span(timeline, ahead);
    int64_t issued_ns = timeline_span(timeline, links->launcher).end_ns;
    if (links->wait_count || !ahead.kind || !links->launcher.kind || before.end_ns <= issued_ns)
        return;
    links->blocker = ahead;
    links->waits[links->wait_count++] =
        (Wait){MAX(issued_ns, before.start_ns), before.end_ns, item.id, .blocker_op = ahead.id,
               .cause = CAUSE_STREAM_ORDER};
}

Links links_find(const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    Links links = {0};
    if (item.kind != ITEM_OP && item.kind != ITEM_CALL)
        return links;
    find_waits(&trace->results, item, &links);
    find_instance(&trace->results, item, &links);
    if (item.kind == ITEM_OP) {
        links.launcher = item_of(0, trace->ops.rows[item.id].call);
        find_stream_order(timeline, item, &links);
        return links;
    }
    TABLE_EACH (op, trace->ops)
        if (trace->ops.rows[op].call == item.id && links.launched_count++ == 0)
            links.launched = item_of(op, 0);
    return links;
}

Item links_neighbour(const Timeline *timeline, Item item, int step)
{
    const Lane *lane = &timeline->lanes.rows[timeline_lane(timeline, item)];
    if (lane->rows.count == 0)
        return (Item){0};
    const Track *track = &lane->rows.items[timeline_row(timeline, item)];
    size_t index = track_find(track, item.id) + (size_t)step;
    return index < track->ids.count ? (Item){item.kind, track->ids.items[index]} : (Item){0};
}

Item links_back(const Timeline *timeline, Item item, const Links *links)
{
    /* A copy can block its own call. That leads in a circle, so go on to what the copy waited for.
     */
    Item blocker = links->blocker;
    if (item.kind == ITEM_CALL && blocker.kind == ITEM_OP &&
        timeline_call(timeline, blocker) == item.id)
        blocker = links_find(timeline, blocker).blocker;
    return blocker.kind           ? blocker
           : links->launcher.kind ? links->launcher
                                  : links_neighbour(timeline, item, -1);
}

Item links_forward(const Timeline *timeline, Item item, const Links *links)
{
    if (links->launched.kind)
        return links->launched;
    for (size_t i = 0; i < MIN(links->caused_count, LINKS_LIMIT); i++) {
        const Wait *wait = &links->caused[i];
        Item held = item_of(wait->op, wait->call);
        if (held.kind && !item_equal(held, links->launcher))
            return held;
    }
    return links_neighbour(timeline, item, 1);
}

/* From a file's clock and order to the trace's. */
#include <string.h>

#include "formats/draft/api.h"
#include "formats/draft/steps.h"
#include "formats/spans.h"

typedef struct {
    AnyTable *table;
    size_t row_bytes;
} Timed;

static Span *times_at(Timed timed, Id id)
{
    return spans_at(timed.table, timed.row_bytes, id);
}

/* The median of a sample, which a few wild times cannot move. */
static int64_t typical_start(Timed timed)
{
    SortItem sample[15];
    for (size_t i = 0; i < COUNT_OF(sample); i++) {
        Id id = (Id)(1 + i * timed.table->count / COUNT_OF(sample));
        sample[i] = (SortItem){times_at(timed, id)->start_ns, id};
    }
    sort_items(sample, COUNT_OF(sample));
    return sample[COUNT_OF(sample) / 2].key;
}

static bool is_near(int64_t time_ns, int64_t anchor_ns)
{
    int64_t distance_ns;
    return !__builtin_sub_overflow(time_ns, anchor_ns, &distance_ns) &&
           distance_ns >= -TRACE_TIME_LIMIT_NS / 2 && distance_ns <= TRACE_TIME_LIMIT_NS / 2;
}

/* CUPTI gives 0 for both times of what it could not time. Until there is an anchor, pass NULL. */
static bool is_possible(Span times, const int64_t *anchor_ns)
{
    if (anchor_ns)
        return is_near(times.start_ns, *anchor_ns) && is_near(times.end_ns, *anchor_ns);
    return times.end_ns >= times.start_ns && (times.start_ns || times.end_ns);
}

static void drop_impossible(Draft *draft, Timed timed, const int64_t *anchor_ns)
{
    Id kept = 0;
    TABLE_EACH (id, *timed.table)
        if (is_possible(*times_at(timed, id), anchor_ns) && ++kept != id)
            memcpy(times_at(timed, kept), times_at(timed, id), timed.row_bytes);
    Id dropped = timed.table->count - kept;
    timed.table->count = kept;
    draft->untimed += dropped;
    if (timed.table == &draft->calls.any || timed.table == &draft->trace->ops.any)
        trace_info(draft->trace)->lost_records += dropped;
}

/* Returns the span of the rows that stay. */
static Span keep_possible(Draft *draft, const Timed *all, size_t count)
{
    int64_t anchor_ns = 0;
    for (size_t i = count; i-- > 0;) {
        drop_impossible(draft, all[i], NULL);
        anchor_ns = all[i].table->count ? typical_start(all[i]) : anchor_ns;
    }
    Span extent = {anchor_ns, anchor_ns};
    for (size_t i = 0; i < count; i++) {
        drop_impossible(draft, all[i], &anchor_ns);
        TABLE_EACH (id, *all[i].table) {
            extent.start_ns = MIN(extent.start_ns, times_at(all[i], id)->start_ns);
            extent.end_ns = MAX(extent.end_ns, times_at(all[i], id)->end_ns);
        }
    }
    return extent;
}

/* Rows that start together go by `rank`, so that the order in the file does not matter. */
static void sort_by_start(const Draft *draft, Timed timed, SpanRank rank)
{
    Id count = timed.table->count;
    SortItem *items = spans_in_order(timed.table, timed.row_bytes, rank, draft);
    /* In place, cycle by cycle, with row 0 as the spare. */
    for (Id first = 1; first <= count; first++) {
        if (items[first - 1].id == first)
            continue;
        memcpy(times_at(timed, 0), times_at(timed, first), timed.row_bytes);
        for (Id to = first, from; to; to = from) {
            from = items[to - 1].id == first ? 0 : items[to - 1].id;
            memcpy(times_at(timed, to), times_at(timed, from), timed.row_bytes);
            items[to - 1].id = to;
        }
    }
    memset(times_at(timed, 0), 0, timed.row_bytes);
    free(items);
}

/* Correlation ids rise as calls begin, and a driver call may share that of its runtime call. */
static int64_t call_rank(const void *context, Id call)
{
    const Draft *draft = context;
    return (int64_t)draft->calls.rows[call].correlation * 2 +
           ((draft_call_form(draft, call)->flags & API_DRIVER) != 0);
}

static int64_t op_rank(const void *context, Id op)
{
    const Draft *draft = context;
    return draft->trace->ops.rows[op].call;
}

void clock_settle(Draft *draft)
{
    Trace *trace = draft->trace;
    const Timed ops = {&trace->ops.any, sizeof(Op)}, calls = {&draft->calls.any, sizeof(DraftCall)};
    const Timed all[] = {calls,
                         ops,
                         {&trace->ranges.any, sizeof(Range)},
                         {&draft->python.any, sizeof(DraftPython)},
                         {&trace->faults.any, sizeof(Fault)}};
    Span extent = keep_possible(draft, all, COUNT_OF(all));
    bool fits = extent.start_ns >= 0 && extent.end_ns <= TRACE_TIME_LIMIT_NS;
    int64_t zero_ns = draft->keeps_zero && fits ? 0 : extent.start_ns;
    for (size_t i = 0; zero_ns != 0 && i < COUNT_OF(all); i++) {
        TABLE_EACH (id, *all[i].table) {
            times_at(all[i], id)->start_ns -= zero_ns;
            times_at(all[i], id)->end_ns -= zero_ns;
        }
    }
    for (size_t i = 0; i < draft->syncs.count; i++) {
        int64_t *time_ns = &draft->syncs.items[i].time_ns;
        if (__builtin_sub_overflow(*time_ns, zero_ns, time_ns))
            *time_ns = INT64_MAX;
    }

    /* No CUDA trace is older than 2001, so smaller times are not of the Unix epoch. */
    const int64_t least_epoch_ns = 1000000000000000000;
    int64_t *origin_ns = &trace_info(trace)->origin_ns;
    if (zero_ns >= least_epoch_ns)
        *origin_ns = zero_ns;
    else if (__builtin_add_overflow(*origin_ns, zero_ns, origin_ns) || *origin_ns < least_epoch_ns)
        *origin_ns = 0;

    sort_by_start(draft, calls, call_rank);
    sort_by_start(draft, ops, op_rank);
}

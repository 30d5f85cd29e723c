/* Ties the rows of a draft to its calls. */
#include "base/sort.h"
#include "formats/draft/api.h"
#include "formats/draft/steps.h"

typedef struct {
    Draft *draft;
    Trace *trace;
    CallDetail *details;
    SortItem *index; /* calls by process and correlation id, and then by start */
    size_t index_count;
    size_t last_found;
} Join;

static Id process_of(const Join *join, const CallForm *form)
{
    return join->trace->threads.rows[form->thread].process;
}

static bool is_part_of(const Draft *draft, Id inner, Id outer)
{
    const DraftCall *a = &draft->calls.rows[outer], *b = &draft->calls.rows[inner];
    const CallForm *outer_form = draft_call_form(draft, outer);
    const CallForm *inner_form = draft_call_form(draft, inner);
    if (a->correlation && a->correlation == b->correlation && b->start_ns <= a->end_ns)
        return true;
    if (b->start_ns >= a->end_ns || b->end_ns > a->end_ns)
        return false;
    return ((outer_form->flags | inner_form->flags) & API_STACK_ONLY) ||
           ((inner_form->flags & API_DRIVER) &&
            (!(outer_form->flags & API_DRIVER) || inner_form->kind == CALL_OTHER));
}

static void fold_into(Join *join, Id outer, Id inner)
{
    DraftCall *rows = join->draft->calls.rows;
    const CallForm *form = draft_call_form(join->draft, inner);
    if (!join->details[outer].stack)
        join->details[outer].stack = form->stack;
    if (draft_call_form(join->draft, outer)->flags & API_STACK_ONLY)
        rows[outer] = rows[inner];
    else if (form->kind == CALL_MODULE_LOAD)
        TABLE_ADD(join->trace->ranges, (Range){rows[inner].start_ns, rows[inner].end_ns,
                                               RANGE_MODULE_LOAD, form->name, form->thread});
}

/* Keeps the calls that the user made. The index leads to them from the calls inside them too. */
static void fold_calls(Join *join)
{
    Draft *draft = join->draft;
    DraftCall *rows = draft->calls.rows;
    Id *latest = memory_zeroed((size_t)join->trace->threads.count + 1, sizeof *latest);
    Id kept = 0;
    TABLE_EACH (call, draft->calls) {
        const CallForm *form = draft_call_form(draft, call);
        Id before = latest[form->thread];
        if (before && is_part_of(draft, call, before)) {
            fold_into(join, before, call);
        } else {
            if (before) /* rounded times overlap a little */
                rows[before].end_ns = MIN(rows[before].end_ns, rows[call].start_ns);
            latest[form->thread] = ++kept;
            rows[kept] = rows[call];
            join->details[kept].stack = form->stack;
        }
        if (rows[call].correlation)
            join->index[join->index_count++] =
                (SortItem){(int64_t)map_pair(process_of(join, form), rows[call].correlation),
                           latest[form->thread]};
    }
    draft->calls.count = kept;
    free(latest);
    sort_items(join->index, join->index_count);
}

static bool is_at_or_before(const Join *join, size_t at, int64_t key, int64_t time_ns)
{
    const SortItem *item = &join->index[at];
    return item->key < key ||
           (item->key == key && join->draft->calls.rows[item->id].start_ns <= time_ns);
}

/* Correlation ids wrap within hours, so of several calls this takes the last to begin by
 * `time_ns`. If none had, the clocks disagree a little, and it takes the first. */
static Id find_call(Join *join, Id process, uint32_t correlation, int64_t time_ns)
{
    int64_t key = (int64_t)map_pair(process, correlation);
    /* Searches outwards from the last answer, which is nearly always close. */
    size_t low = join->last_found, high = low;
    for (size_t step = 2; low > 0 && !is_at_or_before(join, low - 1, key, time_ns); step *= 4)
        low -= MIN(step, low);
    for (size_t step = 2; high < join->index_count && is_at_or_before(join, high, key, time_ns);
         step *= 4)
        high = MIN(high + step, join->index_count);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_at_or_before(join, middle, key, time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    join->last_found = low;
    if (low > 0 && join->index[low - 1].key == key)
        return join->index[low - 1].id;
    return low < join->index_count && join->index[low].key == key ? join->index[low].id : 0;
}

static void join_ops(Join *join)
{
    Trace *trace = join->trace;
    int64_t *busy_until_ns = memory_zeroed((size_t)trace->streams.count + 1, sizeof(int64_t));
    TABLE_EACH (id, trace->ops) {
        Op *op = &trace->ops.rows[id];
        Id stream = trace_op_form(trace, id)->stream;
        op->call = find_call(join, trace_stream_process(trace, stream), op->call, op->start_ns);
        CallDetail *detail = &join->details[op->call];
        if (op->call && !detail->op) {
            detail->op = id;
            detail->stream = stream;
            if ((draft_call_form(join->draft, op->call)->flags & API_ALLOWS_EARLY_START) &&
                op->start_ns < busy_until_ns[stream])
                detail->flags |= CALL_EARLY_START;
        }
        busy_until_ns[stream] = MAX(busy_until_ns[stream], op->end_ns);
    }
    free(busy_until_ns);
}

/* For each context its legacy stream or, where kinds are unknown, its oldest. */
static Map find_default_streams(const Trace *trace)
{
    Map defaults = {0};
    TABLE_EACH (id, trace->streams) {
        const Stream *stream = &trace->streams.rows[id];
        uint64_t key = map_pair(trace_stream_process(trace, id), stream->context);
        Id best = (Id)map_get(&defaults, key);
        if (stream->context && (!best || stream->kind == STREAM_LEGACY ||
                                (trace->streams.rows[best].kind != STREAM_LEGACY &&
                                 stream->number < trace->streams.rows[best].number)))
            map_put(&defaults, key, id);
    }
    return defaults;
}

/* The event counts only if its record is in the trace, ahead of the wait. */
static uint32_t join_record(Join *join, const DraftSync *sync, Id wait)
{
    Id record = find_call(join, sync->process, sync->record_correlation, sync->time_ns);
    if (record > wait || draft_call_form(join->draft, record)->kind != CALL_EVENT_RECORD)
        return 0;
    join->details[record].stream = sync->record_stream;
    return join->details[record].event = sync->event;
}

/* Goes by the call's name, since old files give the wrong type to their sync records. */
static void join_sync(Join *join, const DraftSync *sync, const Map *defaults)
{
    Id call = find_call(join, sync->process, sync->correlation, sync->time_ns);
    CallKind kind = draft_call_form(join->draft, call)->kind;
    CallDetail *detail = &join->details[call];
    bool is_query = kind == CALL_STREAM_QUERY || kind == CALL_EVENT_QUERY;
    if (is_query && trace_info(join->trace)->source == SOURCE_KINETO)
        return; /* it has no results, and only a query that succeeded orders anything */
    if (kind == CALL_DEVICE_SYNC)
        detail->stream = (Id)map_get(defaults, map_pair(sync->process, sync->context));
    if (kind == CALL_EVENT_RECORD || kind == CALL_STREAM_WAIT || kind == CALL_STREAM_SYNC ||
        kind == CALL_STREAM_QUERY)
        detail->stream = sync->stream;
    if (kind == CALL_EVENT_RECORD || kind == CALL_STREAM_WAIT || kind == CALL_EVENT_SYNC ||
        kind == CALL_EVENT_QUERY)
        detail->event = sync->record_correlation ? join_record(join, sync, call) : sync->event;
}

static bool can_be_captured(const CallForm *form)
{
    return (form->kind >= CALL_LAUNCH && form->kind <= CALL_STREAM_WAIT) ||
           (form->flags & CALL_ASYNC);
}

/* No file says which streams were capturing. While any of a process's is, a call that left no
 * trace on the GPU is taken to be captured, and so is a wait, which leaves one either way. */
static void mark_captured(Join *join)
{
    uint32_t *captures = memory_zeroed((size_t)join->trace->processes.count + 1, sizeof *captures);
    TABLE_EACH (call, join->draft->calls) {
        const CallForm *form = draft_call_form(join->draft, call);
        CallDetail *detail = &join->details[call];
        uint32_t *open = &captures[process_of(join, form)];
        if ((form->flags & API_BEGINS_CAPTURE) && form->result == 0)
            ++*open;
        else if ((form->flags & API_ENDS_CAPTURE) && *open)
            --*open;
        else if (*open && can_be_captured(form) &&
                 (!detail->stream || form->kind == CALL_STREAM_WAIT))
            detail->flags |= CALL_CAPTURED;
    }
    free(captures);
}

static bool drains_context(const CallForm *form)
{
    return form->kind == CALL_DEVICE_SYNC || form->kind == CALL_HOST_UNREGISTER ||
           (form->kind == CALL_FREE && !(form->flags & CALL_ASYNC));
}

/* A thread's current context is that of the last stream it used. A stream sync that comes
 * straight after a copy, and outlasts it, is the second half of a framework's blocking copy. */
static void infer_streams(Join *join, const Map *defaults)
{
    const Trace *trace = join->trace;
    struct {
        Id call, stream;
    } *latest = memory_zeroed((size_t)trace->threads.count + 1, sizeof *latest);
    TABLE_EACH (call, join->draft->calls) {
        const CallForm *form = draft_call_form(join->draft, call);
        CallDetail *detail = &join->details[call];
        Id before = latest[form->thread].call;
        const CallDetail *previous = &join->details[before];
        if (!detail->stream && drains_context(form)) {
            uint32_t context = trace->streams.rows[latest[form->thread].stream].context;
            detail->stream = (Id)map_get(defaults, map_pair(process_of(join, form), context));
        } else if (!detail->stream && form->kind == CALL_STREAM_SYNC &&
                   draft_call_form(join->draft, before)->kind == CALL_COPY &&
                   trace->ops.rows[previous->op].end_ns <= join->draft->calls.rows[call].end_ns) {
            detail->stream = previous->stream;
        }
        latest[form->thread].call = call;
        if (detail->stream)
            latest[form->thread].stream = detail->stream;
    }
    free(latest);
}

/* An event may have been recorded before the tool began, by a graph, or in another process. */
static void mark_external_events(Join *join)
{
    bool *recorded = memory_zeroed(join->draft->events.count + 1, sizeof *recorded);
    TABLE_EACH (call, join->draft->calls) {
        CallDetail *detail = &join->details[call];
        if (draft_call_form(join->draft, call)->kind == CALL_EVENT_RECORD)
            recorded[detail->event] = true;
        else if (detail->event && !recorded[detail->event])
            detail->flags |= CALL_EXTERNAL_EVENT;
    }
    free(recorded);
}

/* The thread of a call that was under way all through the range, or 0. */
static Id thread_around(const Draft *draft, const Range *range)
{
    enum { MOST_CALLS_BACK = 64 };
    Id low = 0, high = draft->calls.count;
    while (low < high) {
        Id middle = high - (high - low) / 2;
        if (draft->calls.rows[middle].start_ns <= range->start_ns)
            low = middle;
        else
            high = middle - 1;
    }
    for (Id call = low; call > 0 && low - call < MOST_CALLS_BACK; call--)
        if (draft->calls.rows[call].end_ns >= range->end_ns)
            return draft_call_form(draft, call)->thread;
    return 0;
}

/* Overhead that names no thread belongs to the call that it fell in, and else explains nothing. */
static void place_overhead(const Join *join)
{
    Id kept = 0;
    TABLE_EACH (id, join->trace->ranges) {
        Range range = join->trace->ranges.rows[id];
        range.thread = range.thread ? range.thread : thread_around(join->draft, &range);
        if (range.thread)
            join->trace->ranges.rows[++kept] = range;
    }
    join->trace->ranges.count = kept;
}

CallDetail *calls_join(Draft *draft)
{
    Join join = {draft, draft->trace,
                 .details = memory_zeroed((size_t)draft->calls.count + 1, sizeof(CallDetail)),
                 .index = memory_resize(NULL, draft->calls.count, sizeof(SortItem))};
    fold_calls(&join);
    join_ops(&join);
    Map defaults = find_default_streams(draft->trace);
    for (size_t i = 0; i < draft->syncs.count; i++)
        join_sync(&join, &draft->syncs.items[i], &defaults);
    free(join.index);
    mark_captured(&join);
    infer_streams(&join, &defaults);
    mark_external_events(&join);
    place_overhead(&join);
    map_free(&defaults);
    return join.details;
}

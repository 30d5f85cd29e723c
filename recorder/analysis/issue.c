#include "analysis/issue.h"

#include <string.h>

/* How many calls of other threads may slip in while one call is being made. */
enum { OVERTAKING_LIMIT = 64 };

enum { CACHED_FORMS = 10 * 1000 };

static void number_contexts(IssueOrder *order)
{
    const Trace *trace = order->trace;
    order->contexts = memory_zeroed(2 * (size_t)trace->streams.count + 1, sizeof(Id));
    Map known = {0};
    TABLE_EACH (stream, trace->streams) {
        const Stream *row = &trace->streams.rows[stream];
        uint64_t key = map_pair(row->device, row->context);
        if (!map_get(&known, key))
            map_put(&known, key, ++order->context_count);
        order->contexts[stream] = (Id)map_get(&known, key);
        order->contexts[issue_spare_stream(order, stream)] = order->contexts[stream];
    }
    map_free(&known);
}

/* Each operation's call. One that has none takes that of the next in its stream, if that call had
 * begun by then, or else that of the previous. */
static Id *adopt_orphans(const Trace *trace, const Id *by_start)
{
    Id *owners = memory_zeroed((size_t)trace->ops.count + 1, sizeof *owners);
    Id *neighbours = memory_zeroed(2 * ((size_t)trace->streams.count + 1), sizeof *neighbours);
    Id *previous = neighbours, *next = neighbours + trace->streams.count + 1;
    for (Id i = trace->ops.count; i-- > 0;) {
        const Op *op = &trace->ops.rows[by_start[i]];
        Id stream = trace->op_forms.rows[op->form].stream;
        if (op->call)
            owners[by_start[i]] = next[stream] = op->call;
        else if (trace->calls.rows[next[stream]].start_ns <= op->start_ns)
            owners[by_start[i]] = next[stream];
    }
    for (Id i = 0; i < trace->ops.count; i++) {
        Id op = by_start[i];
        const OpForm *form = trace_op_form(trace, op);
        if (form->migration || (!form->stream && !trace->ops.rows[op].call))
            owners[op] = 0;
        else if (owners[op])
            previous[form->stream] = owners[op];
        else
            owners[op] = previous[form->stream];
    }
    free(neighbours);
    return owners;
}

/* Most traces give each operation a call of its own, and need no sorting. Returns false for others.
 */
static bool link_lone_ops(IssueOrder *order)
{
    const Trace *trace = order->trace;
    TABLE_EACH (op, trace->ops) {
        Id call = trace->ops.rows[op].call;
        if (!call || order->first_op[call] || trace_op_form(trace, op)->migration)
            return false;
        order->first_op[call] = op;
    }
    order->next_op = memory_zeroed((size_t)trace->ops.count + 1, sizeof(Id));
    return true;
}

static void link_ops(IssueOrder *order)
{
    const Trace *trace = order->trace;
    order->first_op = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Id));
    if (link_lone_ops(order))
        return;
    memset(order->first_op, 0, ((size_t)trace->calls.count + 1) * sizeof(Id));
    Id *by_start = trace_ops_by_start(trace);
    order->next_op = adopt_orphans(trace, by_start); /* each owner gives way to a link */
    for (Id i = trace->ops.count; i-- > 0;) {
        Id op = by_start[i], owner = order->next_op[op];
        order->next_op[op] = order->first_op[owner];
        order->first_op[owner] = op;
    }
    free(by_start);
}

static bool streams_take_turns(const IssueOrder *order, Id one, Id other)
{
    StreamKind a = issue_stream_kind(order, one), b = issue_stream_kind(order, other);
    return one == other || (order->contexts[one] == order->contexts[other] &&
                            ((a == STREAM_LEGACY && issue_is_blocking(b)) ||
                             (b == STREAM_LEGACY && issue_is_blocking(a))));
}

static bool drains_context(const CallForm *form)
{
    return form->kind == CALL_FREE && !(form->flags & CALL_ASYNC);
}

/* A call that leaves nothing on the GPU is dated by its return, since a slow call spends its time
 * waiting to get into the driver. A free comes after the work that had ended by then. */
static bool ran_before(const IssueOrder *order, Id call, Id other)
{
    const Trace *trace = order->trace;
    const Op *ops = trace->ops.rows;
    const CallForm *form = trace_call_form(trace, call),
                   *other_form = trace_call_form(trace, other);
    Id op = order->first_op[call], other_op = order->first_op[other];
    Id stream = issue_stream(order, call), other_stream = issue_stream(order, other);
    int64_t end_ns = trace->calls.rows[call].end_ns, other_end_ns = trace->calls.rows[other].end_ns;
    if (!stream || !other_stream || order->contexts[stream] != order->contexts[other_stream])
        return false;
    if (drains_context(form) || drains_context(other_form))
        return op ? ops[op].end_ns <= other_end_ns : other_op && ops[other_op].end_ns > end_ns;
    if (!streams_take_turns(order, stream, other_stream))
        return false;
    if (op && other_op)
        return ops[op].end_ns <= ops[other_op].start_ns;
    return issue_takes_place(form) && issue_takes_place(other_form) && end_ns < other_end_ns;
}

/* Whether the work of different threads ever has to take turns. */
static bool threads_meet(const IssueOrder *order)
{
    const Trace *trace = order->trace;
    Id *users = memory_zeroed((size_t)trace->streams.count + 1, sizeof *users);
    bool meet = false;
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (!issue_takes_place(form) && !drains_context(form))
            continue;
        meet |= (users[form->stream] && users[form->stream] != form->thread) ||
                trace->streams.rows[form->stream].kind == STREAM_LEGACY;
        users[form->stream] = form->thread;
    }
    free(users);
    return meet;
}

/* Two calls that overlap in time reach the driver in either order. Where CUDA must run their work
 * in turn, the times show which it was. */
static void settle_overlaps(IssueOrder *order)
{
    const Trace *trace = order->trace;
    Id *calls = order->calls = order->calls ? order->calls : table_ids(trace->calls.count);
    for (Id i = trace->calls.count; i-- > 0;) {
        Id call = calls[i], last = i, thread = trace_call_form(trace, call)->thread;
        for (Id j = i + 1; j < trace->calls.count && j - i <= OVERTAKING_LIMIT; j++) {
            if (trace->calls.rows[calls[j]].start_ns >= trace->calls.rows[call].end_ns ||
                trace_call_form(trace, calls[j])->thread == thread ||
                ran_before(order, call, calls[j]))
                break;
            if (ran_before(order, calls[j], call))
                last = j;
        }
        for (Id j = i; j < last; j++)
            calls[j] = calls[j + 1];
        calls[last] = call;
    }
}

static void survey_calls(IssueOrder *order)
{
    const Trace *trace = order->trace;
    Id *form_ends = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof *form_ends);
    for (Id i = 0; i < trace->calls.count; i++)
        form_ends[trace->calls.rows[issue_call(order, i)].form] = i + 1;
    order->thread_ends = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id));
    for (Id id = 0; id <= trace->call_forms.count; id++) {
        const CallForm *form = &trace->call_forms.rows[id];
        order->call_kinds |= id ? 1U << form->kind : 0;
        order->calling_threads += form_ends[id] && !order->thread_ends[form->thread];
        order->thread_ends[form->thread] = MAX(order->thread_ends[form->thread], form_ends[id]);
        if (form->event && form_ends[id] > map_get(&order->event_ends, form->event))
            map_put(&order->event_ends, form->event, form_ends[id]);
    }
    free(form_ends);
}

void issue_order(IssueOrder *order, const Trace *trace)
{
    *order = (IssueOrder){.trace = trace, .calls = trace_order_calls(trace)};
    number_contexts(order);
    link_ops(order);
    if (trace->threads.count > trace->processes.count && threads_meet(order))
        settle_overlaps(order);
    survey_calls(order);
    order->scattered = order->calls || trace->call_forms.count > CACHED_FORMS;
}

void issue_free(IssueOrder *order)
{
    free(order->calls);
    free(order->first_op);
    free(order->next_op);
    free(order->contexts);
    free(order->thread_ends);
    map_free(&order->event_ends);
    *order = (IssueOrder){0};
}

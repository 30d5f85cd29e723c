/* The order in which a program issued its work: its calls, and the operations of each. */
#ifndef ANALYSIS_ISSUE_H
#define ANALYSIS_ISSUE_H

#include "base/hints.h"
#include "trace/trace.h"

typedef struct {
    const Trace *trace;
    Id *calls;    /* see issue_call() */
    Id *first_op; /* by call. Call 0 has the migrations, and whatever no call could adopt */
    Id *next_op;  /* by operation: the same call's next, by start */
    Id *contexts; /* by stream, spare ones included: numbered from 1 over all processes */
    Id context_count;
    bool scattered;      /* going through the calls in order jumps about in memory */
    uint32_t call_kinds; /* a bit for each CallKind in the trace */
    Id calling_threads;
    Id *thread_ends; /* by thread: 1 + the index of its last call */
    Map event_ends;  /* the same for the calls that name an event */
} IssueOrder;

/* An operation whose call the trace lacks is adopted by the call of a neighbour in its stream. */
void issue_order(IssueOrder *order, const Trace *trace);
void issue_free(IssueOrder *order);

/* The calls in order, from index 0. */
static inline Id issue_call(const IssueOrder *order, Id index)
{
    return trace_nth(order->calls, index);
}

/* The same for a loop that reads each call and its work, with their forms. `step` is 1, or -1 for a
 * loop that goes back. */
static ALWAYS_INLINE Id issue_visit(const IssueOrder *order, Id index, int step)
{
    const Trace *trace = order->trace;
    Id ahead = (Id)(step * PREFETCH_AHEAD);
    if (index + 3 * ahead >= trace->calls.count)
        return issue_call(order, index);
    Id far = issue_call(order, index + 3 * ahead), near = issue_call(order, index + 2 * ahead);
    PREFETCH(&trace->calls.rows[far]);
    PREFETCH(&trace->ops.rows[order->first_op[near]]);
    if (order->scattered) {
        PREFETCH(&order->first_op[far]);
        PREFETCH(trace_call_form(trace, near));
        PREFETCH(&order->next_op[order->first_op[near]]);
        __builtin_prefetch(
            &trace_op_form(trace, order->first_op[issue_call(order, index + ahead)])->stream);
    }
    return issue_call(order, index);
}

static inline bool issue_has_kind(const IssueOrder *order, CallKind kind)
{
    return order->call_kinds >> kind & 1;
}

/* The first operation that `call` itself made, or 0. */
static inline Id issue_own_op(const IssueOrder *order, Id call)
{
    Id op = order->first_op[call];
    while (op && order->trace->ops.rows[op].call != call)
        op = order->next_op[op];
    return op;
}

/* The stream that `call` names, or else that of its operation, or 0. */
static inline Id issue_stream(const IssueOrder *order, Id call)
{
    Id stream = trace_call_form(order->trace, call)->stream;
    return stream ? stream : trace_op_form(order->trace, issue_own_op(order, call))->stream;
}

/* A blocking stream beside `stream` that the program did not have. It is no row of the trace.
 */
static inline Id issue_spare_stream(const IssueOrder *order, Id stream)
{
    return order->trace->streams.count + order->contexts[stream];
}

static inline StreamKind issue_stream_kind(const IssueOrder *order, Id stream)
{
    const Trace *trace = order->trace;
    return stream > trace->streams.count ? STREAM_BLOCKING : trace->streams.rows[stream].kind;
}

/* Whether the legacy stream orders a stream of this kind. */
static inline bool issue_is_blocking(StreamKind kind)
{
    return kind == STREAM_BLOCKING || kind == STREAM_PER_THREAD;
}

#define ISSUE_EACH_OP(op, order, call) \
    for (Id op = (order)->first_op[call]; op; op = (order)->next_op[op])

/* Whether a call takes a place in its stream. */
static inline bool issue_takes_place(const CallForm *form)
{
    if (form->result || form->flags & CALL_CAPTURED)
        return false;
    if (form->kind == CALL_ALLOC || form->kind == CALL_FREE)
        return form->flags & CALL_ASYNC;
    return form->kind >= CALL_LAUNCH && form->kind <= CALL_STREAM_WAIT;
}

#endif

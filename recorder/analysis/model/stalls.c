/* A blocking copy, an allocation or a free holds a lock in the driver, and other threads' calls
 * stall on it for as long as it lasts. A sync holds none. */
#include "analysis/model/stages.h"
#include "analysis/predict.h"
#include "base/sort.h"

enum {
    LEAST_STALL_NS = 40 * US,
    /* The stalled threads then take turns, and each has to be woken first. */
    TURNS_NS = 150 * US,
    /* The lock is let go a little before its holder returns. */
    LET_GO_NS = 20 * US,
    STRANGER_LIMIT = 8,
};

typedef ARRAY(SortItem) Holders;

static bool holds_lock(const Model *model, Id call)
{
    const CallForm *form = trace_call_form(model->trace, call);
    switch (form->kind) {
    case CALL_COPY:
    case CALL_MEMSET:
        return model->calls[call].wait || machine_is_pageable(model_work(model, call));
    case CALL_ALLOC:
    case CALL_FREE:
        return !(form->flags & CALL_ASYNC);
    default:
        return form->kind == CALL_HOST_REGISTER || form->kind == CALL_HOST_UNREGISTER;
    }
}

static bool is_long(const Call *row)
{
    return row->end_ns - row->start_ns > LEAST_STALL_NS;
}

/* A query's row may stand for a whole polling loop. */
static bool is_slow_by_nature(const Model *model, Id call)
{
    Id op = issue_own_op(&model->order, call);
    if (op && model->machine.demands[model->trace->ops.rows[op].form].staged)
        return true;
    return model_is_query(trace_call_form(model->trace, call)) || model->calls[call].loads ||
           (!op && holds_lock(model, call));
}

/* The part of a call that its own wait does not explain. */
static Interval spare_part(const Model *model, Id call)
{
    const Call *row = &model->trace->calls.rows[call];
    if (!model->calls[call].wait)
        return (Interval){row->start_ns, row->end_ns};
    Id op = issue_own_op(&model->order, call);
    Id awaited = op ? model->ops[op].blocker : model_pace(model, call).blocker;
    return (Interval){MAX(row->start_ns, model->trace->ops.rows[awaited].end_ns),
                      op ? model_op_begin(model, op) : row->end_ns};
}

/* The last call of another thread to let go of the lock, if `call` went on soon after. */
static Id find_holder(const Model *model, const Holders *holders, Id call)
{
    const Trace *trace = model->trace;
    Interval spare = spare_part(model, call);
    int64_t length_ns = spare.end_ns - spare.start_ns;
    if (length_ns <= LEAST_STALL_NS)
        return 0;
    int64_t earliest_ns = spare.end_ns - MIN(MAX(TURNS_NS, length_ns / 4), length_ns * 3 / 4);
    Id thread = trace_call_form(trace, call)->thread;
    size_t end = sort_count_through(holders->items, holders->count, spare.end_ns + LET_GO_NS);
    for (size_t i = end; i > 0 && end - i < STRANGER_LIMIT; i--) {
        const SortItem *holder = &holders->items[i - 1];
        Id other = trace_call_form(trace, holder->id)->thread;
        if (holder->key < earliest_ns)
            break;
        if (other != thread &&
            trace->threads.rows[other].process == trace->threads.rows[thread].process)
            return holder->id;
    }
    return 0;
}

void stalls_find(Model *model)
{
    const Trace *trace = model->trace;
    if (model->order.calling_threads < 2)
        return;
    Holders holders = {0};
    TABLE_EACH (call, trace->calls)
        if (is_long(&trace->calls.rows[call]) && holds_lock(model, call))
            ARRAY_PUSH(holders, (SortItem){trace->calls.rows[call].end_ns, call});
    sort_items(holders.items, holders.count);
    for (Id call = 1; holders.count && call <= trace->calls.count; call++) {
        if (!is_long(&trace->calls.rows[call]) || is_slow_by_nature(model, call))
            continue;
        Id holder = find_holder(model, &holders, call);
        if (holder) {
            map_put(&model->stalls, call, holder);
            model->calls[call].stalled = true;
        }
    }
    free(holders.items);
}

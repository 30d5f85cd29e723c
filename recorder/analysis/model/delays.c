/* One sweep over the operations by time, to see who shared the machine with whom. */
#include <string.h>

#include "analysis/heap.h"
#include "analysis/model/stages.h"

enum {
    /* What ends a delay does so at most this long before the delayed operation starts. */
    RELEASE_NS = 25 * US,
    CALLBACK_RELEASE_NS = 500 * US,
    /* With more than this in one pool, further operations are taken not to need it. */
    RUNNING_LIMIT = 128,
    DEFAULT_QUEUES = 8,
};

typedef struct {
    Id op;
    float share;
    double lost_ns;
    int64_t arrived_ns;
} Runner;

typedef struct {
    ARRAY(Runner) running; /* in order of arrival */
    double load;
    /* The first `served` have their whole shares, and the next has what is left. The time that one
     * spends unserved is added to its loss when that ends, less what it got meanwhile. */
    size_t served;
    double served_load;
    int64_t now_ns;
    int64_t busy_since_ns;
    Id last_op;       /* to end */
    double last_load; /* just before that */
} Usage;

typedef struct {
    Model *model;
    const Trace *trace;
    Usage *pools;
    Heap ends;
    Map channels;        /* from a hardware queue to the last operation that started in it */
    Id *context_streams; /* how many of each context's streams have operations */
    bool *unbound_waits; /* by process: it waits for events in streams that the trace omits */
    double exempted_ns;  /* of pools, that exempt operations took in this pass */
} Sweep;

static const Demand *demand_of(const Sweep *s, Id op)
{
    return &s->model->machine.demands[s->trace->ops.rows[op].form];
}

static void advance_pool(Sweep *s, Id pool, int64_t now_ns)
{
    Usage *usage = &s->pools[pool];
    Runner *runners = usage->running.items;
    int64_t elapsed_ns = now_ns - usage->now_ns;
    Id opposite = s->model->machine.pools.rows[pool].opposite;
    double speed = s->pools[opposite].running.count ? s->model->machine.duplex_speed : 1;
    if (elapsed_ns <= 0)
        return;
    for (; usage->served < usage->running.count; usage->served++) {
        Runner *next = &runners[usage->served];
        if (usage->served_load + next->share > MACHINE_POOL_SIZE) {
            next->lost_ns -=
                (double)elapsed_ns * speed * MAX(1 - usage->served_load, 0) / next->share;
            break;
        }
        next->lost_ns += (double)(usage->now_ns - next->arrived_ns);
        usage->served_load += next->share;
    }
    usage->now_ns = now_ns;
    for (size_t i = 0; speed != 1 && i < usage->served; i++)
        runners[i].lost_ns += (double)elapsed_ns * (1 - speed);
}

static void advance(Sweep *s, Id pool, int64_t now_ns)
{
    advance_pool(s, pool, now_ns);
    if (s->model->machine.pools.rows[pool].opposite)
        advance_pool(s, s->model->machine.pools.rows[pool].opposite, now_ns);
}

static void end_op(Sweep *s, Id op)
{
    Id pool = demand_of(s, op)->pool;
    Usage *usage = &s->pools[pool];
    advance(s, pool, s->trace->ops.rows[op].end_ns);
    Runner *runner = usage->running.items, *end = runner + usage->running.count;
    while (runner->op != op)
        runner++;
    if (runner < usage->running.items + usage->served) {
        usage->served--;
        usage->served_load -= runner->share;
    } else {
        runner->lost_ns += (double)(usage->now_ns - runner->arrived_ns);
    }
    OpTiming *timing = &s->model->ops[op];
    double length_ns = (double)(s->trace->ops.rows[op].end_ns - model_op_begin(s->model, op));
    timing->exempt = runner->lost_ns > 0.95 * length_ns;
    s->exempted_ns += timing->exempt ? length_ns * runner->share : 0;
    if (!timing->exempt)
        timing->work_ns -= (float)runner->lost_ns;
    usage->last_op = op;
    usage->last_load = usage->load;
    usage->load = usage->running.count > 1 ? usage->load - runner->share : 0;
    memmove(runner, runner + 1, (size_t)(end - runner - 1) * sizeof *runner);
    usage->running.count--;
}

static void blame(Sweep *s, Id op, Cause cause, Id holder)
{
    s->model->ops[op].delay_cause = (uint8_t)cause;
    s->model->ops[op].holder = holder;
}

static int64_t release_time(const Sweep *s, Id pool)
{
    return s->model->machine.pools.rows[pool].kind == POOL_CALLBACKS ? CALLBACK_RELEASE_NS
                                                                     : RELEASE_NS;
}

static bool blame_pool(Sweep *s, Id op, int64_t ready_ns, int64_t begin_ns)
{
    static const Cause causes[] = {[POOL_SMS] = CAUSE_FULL_GPU,
                                   [POOL_UPLOAD] = CAUSE_COPY_ENGINE,
                                   [POOL_DOWNLOAD] = CAUSE_COPY_ENGINE,
                                   [POOL_MEMORY] = CAUSE_COPY_ENGINE,
                                   [POOL_CALLBACKS] = CAUSE_CALLBACK_QUEUE};
    const Demand *demand = demand_of(s, op);
    const Usage *usage = &s->pools[demand->pool];
    PoolKind kind = s->model->machine.pools.rows[demand->pool].kind;
    int64_t freed_ns = s->trace->ops.rows[usage->last_op].end_ns;
    if (usage->last_op && usage->last_load + demand->share > MACHINE_POOL_SIZE &&
        freed_ns > ready_ns && begin_ns - freed_ns < release_time(s, demand->pool)) {
        blame(s, op, causes[kind], usage->last_op);
        s->model->ops[op].work_ns += (float)(begin_ns - freed_ns); /* the handover is part of it */
        return true;
    }
    /* A kernel is let in as the last blocks of the one before it drain. */
    if (usage->running.count && usage->load + demand->share > MACHINE_POOL_SIZE) {
        blame(s, op, causes[kind], usage->running.items[usage->running.count - 1].op);
        return true;
    }
    return false;
}

static uint64_t channel_key(const Sweep *s, const OpForm *form)
{
    return map_pair(s->model->order.contexts[form->stream],
                    form->channel << 1 | (form->kind == OP_COPY));
}

/* A hardware queue starts its work in order, so what waits at its head holds up all behind it. */
static bool blame_channel(Sweep *s, Id op, int64_t ready_ns, int64_t begin_ns)
{
    const OpForm *form = trace_op_form(s->trace, op);
    Id ahead =
        form->channel && !form->graph_node ? (Id)map_get(&s->channels, channel_key(s, form)) : 0;
    const OpTiming *timing = &s->model->ops[ahead];
    if (!ahead || trace_op_form(s->trace, ahead)->stream == form->stream)
        return false;
    Id holders[] = {ahead, timing->holder, timing->blocker};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        int64_t freed_ns = s->trace->ops.rows[holders[i]].end_ns;
        if (holders[i] && freed_ns > ready_ns && freed_ns <= begin_ns &&
            begin_ns - MAX(freed_ns, s->trace->ops.rows[ahead].start_ns) < RELEASE_NS) {
            blame(s, op, CAUSE_SHARED_QUEUE, holders[i]);
            return true;
        }
    }
    return false;
}

static bool blame_load(Sweep *s, Id op)
{
    Id fence = (Id)map_get(&s->model->load_fences, op);
    if (fence)
        blame(s, op, CAUSE_IMPLICIT_SYNC, fence);
    return fence != 0;
}

/* For traces that lack hardware queues or the streams of event waits. */
static void blame_by_time(Sweep *s, Id op, int64_t ready_ns, int64_t begin_ns)
{
    const OpForm *form = trace_op_form(s->trace, op);
    Id process = trace_stream_process(s->trace, form->stream);
    Cause cause = CAUSE_UNKNOWN;
    if (form->graph_node ||
        trace_call_form(s->trace, s->trace->ops.rows[op].call)->kind == CALL_GRAPH_LAUNCH)
        cause = CAUSE_GRAPH;
    else if (s->unbound_waits[process])
        cause = CAUSE_EVENT;
    else if (!form->channel && form->kind == OP_KERNEL &&
             s->context_streams[s->model->order.contexts[form->stream]] > DEFAULT_QUEUES)
        cause = CAUSE_SHARED_QUEUE;
    if (cause == CAUSE_UNKNOWN)
        return;
    Id holder =
        model_last_to_end(s->model, process, MAX(ready_ns, begin_ns - RELEASE_NS), begin_ns);
    const Call *calls = s->trace->calls.rows;
    if (holder && holder != op &&
        calls[s->trace->ops.rows[holder].call].start_ns <=
            calls[s->trace->ops.rows[op].call].start_ns)
        blame(s, op, cause, holder);
}

static void explain_delay(Sweep *s, Id op, int64_t begin_ns)
{
    const Demand *demand = demand_of(s, op);
    int64_t ready_ns = begin_ns - (int64_t)s->model->ops[op].delay_ns;
    /* If its pool stood idle meanwhile, it was not waiting for room but for its turn. */
    bool had_room = s->pools[demand->pool].busy_since_ns > ready_ns + release_time(s, demand->pool);
    const Call *call = &s->trace->calls.rows[s->trace->ops.rows[op].call];
    if (demand->staged && begin_ns < call->end_ns + RELEASE_NS)
        blame(s, op,
              machine_is_pageable(trace_op_form(s->trace, op)) ? CAUSE_PAGEABLE_COPY
                                                               : CAUSE_HOST_TO_HOST_COPY,
              0);
    else if (!(!had_room && demand->pool && blame_pool(s, op, ready_ns, begin_ns)) &&
             !blame_load(s, op) && !blame_channel(s, op, ready_ns, begin_ns) &&
             !(had_room && blame_pool(s, op, ready_ns, begin_ns)))
        blame_by_time(s, op, ready_ns, begin_ns);
    OpTiming *timing = &s->model->ops[op];
    Id issue = s->trace->ops.rows[op].call;
    if (model_stall_delays_op(s->model, issue))
        blame(s, op, model_stall_cause(s->model, model_lock_holder(s->model, issue)), 0);
    timing->tied = timing->holder &&
                   (had_room || timing->delay_cause == CAUSE_SHARED_QUEUE ||
                    timing->delay_cause == CAUSE_IMPLICIT_SYNC ||
                    timing->delay_cause == CAUSE_EVENT || timing->delay_cause == CAUSE_GRAPH);
    if (timing->tied)
        model_add_holder(s->model, timing->holder);
}

static void begin_op(Sweep *s, Id op, int64_t begin_ns)
{
    const OpForm *form = trace_op_form(s->trace, op);
    const Demand *demand = demand_of(s, op);
    Usage *usage = &s->pools[demand->pool];
    s->model->ops[op].work_ns = (float)(s->trace->ops.rows[op].end_ns - begin_ns);
    if (s->model->ops[op].delay_ns > 0) {
        blame(s, op, CAUSE_UNKNOWN, 0);
        explain_delay(s, op, begin_ns);
    }
    if (form->channel)
        map_put(&s->channels, channel_key(s, form), op);
    if (!demand->pool || demand->staged || s->model->machine.pools.rows[demand->pool].roomy)
        return;
    s->model->ops[op].exempt |= usage->running.count == RUNNING_LIMIT;
    if (s->model->ops[op].exempt)
        return;
    if (!usage->running.count &&
        begin_ns - s->trace->ops.rows[usage->last_op].end_ns >= release_time(s, demand->pool))
        usage->busy_since_ns = begin_ns;
    advance(s, demand->pool, begin_ns);
    ARRAY_PUSH(usage->running, (Runner){op, demand->share, 0, usage->now_ns});
    usage->load += demand->share;
    heap_push(&s->ends, s->trace->ops.rows[op].end_ns, op);
}

/* `by_begin` is for trace_nth(). */
static void sweep(Sweep *s, const Id *by_begin)
{
    map_free(&s->channels);
    TABLE_EACH (pool, s->model->machine.pools)
        s->pools[pool].now_ns = s->pools[pool].busy_since_ns = s->pools[pool].last_op = 0;
    for (Id i = 0; i < s->trace->ops.count; i++) {
        if (i + PREFETCH_AHEAD < s->trace->ops.count) {
            PREFETCH(&s->trace->ops.rows[trace_nth(by_begin, i + PREFETCH_AHEAD)]);
            PREFETCH(&s->model->ops[trace_nth(by_begin, i + PREFETCH_AHEAD)]);
        }
        Id op = trace_nth(by_begin, i);
        int64_t begin_ns = model_op_begin(s->model, op);
        while (s->ends.count && s->ends.items[0].key <= begin_ns)
            end_op(s, heap_pop(&s->ends).id);
        begin_op(s, op, begin_ns);
    }
    while (s->ends.count)
        end_op(s, heap_pop(&s->ends).id);
}

/* NULL if their ids are in that order. */
static Id *order_by_begin(const Model *model)
{
    Id count = model->trace->ops.count, sorted = 1;
    while (sorted < count && model_op_begin(model, sorted) <= model_op_begin(model, sorted + 1))
        sorted++;
    if (sorted >= count)
        return NULL;
    SortItem *begins = memory_resize(NULL, count, sizeof *begins);
    TABLE_EACH (op, model->trace->ops)
        begins[op - 1] = (SortItem){model_op_begin(model, op), op};
    return sort_ids(begins, count);
}

static void survey(Sweep *s)
{
    const Trace *trace = s->trace;
    bool *used = memory_zeroed((size_t)trace->streams.count + 1, sizeof *used);
    TABLE_EACH (id, trace->op_forms) {
        const OpForm *form = &trace->op_forms.rows[id];
        if (form->kind == OP_KERNEL && !used[form->stream] && !form->graph_node) {
            used[form->stream] = true;
            s->context_streams[s->model->order.contexts[form->stream]]++;
        }
    }
    free(used);
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (form->kind == CALL_STREAM_WAIT && !(form->flags & CALL_CAPTURED) &&
            (!form->stream || !form->event || !(trace_info(trace)->has & TRACE_HAS_EVENTS)))
            s->unbound_waits[trace->threads.rows[form->thread].process] = true;
    }
}

void delays_explain(Model *model)
{
    const Trace *trace = model->trace;
    Sweep s = {.model = model,
               .trace = trace,
               .pools = memory_zeroed((size_t)model->machine.pools.count + 1, sizeof(Usage)),
               .context_streams = memory_zeroed((size_t)model->order.context_count + 1, sizeof(Id)),
               .unbound_waits = memory_zeroed((size_t)trace->processes.count + 1, sizeof(bool))};
    survey(&s);
    Id *by_begin = order_by_begin(model);
    sweep(&s, by_begin);
    /* The others did not lose the time that the exempt ones seemed to take from them. */
    if (s.exempted_ns > (double)(model->end_ns - model->start_ns) / 200)
        sweep(&s, by_begin);
    free(by_begin);
    TABLE_EACH (pool, model->machine.pools)
        free(s.pools[pool].running.items);
    free(s.pools);
    free(s.ends.items);
    map_free(&s.channels);
    free(s.context_streams);
    free(s.unbound_waits);
}

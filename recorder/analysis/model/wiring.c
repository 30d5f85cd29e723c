/* What the host waited for beyond the guarantees. CUDA says only that these calls may wait, so
 * each is checked against the times. */
#include "analysis/model/stages.h"

#include "base/sort.h"

enum {
    CLOCK_SKEW_NS = 3 * US, /* between the host's clock and the GPU's */
    EMPTY_FREE_NS = 2 * US, /* a free of NULL is quicker than this, and no other is */
    SLOW_CALL_NS = 100 * US,
    FENCE_RELEASE_NS = 50 * US,
    /* Launch blocking is inferred from this many launches of kernels that outlast a launch. */
    BLOCKING_EVIDENCE = 8,
    LONG_KERNEL_NS = 20 * US,
    /* The launch queue holds about a thousand entries. */
    DEEP_QUEUE = 256,
    /* A call that only queues work, and takes this long while the GPU is behind, is also taken to
     * have found it full. */
    STALL_NS = 500 * US,
};

typedef struct {
    int64_t busy_until_ns;  /* the end of all that has been queued so far */
    Id last_op;             /* that ends then */
    Id loading_call, fence; /* the last call to load code with work pending, and `last_op` then */
    Id issued;
    Id milestones[2]; /* the last two of every DEEP_QUEUE-th operation */
} Backlog;

typedef struct {
    Id last_stream;
    Id long_launches;
    Id launches;
    Id overlapped; /* launches that returned before their kernel ended */
    bool blocking;
} Host;

typedef struct {
    Model *model;
    const Trace *trace;
    Backlog *contexts;
    int64_t *streams_busy_until_ns;
    Id *last_streams; /* by thread */
    Host *hosts;
    bool *launched; /* by kernel name */
} Tracker;

static Host *host_of(const Tracker *w, const CallForm *form)
{
    return &w->hosts[w->trace->threads.rows[form->thread].process];
}

static void apply_range(Model *model, const Range *range, Id call)
{
    const Call *row = &model->trace->calls.rows[call];
    bool inside = range->end_ns > row->start_ns;
    if (range->kind == RANGE_TRACING)
        map_put(&model->tracing, call,
                map_get(&model->tracing, call) + (uint64_t)(range->end_ns - range->start_ns));
    else if (inside && range->kind == RANGE_MODULE_LOAD)
        model->calls[call].loads = true;
    else if (inside)
        model->calls[call].queue_full = true;
}

/* Gives each of the driver's ranges to the first call of its thread that ends after its start. */
static void apply_driver_ranges(Model *model)
{
    const Trace *trace = model->trace;
    ARRAY(SortItem) ranges = {0};
    TABLE_EACH (id, trace->ranges)
        if (trace->ranges.rows[id].kind >= RANGE_MODULE_LOAD)
            ARRAY_PUSH(ranges, (SortItem){trace->ranges.rows[id].start_ns, id});
    if (!ranges.count)
        return;
    sort_items(ranges.items, ranges.count);
    Id *firsts = memory_zeroed((size_t)trace->threads.count + 1, sizeof *firsts);
    Id *nexts = memory_zeroed((size_t)trace->ranges.count + 1, sizeof *nexts);
    for (size_t i = ranges.count; i-- > 0;) {
        Id *first = &firsts[trace->ranges.rows[ranges.items[i].id].thread];
        nexts[ranges.items[i].id] = *first;
        *first = ranges.items[i].id;
    }
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = model_visit(model, i);
        Id *first = &firsts[trace_call_form(trace, call)->thread];
        for (; *first && trace->ranges.rows[*first].start_ns < trace->calls.rows[call].end_ns;
             *first = nexts[*first])
            apply_range(model, &trace->ranges.rows[*first], call);
    }
    free(firsts);
    free(nexts);
    free(ranges.items);
}

static void find_launch_blocking(Tracker *w)
{
    const Trace *trace = w->trace;
    /* Without the setting, one launch that overlaps settles it for its process. */
    Id unsettled = issue_has_kind(&w->model->order, CALL_LAUNCH) ? trace->processes.count : 0;
    for (Id id = 1; unsettled && id <= trace->ops.count; id++) {
        const Op *op = &trace->ops.rows[id];
        const CallForm *form = trace_call_form(trace, op->call);
        if (form->kind != CALL_LAUNCH)
            continue;
        Host *host = host_of(w, form);
        host->launches++;
        Id process = trace->threads.rows[form->thread].process;
        if (op->end_ns > trace->calls.rows[op->call].end_ns + CLOCK_SKEW_NS && !host->overlapped++)
            unsettled -= process && !w->model->blocking_is_set[process];
        host->long_launches += op->end_ns - op->start_ns >= LONG_KERNEL_NS;
    }
    for (Id process = 0; process <= trace->processes.count; process++) {
        Host *host = &w->hosts[process];
        /* A setting made after CUDA has started has no effect. */
        host->blocking = w->model->blocking_is_set[process]
                             ? host->overlapped <= host->launches / 2
                             : !host->overlapped && host->long_launches >= BLOCKING_EVIDENCE;
        w->model->launch_blocking |= host->blocking;
    }
}

static Cause copy_cause(const CallForm *form, const OpForm *work)
{
    if (work->direction == DIRECTION_HOST)
        return form->flags & CALL_ASYNC ? CAUSE_HOST_TO_HOST_COPY : CAUSE_BLOCKING_COPY;
    return machine_is_pageable(work) ? CAUSE_PAGEABLE_COPY : CAUSE_BLOCKING_COPY;
}

static bool copy_waits_for_itself(const Tracker *w, Id call, Id op)
{
    const Op *row = &w->trace->ops.rows[op];
    const OpForm *work = trace_op_form(w->trace, op);
    int64_t returned_ns = w->trace->calls.rows[call].end_ns + CLOCK_SKEW_NS;
    if (machine_is_pageable(work) && work->direction == DIRECTION_UPLOAD)
        return work->bytes > MODEL_STAGING_BYTES && row->start_ns <= returned_ns;
    bool plain = !(trace_call_form(w->trace, call)->flags & CALL_ASYNC);
    bool managed = work->src_memory == MEMORY_MANAGED || work->dst_memory == MEMORY_MANAGED;
    return (machine_is_pageable(work) || (plain && managed)) && row->end_ns <= returned_ns;
}

/* With launch blocking on, graph launches and asynchronous copies may block as well. */
static bool is_blocked_launch(const Tracker *w, Id call, Id op, HostWait guaranteed)
{
    return trace_call_form(w->trace, call)->kind == CALL_LAUNCH ||
           (!guaranteed && !machine_is_pageable(trace_op_form(w->trace, op)) &&
            w->trace->ops.rows[op].end_ns <= w->trace->calls.rows[call].end_ns + CLOCK_SKEW_NS);
}

static bool frees_something(const Trace *trace, Id call)
{
    const CallForm *form = trace_call_form(trace, call);
    if (form->access_count)
        return trace->accesses.rows[form->first_access].address != 0;
    return trace->calls.rows[call].end_ns - trace->calls.rows[call].start_ns > EMPTY_FREE_NS;
}

/* Where the trace does not show module loads, a kernel's first launch that is slow had one. */
static bool loads_module(Tracker *w, Id call, Id op)
{
    const Call *row = &w->trace->calls.rows[call];
    TextId name = trace_op_form(w->trace, op)->name;
    bool first = op && trace_op_form(w->trace, op)->kind == OP_KERNEL && !w->launched[name];
    w->launched[name] = true;
    return w->model->calls[call].loads ||
           trace_call_form(w->trace, call)->kind == CALL_MODULE_LOAD ||
           (first && row->end_ns - row->start_ns > SLOW_CALL_NS);
}

static void wire(Tracker *w, Id call, HostWait wait, Cause cause)
{
    w->model->calls[call].wait = wait & 7;
    w->model->calls[call].cause = cause & 15;
}

static bool finds_queue_full(const Tracker *w, Id call, const Backlog *backlog)
{
    const Call *row = &w->trace->calls.rows[call];
    const Model *model = w->model;
    CallKind kind = trace_call_form(w->trace, call)->kind;
    if (model->order.first_op[call] &&
        w->trace->ops.rows[backlog->milestones[1]].end_ns > row->start_ns)
        return true;
    int64_t over_ns = row->end_ns - row->start_ns - STALL_NS;
    return over_ns > 0 && backlog->busy_until_ns > row->end_ns && kind >= CALL_LAUNCH &&
           kind <= CALL_STREAM_WAIT && !model->calls[call].loads &&
           !machine_is_pageable(model_work(model, call)) &&
           over_ns > (int64_t)map_get(&model->tracing, call);
}

static void find_wait(Tracker *w, Id call, const CallForm *form, Id stream, Id recent_stream)
{
    Model *model = w->model;
    const Call *row = &w->trace->calls.rows[call];
    Id op = issue_own_op(&model->order, call);
    const Backlog *backlog = &w->contexts[model->order.contexts[stream ? stream : recent_stream]];
    bool drained = backlog->busy_until_ns <= row->end_ns + CLOCK_SKEW_NS;
    int64_t recent_ns = w->streams_busy_until_ns[recent_stream];
    bool recent_drained = !stream && recent_stream && recent_ns <= row->end_ns + CLOCK_SKEW_NS;
    HostWait wait = graph_guaranteed_wait(&model->order, call);

    if (model_is_sync(form)) {
        wire(w, call, wait, CAUSE_SYNC);
        if (wait == HOST_WAITS_STREAM && recent_drained)
            model->assumed_streams[call] = recent_stream;
    } else if (form->kind == CALL_FREE || form->kind == CALL_HOST_UNREGISTER) {
        if (!(form->flags & CALL_ASYNC) && drained && frees_something(w->trace, call))
            wire(w, call, HOST_WAITS_CONTEXT, CAUSE_IMPLICIT_SYNC);
    } else if (op && host_of(w, form)->blocking && is_blocked_launch(w, call, op, wait)) {
        wire(w, call, HOST_WAITS_OWN, CAUSE_LAUNCH_BLOCKING);
    } else if (form->kind == CALL_COPY || form->kind == CALL_MEMSET) {
        wire(w, call, copy_waits_for_itself(w, call, op) ? HOST_WAITS_OWN : wait,
             copy_cause(form, trace_op_form(w->trace, op)));
        /* Nsight Systems leaves out host-to-host copies, but not the calls that they block. */
        if (!op && form->flags & CALL_ASYNC && recent_drained &&
            recent_ns > row->start_ns + SLOW_CALL_NS) {
            wire(w, call, HOST_WAITS_OWN, CAUSE_HOST_TO_HOST_COPY);
            model->assumed_streams[call] = recent_stream;
        }
    } else if (loads_module(w, call, op) && drained &&
               backlog->busy_until_ns > row->start_ns + SLOW_CALL_NS / 2) {
        wire(w, call, HOST_WAITS_CONTEXT, CAUSE_IMPLICIT_SYNC);
    }
    model->calls[call].queue_full |= finds_queue_full(w, call, backlog);
}

/* A launch that loads one function of a module returns at once, but what follows it on the GPU
 * may wait for all that came before. */
static void note_fence(Tracker *w, Id call, Id op, Backlog *backlog)
{
    const Op *rows = w->trace->ops.rows;
    int64_t returned_ns = w->trace->calls.rows[call].end_ns;
    if (w->model->calls[call].loads && backlog->busy_until_ns > returned_ns &&
        rows[backlog->fence].end_ns != backlog->busy_until_ns) {
        backlog->loading_call = call;
        backlog->fence = backlog->last_op;
    }
    int64_t fence_ns = rows[backlog->fence].end_ns;
    if (fence_ns > returned_ns && rows[op].start_ns >= fence_ns &&
        rows[op].start_ns < fence_ns + FENCE_RELEASE_NS)
        map_put(&w->model->load_fences, op, map_pair(backlog->loading_call, backlog->fence));
}

static void note_work(Tracker *w, Id call)
{
    ISSUE_EACH_OP (op, &w->model->order, call) {
        Id stream = trace_op_form(w->trace, op)->stream;
        int64_t end_ns = w->trace->ops.rows[op].end_ns;
        Backlog *backlog = &w->contexts[w->model->order.contexts[stream]];
        w->streams_busy_until_ns[stream] = MAX(w->streams_busy_until_ns[stream], end_ns);
        note_fence(w, call, op, backlog);
        backlog->last_op = end_ns > backlog->busy_until_ns ? op : backlog->last_op;
        backlog->busy_until_ns = MAX(backlog->busy_until_ns, end_ns);
        if (++backlog->issued % DEEP_QUEUE == 0) {
            backlog->milestones[1] = backlog->milestones[0];
            backlog->milestones[0] = op;
        }
    }
}

static void wire_call(Tracker *w, Id call)
{
    const CallForm *form = trace_call_form(w->trace, call);
    Id *last_stream = &w->last_streams[form->thread];
    Host *host = host_of(w, form);
    Id stream = issue_stream(&w->model->order, call);
    if (!form->result && !(form->flags & (CALL_CAPTURED | CALL_UNFINISHED)))
        find_wait(w, call, form, stream, *last_stream ? *last_stream : host->last_stream);
    note_work(w, call);
    if (stream && w->model->order.first_op[call])
        *last_stream = host->last_stream = stream;
}

void wiring_find(Model *model)
{
    const Trace *trace = model->trace;
    Tracker w = {.model = model,
                 .trace = trace,
                 .contexts = memory_zeroed((size_t)model->order.context_count + 1, sizeof(Backlog)),
                 .streams_busy_until_ns =
                     memory_zeroed((size_t)trace->streams.count + 1, sizeof(int64_t)),
                 .last_streams = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id)),
                 .hosts = memory_zeroed((size_t)trace->processes.count + 1, sizeof(Host)),
                 .launched = memory_zeroed((size_t)trace->texts.count + 1, sizeof(bool))};
    apply_driver_ranges(model);
    find_launch_blocking(&w);
    for (Id i = 0; i < trace->calls.count; i++)
        wire_call(&w, model_visit(model, i));
    free(w.contexts);
    free(w.streams_busy_until_ns);
    free(w.last_streams);
    free(w.hosts);
    free(w.launched);
}

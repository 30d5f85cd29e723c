/* One walk over the graph with the recorded times, to find what each call and operation followed
 * and by how much. */
#include <math.h>

#include "analysis/model/polling.h"
#include "analysis/model/stages.h"
#include "analysis/window.h"

enum {
    SPIN_GAP_NS = 20 * US, /* between the queries of a polling loop */
    IDLE_SYNC_NS = 2 * US, /* a sync that finds nothing to wait for */
    /* Longer lags are waits, and stay out of the usual latencies. */
    LATENCY_LIMIT_NS = 30 * US,
    CALLBACK_LATENCY_LIMIT_NS = 400 * US,
    /* Fewer handovers than this are mostly those of the set-up. */
    LEAST_HANDOVERS = 12,
};

static const Latencies h100 = {
    .call_ns = 3500,
    .launch_ns = 1500,
    .wake_ns = 6000,
    .handover_ns = {[ENGINE_COMPUTE] = {1100, 5000, 60000},
                    [ENGINE_COPY] = {4000, 3000, 60000},
                    [ENGINE_HOST] = {20000, 20000, 60000}},
};

/* When a node finished, and what set that time. */
typedef struct {
    int64_t time_ns;
    Id op;
    Id call; /* the host call, if no operation did; else a legacy entry on the way from `op` */
    Cause cause;
    Engine engine; /* that hands over there */
} Mark;

typedef struct {
    int64_t time_ns; /* reached by the thread's calls, which may overlap if they are polls */
    int64_t began_ns;
    Id last_call;
    bool polling;
} Caller;

typedef struct {
    Model *model;
    const Trace *trace;
    Window window; /* of marks */
    Caller *callers;
    int64_t *copy_ends_ns; /* by stream: of its last copy */
    Sample calls, launches, wakes, handovers[ENGINE_COUNT][ENGINE_COUNT];
} Meter;

static Engine engine_of(const OpForm *form)
{
    if (form->kind == OP_CALLBACK || form->direction == DIRECTION_HOST)
        return ENGINE_HOST;
    return form->kind == OP_COPY ? ENGINE_COPY : ENGINE_COMPUTE;
}

static inline Mark node_mark(const Meter *m, Id id)
{
    return WINDOW_VALUE(&m->window, Mark, id);
}

/* Makes the call's pace one that is stored, and gives it. It does not survive the next. */
static Pace *stored_pace(Model *model, Id call)
{
    if (!model->calls[call].paced) {
        model->call_links[call] = TABLE_ADD(model->paces, model_pace(model, call));
        model->calls[call].paced = true;
    }
    return &model->paces.rows[model->call_links[call]];
}

/* The mark as seen along `edge`. Of the ties on the way the last that crosses streams counts. */
static inline Mark edge_mark(const Meter *m, const Edge *edge)
{
    Mark mark = node_mark(m, edge->from);
    if (edge->kind == EDGE_BARRIER)
        mark.cause = CAUSE_DEFAULT_STREAM;
    else if (edge->kind == EDGE_EVENT && mark.cause != CAUSE_DEFAULT_STREAM)
        mark.cause = CAUSE_EVENT;
    else if (mark.cause == CAUSE_UNKNOWN && edge->kind != EDGE_WAIT)
        mark.cause = edge->kind == EDGE_GRAPH ? CAUSE_GRAPH : CAUSE_STREAM_ORDER;
    return mark;
}

static Mark measure_gathering(Meter *m, Node node, Edges edges)
{
    Mark last = {0};
    EDGES_EACH (edge, edges) {
        Mark mark = edge_mark(m, edge);
        if (mark.time_ns >= last.time_ns)
            last = mark;
    }
    if (node.kind == NODE_ENTRY && last.op && last.cause == CAUSE_DEFAULT_STREAM &&
        issue_stream_kind(&m->model->order, model_stream(m->model, node.id)) == STREAM_LEGACY)
        last.call = node.id;
    last.engine = ENGINE_COMPUTE;
    return last;
}

/* Whether a copy came to an idle engine, which then looked for the end of a short kernel. */
static bool was_polled(Meter *m, Id op, int64_t issue_ns)
{
    const OpTiming *timing = &m->model->ops[op];
    const Op *row = &m->trace->ops.rows[op];
    if (!m->model->machine.demands[row->form].polls)
        return false;
    int64_t *last_end_ns = &m->copy_ends_ns[trace_op_form(m->trace, op)->stream];
    bool idle = *last_end_ns <= issue_ns;
    *last_end_ns = row->end_ns;
    return idle && timing->blocker && timing->after == ENGINE_COMPUTE &&
           timing->issue_lag_ns < POLLING_LIMIT_NS && timing->order_lag_ns < timing->issue_lag_ns &&
           timing->order_lag_ns < POLLING_PERIOD_NS + POLLING_NOTICE_NS + POLLING_JITTER_NS;
}

/* Leaves each lag as the whole time since that constraint, or infinite if there is none. */
static Mark measure_op(Meter *m, Id op, Edges edges)
{
    OpTiming *timing = &m->model->ops[op];
    Mark last = {.time_ns = -1}, issue = {.time_ns = -1};
    EDGES_EACH (edge, edges) {
        Mark mark = edge_mark(m, edge);
        if (edge->kind == EDGE_ISSUE) {
            issue = mark;
        } else if (mark.time_ns > last.time_ns) {
            last = mark;
        }
    }
    timing->after = last.engine & 3;
    timing->visited = true;
    timing->blocker = last.op;
    timing->cause = (uint8_t)last.cause;
    if (last.op && last.call)
        map_put(&m->model->barriers, op, last.call);
    int64_t begin_ns = model_op_begin(m->model, op);
    timing->order_lag_ns = last.time_ns < 0 ? INFINITY : (float)(begin_ns - last.time_ns);
    timing->issue_lag_ns = issue.time_ns < 0 ? INFINITY : (float)(begin_ns - issue.time_ns);

    Engine engine = engine_of(trace_op_form(m->trace, op));
    timing->engine = engine & 3;
    timing->polled = was_polled(m, op, issue.time_ns);
    float limit_ns = engine == ENGINE_HOST || timing->after == ENGINE_HOST
                         ? CALLBACK_LATENCY_LIMIT_NS
                         : LATENCY_LIMIT_NS;
    if (last.op && last.time_ns > issue.time_ns + MODEL_LATE_NS && timing->order_lag_ns < limit_ns)
        sample_add(&m->handovers[timing->after][engine], timing->order_lag_ns);
    else if (last.time_ns + MODEL_LATE_NS / 5 < issue.time_ns && engine != ENGINE_HOST &&
             !m->model->calls[issue.call].wait && timing->issue_lag_ns < LATENCY_LIMIT_NS)
        sample_add(&m->launches, timing->issue_lag_ns);
    return (Mark){.time_ns = m->trace->ops.rows[op].end_ns, .op = op, .engine = engine};
}

static void measure_call(Meter *m, Id call, Edges edges)
{
    const Call *row = &m->trace->calls.rows[call];
    const CallForm *form = trace_call_form(m->trace, call);
    CallTiming *timing = &m->model->calls[call];
    Caller *caller = &m->callers[form->thread];
    Mark last = {.time_ns = caller->time_ns, .call = caller->last_call};
    EDGES_EACH (edge, edges) {
        Mark mark = node_mark(m, edge->from);
        if (edge->kind == EDGE_HOST && mark.time_ns > last.time_ns)
            last = mark;
    }
    bool polls = model_is_query(form) && caller->polling &&
                 row->start_ns - m->trace->calls.rows[caller->last_call].end_ns < SPIN_GAP_NS;
    m->model->call_links[call] = last.call;
    caller->polling = form->result == RESULT_NOT_READY;
    caller->last_call = call;
    /* One more failed query of a polling loop takes no time of its own. */
    if (caller->polling && polls) {
        *stored_pace(m->model, call) = (Pace){.after = last.call};
        return;
    }
    caller->began_ns = polls ? last.time_ns : MAX(row->start_ns, caller->time_ns);
    caller->time_ns = MAX(row->end_ns, caller->began_ns);
    Pace pace = {.gap_ns = (float)(caller->began_ns - last.time_ns),
                 .own_ns = (float)(caller->time_ns - caller->began_ns),
                 .after = last.call};
    if (caller->began_ns != row->start_ns || last.time_ns != m->trace->calls.rows[last.call].end_ns)
        *stored_pace(m->model, call) = pace;
    if (m->model->order.first_op[call] && !m->model->calls[call].wait && !timing->queue_full &&
        !machine_is_pageable(model_work(m->model, call)) &&
        (pace.own_ns < LATENCY_LIMIT_NS || m->model->order.calling_threads < 2))
        sample_add(&m->calls, pace.own_ns);
}

/* For a wait that the graph does not explain: what ended last while it lasted. */
static void infer_blocker(Meter *m, Id call, int64_t began_ns, float own_ns, Cause cause)
{
    const Call *row = &m->trace->calls.rows[call];
    Id process = m->trace->threads.rows[trace_call_form(m->trace, call)->thread].process;
    Id op = model_last_to_end(m->model, process, began_ns, row->end_ns);
    CallTiming *timing = &m->model->calls[call];
    if (!op || !m->model->ops[op].visited || m->trace->ops.rows[op].call == call)
        return;
    Pace *pace = stored_pace(m->model, call);
    pace->blocker = op;
    timing->blocked = timing->inferred = true;
    model_add_holder(m->model, op);
    timing->cause = cause & 15;
    pace->wake_ns = (float)(row->end_ns - m->trace->ops.rows[op].end_ns);
    pace->own_ns = own_ns;
}

static void measure_return(Meter *m, Id call, Edges edges)
{
    const CallForm *form = trace_call_form(m->trace, call);
    CallTiming *timing = &m->model->calls[call];
    const Caller *caller = &m->callers[form->thread];
    Mark awaited = {0};
    EDGES_EACH (edge, edges)
        if (edge->kind == EDGE_WAIT)
            awaited = node_mark(m, edge->from);
    Pace *pace = stored_pace(m->model, call);
    pace->blocker = awaited.op;
    timing->blocked = awaited.op && awaited.time_ns > caller->began_ns;
    pace->wake_ns = MIN((float)(caller->time_ns - awaited.time_ns), pace->own_ns);
    if (timing->cause != CAUSE_SYNC) {
        pace->own_ns = MAX(pace->wake_ns, 0);
    } else if (timing->blocked) {
        pace->own_ns = MIN(pace->own_ns, IDLE_SYNC_NS);
        sample_add(&m->wakes, pace->wake_ns);
    } else {
        pace->wake_ns = (float)(caller->time_ns - awaited.time_ns); /* see settle_latencies() */
    }
    bool named = trace_info(m->trace)->has & TRACE_HAS_EVENTS &&
                 (m->model->calls[call].wait == HOST_WAITS_EVENT ? form->event : form->stream);
    if (timing->cause == CAUSE_SYNC && !named && !timing->blocked && pace->own_ns > MODEL_LATE_NS)
        infer_blocker(m, call, caller->began_ns, IDLE_SYNC_NS, CAUSE_SYNC);
}

static void settle_latencies(Meter *m)
{
    Latencies *usual = &m->model->usual;
    usual->call_ns =
        sample_median(&m->calls, h100.call_ns + (float)trace_info(m->trace)->call_cost_ns);
    usual->launch_ns = sample_median(&m->launches, h100.launch_ns);
    usual->wake_ns = sample_median(&m->wakes, h100.wake_ns);
    usual->wake_ns = MIN(usual->wake_ns, LATENCY_LIMIT_NS);
    for (int from = 0; from < ENGINE_COUNT; from++)
        for (int to = 0; to < ENGINE_COUNT; to++)
            usual->handover_ns[from][to] =
                m->handovers[from][to].count < LEAST_HANDOVERS && from != ENGINE_HOST &&
                        to != ENGINE_HOST
                    ? h100.handover_ns[from][to]
                    : sample_median(&m->handovers[from][to], h100.handover_ns[from][to]);
    TABLE_EACH (call, m->trace->calls) {
        const CallTiming *timing = &m->model->calls[call];
        if (timing->cause != CAUSE_SYNC || timing->blocked)
            continue;
        Pace *pace = stored_pace(m->model, call);
        pace->wake_ns = MIN(pace->wake_ns, usual->wake_ns);
    }
}

/* Calls that took long behind a deep queue were waiting for room in it. */
static void find_full_queues(Meter *m)
{
    Model *model = m->model;
    TABLE_EACH (call, m->trace->calls) {
        const CallTiming *timing = &model->calls[call];
        if (timing->queue_full && !timing->wait && !timing->stalled &&
            model_pace(model, call).own_ns > 2 * model->usual.call_ns)
            infer_blocker(m, call, m->trace->calls.rows[call].start_ns, model->usual.call_ns,
                          CAUSE_LAUNCH_QUEUE);
    }
}

/* Splits the time since each constraint into the usual latency and, if much is left, a delay. */
static void settle_op(Model *model, Id op)
{
    OpTiming *timing = &model->ops[op];
    Id call = model->trace->ops.rows[op].call;
    Engine engine = timing->engine;
    float handover_ns = model->usual.handover_ns[timing->after][engine];
    float launch_ns = engine == ENGINE_HOST ? model->usual.handover_ns[ENGINE_COMPUTE][engine]
                                            : model->usual.launch_ns;
    if (model->calls[call].wait && model->calls[call].wait != HOST_WAITS_CONTEXT)
        launch_ns += model->usual.call_ns; /* its lag counts from the call's start */
    float order_excess_ns = timing->order_lag_ns - handover_ns;
    float issue_excess_ns = timing->issue_lag_ns - launch_ns;
    float excess_ns = MIN(order_excess_ns, issue_excess_ns);
    if (isinf(excess_ns))
        return;
    timing->queued = timing->blocker && timing->order_lag_ns < timing->issue_lag_ns;
    if (timing->polled) {
        timing->issue_lag_ns -=
            roundf(MAX(issue_excess_ns, 0) / POLLING_PERIOD_NS) * POLLING_PERIOD_NS;
        return;
    }
    timing->delay_ns = excess_ns > MODEL_LATE_NS + handover_ns ? excess_ns : 0;
    if (timing->delay_ns > 0 || order_excess_ns > excess_ns)
        timing->order_lag_ns = MIN(timing->order_lag_ns, handover_ns);
    if (timing->delay_ns > 0 || issue_excess_ns > excess_ns)
        timing->issue_lag_ns = MIN(timing->issue_lag_ns, launch_ns);
}

static Mark measure_node(Meter *m, Node node, Edges edges)
{
    if (node.kind == NODE_OP)
        return measure_op(m, node.id, edges);
    if (node.kind == NODE_CALL)
        measure_call(m, node.id, edges);
    else if (node.kind == NODE_RETURN)
        measure_return(m, node.id, edges);
    else
        return measure_gathering(m, node, edges);
    const Call *call = &m->trace->calls.rows[node.id];
    bool waits = node.kind == NODE_CALL && m->model->calls[node.id].wait;
    return (Mark){.time_ns = waits ? call->start_ns : call->end_ns, .call = node.id};
}

static Wiring wire_as_seen(const void *model, Id call)
{
    return model_wiring(model, call);
}

void timing_measure(Model *model)
{
    const Trace *trace = model->trace;
    Meter m = {.model = model,
               .trace = trace,
               .callers = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Caller)),
               .copy_ends_ns = memory_zeroed((size_t)trace->streams.count + 1, sizeof(int64_t))};
    window_init(&m.window, &model->order, (Wirer){wire_as_seen, model}, sizeof(Mark), false);
    for (const WindowPart *part; (part = window_extend(&m.window));) {
        for (Id index = 1; index <= part->graph.count; index++) {
            model_prefetch(model, &part->graph, index);
            WINDOW_VALUE(&m.window, Mark, part->base + index) =
                measure_node(&m, part->graph.nodes[index], graph_edges(&part->graph, index));
        }
        model->node_count += part->graph.count;
        window_forget(&m.window, m.window.parts.count);
    }
    window_free(&m.window);
    free(m.callers);
    free(m.copy_ends_ns);
    settle_latencies(&m);
    stalls_find(model);
    find_full_queues(&m);
    TABLE_EACH (op, trace->ops)
        settle_op(model, op);
}

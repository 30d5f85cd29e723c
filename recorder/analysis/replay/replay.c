/* Visits the graph's nodes in order. A node whose predecessors have all finished gets its time at
 * once; another is parked on one that has not. Only operations that compete for a pool need the
 * order of time, which pools.c keeps.
 *
 * All later nodes follow their threads, so none can run while every thread is stuck. The visits to
 * a large graph pause there, which keeps its window small. */
#include "analysis/replay/replay.h"

#include <math.h>

#include "analysis/model/polling.h"
#include "analysis/replay/pools.h"
#include "base/hash.h"

enum {
    /* A node with more edges than this remembers how many it has checked. */
    FEW_EDGES = 8,
    LINK_BITS = 30,
    LINK_MASK = (1 << LINK_BITS) - 1,
    /* What tracing adds on an H100: to work on the GPU, and to a copy's call after its wait. */
    KERNEL_COST_NS = 300,
    TRANSFER_COST_NS = 1300,
    RETURN_COST_NS = 700,
    /* The part of its cost to a call that comes when the work is already on its way. */
    LATE_CALL_COST_NS = 200,
};

/* A node's value in the window. From 0 up, it is when the node finished. Below 0 it has not, and
 * the bits hold two links: the next node parked where it is, and the first node parked on it. */
#define UNFINISHED INT64_MIN

typedef struct {
    Id stuck_at; /* its last node so far, if that has not finished */
    bool ended;  /* its last call has been visited */
} Caller;

/* An operation that something waits for outside the graph. */
typedef struct {
    int64_t end_ns; /* kept here, since the window may forget it */
    Id node;        /* 0 until the graph has it */
    bool finished;
} Holder;

typedef struct {
    const Trace *trace;
    const Model *model;
    const Plan *plan;
    Window *window;
    ReplayOptions options;
    unsigned program_fixes;
    bool moves;
    float call_cost_ns, call_ns;

    Id runnable; /* a list of nodes whose obstacle has finished */
    size_t part; /* of the window, that is being visited */
    Id visited;  /* of its nodes */
    Id visited_calls, first_thread_end;
    size_t done_parts; /* all their nodes have finished */
    Caller *callers;   /* by thread */
    Id free_callers;   /* that are neither stuck nor ended */
    Map checked;
    Holder *holders; /* as the model numbers them */
    Pools pools;
    int64_t *polled_starts_ns; /* by stream: of its last polled copy */
    ReplayResult result;
} Replay;

static inline int64_t *time_of(const Replay *r, Id node)
{
    return &WINDOW_VALUE(r->window, int64_t, node);
}

typedef enum { LINK_NEXT_PARKED = 0, LINK_FIRST_PARKED = LINK_BITS } Link;

static inline Id get_link(int64_t links, Link link)
{
    return (Id)((uint64_t)links >> link & LINK_MASK);
}

static inline void set_link(int64_t *links, Link link, Id node)
{
    *links = (*links & ~((int64_t)LINK_MASK << link)) | (int64_t)node << link;
}

/* Parks `node` on `obstacle` unless that has finished. */
static inline bool must_wait(Replay *r, Id node, Id obstacle)
{
    int64_t *links = time_of(r, obstacle);
    if (*links >= 0)
        return false;
    set_link(time_of(r, node), LINK_NEXT_PARKED, get_link(*links, LINK_FIRST_PARKED));
    set_link(links, LINK_FIRST_PARKED, node);
    return true;
}

static inline void finish(Replay *r, Id node, int64_t time_ns)
{
    int64_t links = *time_of(r, node);
    *time_of(r, node) = time_ns;
    for (Id parked = get_link(links, LINK_FIRST_PARKED), next; parked; parked = next) {
        int64_t *its_links = time_of(r, parked);
        next = get_link(*its_links, LINK_NEXT_PARKED);
        set_link(its_links, LINK_NEXT_PARKED, r->runnable);
        r->runnable = parked;
    }
}

static inline unsigned fixes_of(const Replay *r, Id call)
{
    if (!r->options.fixed)
        return 0;
    unsigned fixes = r->plan->treatments[call].fixes;
    bool spot_is_fixed = fixes & FIXES_OF_SPOT && r->options.fixed[r->plan->call_suspects[call]];
    return fixes & (r->program_fixes | (spot_is_fixed ? FIXES_OF_SPOT : 0));
}

static inline bool is_unblocked(unsigned fixes)
{
    return fixes & (FIX_UNBLOCK | FIX_ASYNC_LAUNCH | FIX_DROP);
}

static inline bool host_waits(const Replay *r, Id call, unsigned fixes)
{
    return r->model->calls[call].wait && !is_unblocked(fixes);
}

/* Whether a call that stalled behind another thread's no longer does. */
static inline bool is_let_through(const Replay *r, Id call)
{
    Id holder = model_lock_holder(r->model, call);
    return holder && fixes_of(r, holder) & plan_unlocking_fixes(r->plan, holder);
}

static inline Holder *holder_of(const Replay *r, Id op)
{
    return r->model->ops[op].holds ? &r->holders[map_get(&r->model->holders, op)] : NULL;
}

/* An operation that `node` waits for outside the graph; NULL if it comes later. */
static const Holder *earlier_holder(const Replay *r, Id node, Id op)
{
    const Holder *holder = holder_of(r, op);
    return holder && holder->node && holder->node < node ? holder : NULL;
}

static bool must_wait_outside(Replay *r, Id node, const Holder *holder)
{
    return holder && !holder->finished && must_wait(r, node, holder->node);
}

typedef struct {
    float gap_ns, own_ns;
} HostTime;

static inline HostTime host_time(const Replay *r, Id call, Pace pace, unsigned fixes)
{
    HostTime time = {pace.gap_ns, pace.own_ns};
    float spared_ns = 0; /* from the call as far as is plausible, and then from the gap */
    if (r->call_cost_ns > 0 && r->model->order.first_op[call])
        spared_ns = r->call_cost_ns;
    if (r->model->tracing.count && !r->options.traced)
        spared_ns += (float)map_get(&r->model->tracing, call);
    if (spared_ns > 0) {
        float inside_ns = MIN(spared_ns, MAX(time.own_ns - r->call_ns / 2, 0));
        time.own_ns -= inside_ns;
        if (!r->model->calls[call].blocked)
            time.gap_ns -= MIN(spared_ns - inside_ns, MAX(time.gap_ns, 0));
    }
    if (is_unblocked(fixes))
        time.own_ns = fixes & FIX_DROP ? 0 : r->call_ns;
    else if (is_let_through(r, call))
        time.own_ns = MIN(time.own_ns, r->call_ns);
    if (fixes & FIX_RESIDENT)
        time.gap_ns -= (float)map_get(&r->plan->call_faults, call);
    return fixes & FIX_BATCH ? (HostTime){0} : time;
}

static void note_return(Replay *r, Id call, int64_t end_ns)
{
    if (r->options.timeline)
        r->options.timeline->calls[call].end_ns = end_ns;
    if (call == r->model->closing_call)
        r->result.finish_ns = end_ns - (r->trace->calls.rows[call].end_ns - r->model->end_ns);
}

/* A thread that began during another's call keeps its distance from that call's start. */
static float shortening_ns(const Replay *r, Id call)
{
    unsigned fixes = fixes_of(r, call);
    Pace pace = model_pace(r->model, call);
    return r->model->calls[call].wait ? 0 : pace.own_ns - host_time(r, call, pace, fixes).own_ns;
}

/* A call's node finishes when the call returns or, if it waits, when it begins. */
static inline void run_call(Replay *r, Id node, Id call, Edges edges)
{
    const CallTiming *timing = &r->model->calls[call];
    int64_t own_ns = 0, others_ns = 0;
    EDGES_EACH (edge, edges) {
        if (must_wait(r, node, edge->from))
            return;
        *(edge->kind == EDGE_THREAD ? &own_ns : &others_ns) = *time_of(r, edge->from);
    }
    unsigned fixes = fixes_of(r, call);
    Pace pace = model_pace(r->model, call);
    const Holder *holder =
        timing->inferred && !is_unblocked(fixes) ? earlier_holder(r, node, pace.blocker) : NULL;
    if (must_wait_outside(r, node, holder))
        return;
    HostTime time = host_time(r, call, pace, fixes);
    if (time.gap_ns < 0 && others_ns > own_ns)
        time.gap_ns += shortening_ns(r, pace.after);
    int64_t start_ns = pace.after ? machine_later(MAX(own_ns, others_ns), time.gap_ns)
                                  : r->trace->calls.rows[call].start_ns;
    start_ns = MAX(start_ns, own_ns);
    if (r->options.timeline)
        r->options.timeline->calls[call].start_ns = start_ns;
    if (holder)
        start_ns = MAX(start_ns, machine_later(holder->end_ns, pace.wake_ns - time.own_ns));
    if (!host_waits(r, call, fixes)) {
        start_ns = machine_later(start_ns, time.own_ns);
        note_return(r, call, start_ns);
    }
    finish(r, node, start_ns);
}

static void run_return(Replay *r, Id node, Id call, Edges edges)
{
    unsigned fixes = fixes_of(r, call);
    bool waits = host_waits(r, call, fixes);
    Pace pace = model_pace(r->model, call);
    int64_t end_ns = 0;
    EDGES_EACH (edge, edges) {
        if (edge->kind == EDGE_WAIT && !waits)
            continue;
        if (must_wait(r, node, edge->from))
            return;
        const CallTiming *timing = &r->model->calls[call];
        float lag_ns = pace.wake_ns;
        if (edge->kind != EDGE_WAIT)
            lag_ns = waits ? host_time(r, call, pace, fixes).own_ns : 0;
        else if (fixes & FIX_PIN || timing->inferred || is_let_through(r, call))
            lag_ns = r->model->usual.wake_ns;
        else if (r->call_cost_ns > 0 && r->model->order.first_op[call])
            lag_ns = MIN(lag_ns, MAX(lag_ns - RETURN_COST_NS, 0));
        end_ns = MAX(end_ns, machine_later(*time_of(r, edge->from), lag_ns));
    }
    note_return(r, call, end_ns);
    finish(r, node, end_ns);
}

static inline bool predecessors_finished(Replay *r, Id node, Edges edges)
{
    size_t count = (size_t)(edges.end - edges.first);
    size_t i = count > FEW_EDGES ? map_get(&r->checked, node) : 0;
    while (i < count && !must_wait(r, node, edges.first[i].from))
        i++;
    if (count > FEW_EDGES)
        map_put(&r->checked, node, i < count ? i : 0);
    return i == count;
}

static int64_t latest_predecessor(const Replay *r, Edges edges)
{
    int64_t time_ns = 0;
    EDGES_EACH (edge, edges)
        time_ns = MAX(time_ns, *time_of(r, edge->from));
    return time_ns;
}

static void run_gathering(Replay *r, Id node, Edges edges)
{
    if (predecessors_finished(r, node, edges))
        finish(r, node, latest_predecessor(r, edges));
}

static inline void release_op(Replay *r, Id node, Id op, int64_t end_ns)
{
    Holder *holder = holder_of(r, op);
    if (holder)
        *holder = (Holder){end_ns, node, true};
    finish(r, node, end_ns);
}

static inline void finish_op(Replay *r, Id node, int64_t start_ns, int64_t end_ns)
{
    Id op = window_node(r->window, node)->id;
    if (r->options.timeline)
        r->options.timeline->ops[op] = (Interval){start_ns, end_ns};
    r->result.start_ns = MIN(r->result.start_ns, start_ns);
    r->result.end_ns = MAX(r->result.end_ns, end_ns);
    release_op(r, node, op, end_ns);
}

/* A look that came early or late in the recording may do so again. */
static int64_t polled_start(Replay *r, Id op, int64_t arrival_ns, int64_t kernel_end_ns)
{
    const float rounding_ns = 20, lag_ns = r->model->ops[op].order_lag_ns;
    float notice_ns =
        MAX(MIN(POLLING_NOTICE_NS, lag_ns - rounding_ns), lag_ns - POLLING_PERIOD_NS + rounding_ns);
    int64_t *start_ns = &r->polled_starts_ns[trace_op_form(r->trace, op)->stream];
    return *start_ns = polling_next_look(MAX(arrival_ns, *start_ns),
                                         machine_later(kernel_end_ns, notice_ns));
}

static inline float issue_lag(const Replay *r, Id op, unsigned fixes)
{
    float lag_ns = r->model->ops[op].issue_lag_ns;
    if (is_unblocked(fixes))
        return r->model->usual.launch_ns;
    if (r->call_cost_ns <= 0)
        return lag_ns;
    /* That of a call that waits counts from the call's start, and so holds the cost of tracing. */
    if (r->model->calls[r->trace->ops.rows[op].call].wait)
        return MAX(lag_ns - r->call_cost_ns, lag_ns / 2);
    return lag_ns + LATE_CALL_COST_NS;
}

static inline int64_t ready_time(Replay *r, Edges edges, Id op, unsigned fixes)
{
    const OpTiming *timing = &r->model->ops[op];
    const Latencies *usual = &r->model->usual;
    int64_t last_ns = -1, ready_ns = 0;
    Id last = 0;
    EDGES_EACH (edge, edges) {
        int64_t time_ns = *time_of(r, edge->from);
        if (edge->kind == EDGE_ISSUE) {
            ready_ns = machine_later(time_ns, fixes & FIX_BATCH ? 0 : issue_lag(r, op, fixes));
        } else if (time_ns > last_ns) {
            last_ns = time_ns;
            last = edge->from;
        }
    }
    if (!last)
        return ready_ns;
    Node before = *window_node(r->window, last);
    Engine after = model_node_engine(r->model, before);
    if (after == ENGINE_COPY && fixes_of(r, r->trace->ops.rows[before.id].call) & FIX_DROP)
        after = ENGINE_COMPUTE;
    if (timing->polled && after == ENGINE_COMPUTE)
        return polled_start(r, op, ready_ns, last_ns);
    float lag_ns = timing->order_lag_ns;
    if (after != timing->after || isinf(lag_ns) || fixes & (FIX_MOVE | FIX_PIN))
        lag_ns = usual->handover_ns[after][timing->engine];
    if (fixes & FIX_BATCH && after == ENGINE_COMPUTE && timing->engine == ENGINE_COMPUTE)
        lag_ns = 0;
    return MAX(ready_ns, machine_later(last_ns, lag_ns));
}

static inline double work_time(const Replay *r, Id op, unsigned fixes)
{
    double work_ns = r->model->ops[op].work_ns;
    if (fixes & FIX_RESIDENT)
        work_ns -= (double)map_get(&r->plan->op_faults, op);
    const OpForm *form = trace_op_form(r->trace, op);
    if (r->call_cost_ns > 0 && form->kind != OP_CALLBACK)
        work_ns -= form->kind == OP_KERNEL ? KERNEL_COST_NS : TRANSFER_COST_NS;
    if (fixes & FIX_PIN && machine_is_pageable(form))
        work_ns =
            MIN(work_ns, PLAN_COPY_LATENCY_NS +
                             (double)form->bytes / plan_pinned_speed(r->plan, form).bytes_per_ns);
    return MAX(work_ns, 0);
}

/* Other delays are waits for a pool, which come about again by themselves. */
static bool keeps_delay(const Replay *r, Id op, unsigned fixes, bool staged)
{
    Id call = r->trace->ops.rows[op].call;
    if (model_stall_delays_op(r->model, call))
        return !is_unblocked(fixes) && !is_let_through(r, call);
    return r->model->ops[op].delay_cause == CAUSE_UNKNOWN || staged || r->model->ops[op].exempt;
}

static inline void run_op(Replay *r, Id node, Id op, Edges edges)
{
    if (!predecessors_finished(r, node, edges))
        return;
    const Op *row = &r->trace->ops.rows[op];
    const OpTiming *timing = &r->model->ops[op];
    /* What follows it in its stream mostly follows it in the trace. */
    __builtin_prefetch(row + MIN(2, r->trace->ops.count - op));
    __builtin_prefetch(timing + MIN(2, r->trace->ops.count - op));
    if (edges.first == edges.end) {
        release_op(r, node, op, row->end_ns); /* no call leads to it, and nothing follows it */
        return;
    }
    unsigned fixes = fixes_of(r, row->call);
    if (fixes & FIX_DROP) {
        finish_op(r, node, latest_predecessor(r, edges), latest_predecessor(r, edges));
        return;
    }
    int64_t ready_ns = ready_time(r, edges, op, fixes);
    const Demand *demand = &r->model->machine.demands[row->form];
    bool staged = demand->staged && !(fixes & (FIX_PIN | FIX_UNBLOCK));
    bool untied =
        fixes & FIX_OWN_QUEUE || (timing->delay_cause == CAUSE_IMPLICIT_SYNC &&
                                  fixes_of(r, model_loading_call(r->model, op)) & FIX_UNBLOCK);
    if (timing->tied && !untied) {
        const Holder *holder = earlier_holder(r, node, timing->holder);
        if (must_wait_outside(r, node, holder))
            return;
        int64_t lag_ns = model_op_begin(r->model, op) - r->trace->ops.rows[timing->holder].end_ns;
        ready_ns = holder ? MAX(ready_ns, machine_later(holder->end_ns, (double)lag_ns))
                          : machine_later(ready_ns, timing->delay_ns);
    } else if (timing->delay_ns > 0 && keeps_delay(r, op, fixes, staged)) {
        ready_ns = machine_later(ready_ns, timing->delay_ns);
    }
    double work_ns = work_time(r, op, fixes);
    if (!demand->pool || staged || timing->exempt || fixes & FIX_OFFLOAD ||
        (r->model->machine.pools.rows[demand->pool].roomy && !r->moves))
        finish_op(r, node, ready_ns, machine_later(ready_ns, work_ns));
    else
        pools_submit(&r->pools, node, demand, work_ns, ready_ns);
}

static inline void run_node(Replay *r, Id id, Node node, Edges edges)
{
    if (node.kind == NODE_CALL)
        run_call(r, id, node.id, edges);
    else if (node.kind == NODE_OP)
        run_op(r, id, node.id, edges);
    else if (node.kind == NODE_RETURN)
        run_return(r, id, node.id, edges);
    else
        run_gathering(r, id, edges);
}

static inline bool is_on_host(Node node)
{
    return node.kind == NODE_CALL || node.kind == NODE_RETURN;
}

static inline void set_caller(Replay *r, Caller *caller, Caller now)
{
    r->free_callers -= !caller->stuck_at && !caller->ended;
    r->free_callers += !now.stuck_at && !now.ended;
    *caller = now;
}

static inline void visit(Replay *r, Id id, Node node, Edges edges)
{
    Holder *holder = node.kind == NODE_OP ? holder_of(r, node.id) : NULL;
    if (holder)
        holder->node = id;
    *time_of(r, id) = UNFINISHED;
    run_node(r, id, node, edges);
    if (!is_on_host(node))
        return;
    r->visited_calls += node.kind == NODE_CALL;
    if (*time_of(r, id) >= 0 && r->visited_calls < r->first_thread_end)
        return; /* its thread was free, and stays so */
    Id thread = trace_call_form(r->trace, node.id)->thread;
    set_caller(r, &r->callers[thread],
               (Caller){.stuck_at = *time_of(r, id) < 0 ? id : 0,
                        .ended = r->visited_calls >= r->model->order.thread_ends[thread]});
}

static inline void revisit(Replay *r, Id id)
{
    Node node = *window_node(r->window, id);
    run_node(r, id, node, window_edges(r->window, id));
    if (!is_on_host(node) || *time_of(r, id) < 0)
        return;
    Caller *caller = &r->callers[trace_call_form(r->trace, node.id)->thread];
    if (caller->stuck_at == id)
        set_caller(r, caller, (Caller){.ended = caller->ended});
}

static bool is_done(const WindowPart *part)
{
    const int64_t *times = part->values;
    for (Id node = part->graph.count; node; node--)
        if (times[node] < 0)
            return false;
    return true;
}

/* Goes on until every thread is stuck, or to the graph's end. */
static void visit_new_nodes(Replay *r)
{
    Window *window = r->window;
    for (; r->part < window->parts.count || window_extend(window); r->part++, r->visited = 0) {
        const WindowPart part = window->parts.items[r->part];
        for (Id index = r->visited + 1; index <= part.graph.count; index++) {
            Node node = part.graph.nodes[index];
            if (node.kind == NODE_CALL && !r->free_callers && !window->whole) {
                r->visited = index - 1;
                return;
            }
            model_prefetch(r->model, &part.graph, index);
            visit(r, part.base + index, node, graph_edges(&part.graph, index));
        }
        while (r->done_parts <= r->part && is_done(&window->parts.items[r->done_parts]))
            r->done_parts++;
        window_forget(window, r->done_parts);
    }
}

INLINE_CALLEES static void run_all(Replay *r)
{
    visit_new_nodes(r);
    Job job;
    for (int64_t end_ns; pools_next(&r->pools, &job, &end_ns);) {
        finish_op(r, job.node, job.start_ns, end_ns);
        while (r->runnable) {
            Id node = r->runnable;
            r->runnable = get_link(*time_of(r, node), LINK_NEXT_PARKED);
            revisit(r, node);
        }
        if (r->free_callers)
            visit_new_nodes(r);
    }
}

/* Moves and narrowed syncs change the edges; other fixes only ignore some. */
static Wiring wire_as_fixed(const void *replay, Id call)
{
    const Replay *r = replay;
    unsigned fixes = r->moves ? fixes_of(r, call) : 0;
    Wiring wiring = model_wiring(r->model, call);
    if (fixes & (FIX_MOVE | FIX_NARROW))
        wiring.stream = r->plan->call_streams[call];
    if (fixes & FIX_NARROW)
        wiring.wait = HOST_WAITS_STREAM;
    return wiring;
}

static void open_window(Replayer *replayer, Replay *r)
{
    const Plan *plan = r->plan;
    uint64_t rewired = 0;
    TABLE_EACH (id, plan->suspects)
        if (r->options.fixed && r->options.fixed[id] &&
            plan->suspects.rows[id].fixes & (FIX_MOVE | FIX_NARROW))
            rewired += hash_bytes(&id, sizeof id);
    r->moves = rewired != 0;
    if (replayer->window.whole && rewired == replayer->rewired)
        return;
    window_free(&replayer->window);
    window_init(&replayer->window, &r->model->order, (Wirer){wire_as_fixed, r}, sizeof(int64_t),
                r->model->node_count <= REPLAY_LARGE_GRAPH);
    replayer->rewired = rewired;
}

ReplayResult replay_run(Replayer *replayer, ReplayOptions options)
{
    const Plan *plan = replayer->plan;
    const Model *model = plan->model;
    Replay r = {.trace = model->trace,
                .model = model,
                .plan = plan,
                .window = &replayer->window,
                .holders = memory_zeroed(model->holders.count + 1, sizeof(Holder)),
                .options = options,
                .call_cost_ns = options.traced ? 0 : (float)trace_info(model->trace)->call_cost_ns,
                .result = {.start_ns = INT64_MAX}};
    r.call_ns = MAX(model->usual.call_ns - r.call_cost_ns, model->usual.call_ns / 2);
    for (Rule rule = 0; options.fixed && rule < RULE_RACE; rule++)
        if (options.fixed[plan->whole_program[rule]])
            r.program_fixes |= plan->suspects.rows[plan->whole_program[rule]].fixes;
    open_window(replayer, &r);
    r.polled_starts_ns = memory_zeroed((size_t)r.trace->streams.count + 1, sizeof(int64_t));
    r.callers = memory_zeroed((size_t)r.trace->threads.count + 1, sizeof *r.callers);
    r.free_callers = model->order.calling_threads;
    r.first_thread_end = r.trace->calls.count;
    for (Id thread = 0; thread <= r.trace->threads.count; thread++)
        if (model->order.thread_ends[thread])
            r.first_thread_end = MIN(r.first_thread_end, model->order.thread_ends[thread]);
    pools_init(&r.pools, &model->machine);
    run_all(&r);
    pools_free(&r.pools);
    free(r.polled_starts_ns);
    map_free(&r.checked);
    free(r.holders);
    free(r.callers);
    r.result.start_ns = MIN(r.result.start_ns, r.result.end_ns);
    r.result.finish_ns = MAX(r.result.finish_ns, r.result.end_ns);
    return r.result;
}

void replayer_free(Replayer *replayer)
{
    window_free(&replayer->window);
}

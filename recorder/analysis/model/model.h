/* The run, taken apart: why each call and operation began and ended when it did. The waits and the
 * critical path read this, and the replay puts it together again.
 *
 * Lengths of time are floats, to keep ten million operations in memory. They are exact up to
 * 16 ms, and to one part in ten million beyond. */
#ifndef ANALYSIS_MODEL_MODEL_H
#define ANALYSIS_MODEL_MODEL_H

#include "analysis/graph.h"
#include "analysis/model/machine.h"

enum {
    US = 1000,
    /* A start or return within this of the usual latency is on time. */
    MODEL_LATE_NS = 10 * US,
    /* The driver stages a pageable upload of up to this size without waiting for its stream. */
    MODEL_STAGING_BYTES = 2 << 20,
};

/* Passing a stream from one of these to another takes longer than going on in the same. */
typedef enum { ENGINE_COMPUTE, ENGINE_COPY, ENGINE_HOST, ENGINE_COUNT } Engine;

/* It starts `delay_ns` after the later of its call plus `issue_lag_ns`, and its last predecessor
 * plus `order_lag_ns`. */
typedef struct {
    float work_ns; /* its length with the machine to itself */
    float issue_lag_ns;
    float order_lag_ns;
    float delay_ns;
    Id blocker;          /* its last predecessor among operations */
    Id holder;           /* the operation whose end ended the delay */
    uint8_t cause;       /* Cause: what ties it to `blocker` */
    uint8_t delay_cause; /* Cause */
    uint8_t engine : 2;  /* Engine */
    uint8_t after : 2;   /* Engine of the predecessor that `order_lag_ns` is for */
    bool queued : 1;     /* its predecessors set its start, not its call */
    bool exempt : 1;     /* it ran although its pool was full, so it needs none */
    bool tied : 1;       /* it waited for `holder` itself, not for room in a pool */
    bool polled : 1;     /* see polling.h; `issue_lag_ns` is to the first look */
    bool holds : 1;      /* something waits for it outside the graph */
    bool visited : 1;
} OpTiming;

/* The wait is the guaranteed one, or what else the host was seen to wait for. */
typedef struct {
    uint8_t wait : 3;  /* HostWait */
    uint8_t cause : 4; /* Cause, of any wait in this call */
    bool handoff : 1;  /* it follows the other threads' calls */
    bool blocked : 1;  /* it did have to wait */
    bool inferred : 1; /* its blocker is known from the times alone, and the graph lacks the edge */
    bool loads : 1;    /* the driver loaded a module in it */
    bool queue_full : 1;
    bool stalled : 1; /* see `stalls` */
    bool paced : 1;   /* see model_pace() */
} CallTiming;

_Static_assert(CAUSE_COUNT <= 16, "a cause fits in four bits");

/* A call begins `gap_ns` after the call `after`. It returns `own_ns` later, or `wake_ns` after what
 * it waits for if that is later still. */
typedef struct {
    float gap_ns;
    float own_ns;
    float wake_ns;
    Id after;
    Id blocker; /* the last to end of the operations that it waits for */
} Pace;

/* Medians of this trace, or else of an H100. */
typedef struct {
    float call_ns;   /* a call that queues work */
    float launch_ns; /* from such a call's return to the start on an idle GPU */
    float wake_ns;   /* from an operation's end to the return of a sync */
    float handover_ns[ENGINE_COUNT][ENGINE_COUNT];
} Latencies;

typedef struct {
    const Trace *trace;
    IssueOrder order;
    Machine machine;
    OpTiming *ops;
    CallTiming *calls;
    Id *call_links; /* by call: its row of `paces` if it is `paced`, or else its pace's `after` */
    TABLE(Pace) paces;
    Id *assumed_streams; /* by call: the stream that a wait which names none is taken to be for */
    Id node_count;       /* of its graph */
    Latencies usual;
    Map barriers; /* from an operation to the legacy call, with no operation, that it waited at */
    /* From an operation that started as its context drained, after a launch that loaded code and
     * returned, to the pair of that call and the last operation to drain. */
    Map load_fences;
    Map stalls;  /* from a call to the other thread's call that held the driver's lock meanwhile */
    Map tracing; /* from a call to the time that the tracer took in it or just before it */
    bool *blocking_is_set; /* by process: it ran with CUDA_LAUNCH_BLOCKING on */
    bool launch_blocking;  /* in some process */
    Map holders;           /* numbers from 1 the operations that are waited for outside the graph */
    Id *by_end;            /* the operations, if building the model has needed that */
    int64_t start_ns, end_ns;
    Id closing_call; /* in which the host was waiting when the last operation ended */
} Model;

/* `order` must outlive the model, and its trace must fit a graph. */
void model_build(Model *model, IssueOrder order);

void model_free(Model *model);

/* As issue_visit(), for a loop that reads the timings too. */
static inline Id model_visit(const Model *model, Id index)
{
    const IssueOrder *order = &model->order;
    if (order->calls && index + PREFETCH_AHEAD < model->trace->calls.count) {
        Id next = order->calls[index + PREFETCH_AHEAD];
        PREFETCH(&model->calls[next]);
        PREFETCH(&model->ops[order->first_op[next]]);
    }
    return issue_visit(order, index, 1);
}

/* Most calls' paces follow from their times, given the call that they come after. */
static inline Pace model_pace(const Model *model, Id call)
{
    Id link = model->call_links[call];
    const Call *rows = model->trace->calls.rows;
    if (model->calls[call].paced)
        return model->paces.rows[link];
    return (Pace){.gap_ns = (float)(rows[call].start_ns - rows[link].end_ns),
                  .own_ns = (float)(rows[call].end_ns - rows[call].start_ns),
                  .after = link};
}

static inline Wiring model_wiring(const Model *model, Id call)
{
    CallTiming timing = model->calls[call];
    return (Wiring){timing.wait ? model->assumed_streams[call] : 0, timing.wait, timing.handoff};
}

/* For a loop over a graph's nodes. */
static ALWAYS_INLINE void model_prefetch(const Model *model, const Graph *graph, Id index)
{
    if (index + 2 * PREFETCH_AHEAD > graph->count)
        return;
    Node node = graph->nodes[index + 2 * PREFETCH_AHEAD];
    if (node.kind == NODE_OP) {
        PREFETCH(&model->trace->ops.rows[node.id]);
        PREFETCH(&model->ops[node.id]);
    } else {
        PREFETCH(&model->trace->calls.rows[node.id]);
        PREFETCH(&model->calls[node.id]);
        PREFETCH(&model->call_links[node.id]);
    }
}

/* The engine that hands over when `node` finishes. */
static inline Engine model_node_engine(const Model *model, Node node)
{
    return node.kind == NODE_OP ? model->ops[node.id].engine : ENGINE_COMPUTE;
}

/* When it began to work. A record may start before that: a host-to-host copy's includes its wait,
 * and a kernel may be let in early to wait for its predecessor. */
static inline int64_t model_op_begin(const Model *model, Id op)
{
    const Op *rows = model->trace->ops.rows;
    return MIN(MAX(rows[op].start_ns, rows[model->ops[op].blocker].end_ns), rows[op].end_ns);
}

/* For an operation with CAUSE_DEFAULT_STREAM: the call on the legacy stream that it waited at. */
static inline Id model_barrier_call(const Model *model, Id op)
{
    const Trace *trace = model->trace;
    Id entry = (Id)map_get(&model->barriers, op);
    bool own = trace->streams.rows[trace_op_form(trace, op)->stream].kind == STREAM_LEGACY;
    return entry ? entry : trace->ops.rows[own ? op : model->ops[op].blocker].call;
}

/* For an operation that CAUSE_IMPLICIT_SYNC delayed: the launch that loaded code. */
static inline Id model_loading_call(const Model *model, Id op)
{
    return (Id)(map_get(&model->load_fences, op) >> 32);
}

/* The other thread's call that `call` stalled behind, or 0. */
static inline Id model_lock_holder(const Model *model, Id call)
{
    return model->calls[call].stalled ? (Id)map_get(&model->stalls, call) : 0;
}

/* Whether the stall of `call` delayed its operation, and not its return. */
static inline bool model_stall_delays_op(const Model *model, Id call)
{
    return model->calls[call].stalled && model->calls[call].wait;
}

/* What a stall behind `holder` is put down to. An allocation has no cause of its own. */
static inline Cause model_stall_cause(const Model *model, Id holder)
{
    return model->calls[holder].cause ? model->calls[holder].cause : CAUSE_IMPLICIT_SYNC;
}

/* The form of the first operation that `call` made; all zero if it made none. */
static inline const OpForm *model_work(const Model *model, Id call)
{
    return trace_op_form(model->trace, issue_own_op(&model->order, call));
}

/* The stream that `call` used, or is taken to have used. */
static inline Id model_stream(const Model *model, Id call)
{
    Id stream = model_wiring(model, call).stream;
    return stream ? stream : issue_stream(&model->order, call);
}

static inline bool model_is_query(const CallForm *form)
{
    return form->kind == CALL_STREAM_QUERY || form->kind == CALL_EVENT_QUERY;
}

/* A sync, or a query that succeeded. */
static inline bool model_is_sync(const CallForm *form)
{
    return form->kind >= CALL_STREAM_SYNC && form->kind <= CALL_EVENT_QUERY && !form->result;
}

#endif

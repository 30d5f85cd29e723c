/* An operation's wait counts from when it was issued and next in line: a long queue is many short
 * waits, which can be summed, and not one long wait for each of its members. */
#include "analysis/results/results.h"

enum {
    /* A sync that returns this long after its work ended was held up by something else too. */
    SLOW_WAKE_NS = 200 * US,
};

typedef struct {
    Trace *trace;
    const Plan *plan;
    const Model *model;
    Id *last_ops;   /* by stream */
    Id *blocked_in; /* by thread: a wait with a finding, whose victim is yet to be issued */
    Map holdup_ids;
} Ledger;

static Id finding_of_call(const Plan *plan, Id call, unsigned fixes)
{
    return plan->treatments[call].fixes & fixes
               ? plan->suspects.rows[plan->call_suspects[call]].finding
               : 0;
}

static Id finding_of_rule(const Plan *plan, Rule rule)
{
    return plan->suspects.rows[plan->whole_program[rule]].finding;
}

Id waits_stall_finding(const Plan *plan, Id call)
{
    Id holder = model_lock_holder(plan->model, call);
    return finding_of_call(plan, holder, plan_unlocking_fixes(plan, holder));
}

Id waits_order_finding(const Plan *plan, Id op)
{
    if (plan->model->ops[op].cause != CAUSE_DEFAULT_STREAM)
        return 0;
    return finding_of_call(plan, model_barrier_call(plan->model, op), FIX_MOVE);
}

Id waits_delay_finding(const Plan *plan, Id op)
{
    Cause cause = plan->model->ops[op].delay_cause;
    Id call = plan->model->trace->ops.rows[op].call;
    if (model_stall_delays_op(plan->model, call))
        return waits_stall_finding(plan, call);
    if (cause == CAUSE_SHARED_QUEUE)
        return finding_of_rule(plan, RULE_SHARED_QUEUE);
    if (cause == CAUSE_IMPLICIT_SYNC)
        return finding_of_call(plan, model_loading_call(plan->model, op), FIX_UNBLOCK);
    if (cause == CAUSE_CALLBACK_QUEUE)
        return finding_of_call(plan, (Id)map_get(&plan->slow_callbacks, op), FIX_OFFLOAD);
    if (cause == CAUSE_PAGEABLE_COPY || cause == CAUSE_HOST_TO_HOST_COPY)
        return finding_of_call(plan, call, FIX_PIN | FIX_UNBLOCK);
    return 0;
}

Id waits_call_finding(const Plan *plan, Id call)
{
    if (plan->model->calls[call].cause == CAUSE_LAUNCH_BLOCKING)
        return finding_of_rule(plan, RULE_LAUNCH_BLOCKING);
    return finding_of_call(plan, call, FIX_PIN | FIX_UNBLOCK | FIX_DROP | FIX_NARROW);
}

static void hold_up(Ledger *ledger, Id finding, Id stream, int64_t time_ns)
{
    if (!finding || time_ns <= 0)
        return;
    Results *results = &ledger->trace->results;
    Id id = (Id)map_get(&ledger->holdup_ids, map_pair(finding, stream));
    if (!id) {
        id = TABLE_ADD(results->holdups, (Holdup){.finding = finding, .stream = stream});
        map_put(&ledger->holdup_ids, map_pair(finding, stream), id);
    }
    results->holdups.rows[id].held_ns =
        MIN(results->holdups.rows[id].held_ns + time_ns, TRACE_TIME_LIMIT_NS);
}

static void add_op_wait(Ledger *ledger, Wait wait)
{
    wait.start_ns = MAX(wait.start_ns, 0);
    if (wait.end_ns <= wait.start_ns)
        return;
    TABLE_ADD(ledger->trace->results.waits, wait);
    Id stream = trace_op_form(ledger->trace, wait.op)->stream;
    /* What the mistake's own operation waits is no harm to another. */
    if (ledger->trace->streams.rows[stream].kind != STREAM_LEGACY &&
        wait.cause != CAUSE_PAGEABLE_COPY && wait.cause != CAUSE_HOST_TO_HOST_COPY)
        hold_up(ledger, wait.finding, stream, wait.end_ns - wait.start_ns);
}

/* While the host was blocked, the stream that it turned to next may have stood idle. */
static void hold_up_next(Ledger *ledger, Id thread, Id stream)
{
    const Trace *trace = ledger->trace;
    const Wait *wait = &trace->results.waits.rows[ledger->blocked_in[thread]];
    int64_t idle_since_ns = trace->ops.rows[ledger->last_ops[stream]].end_ns;
    if (trace->streams.rows[stream].kind == STREAM_LEGACY ||
        wait->end_ns - MAX(wait->start_ns, idle_since_ns) <= MODEL_LATE_NS)
        return;
    hold_up(ledger, wait->finding, stream, wait->end_ns - MAX(wait->start_ns, idle_since_ns));
    ledger->blocked_in[thread] = 0;
}

static void add_op_waits(Ledger *ledger, Id call, Id op)
{
    const Trace *trace = ledger->trace;
    const OpTiming *timing = &ledger->model->ops[op];
    Id stream = trace_op_form(trace, op)->stream;
    const Op *before = &trace->ops.rows[ledger->last_ops[stream]];
    const Call *issue = &trace->calls.rows[call];
    int64_t issued_ns = ledger->model->calls[call].wait ? issue->start_ns : issue->end_ns;
    int64_t begin_ns = model_op_begin(ledger->model, op);
    int64_t ready_ns = begin_ns - (int64_t)timing->delay_ns;
    if (timing->queued && trace->ops.rows[timing->blocker].end_ns > issued_ns + MODEL_LATE_NS / 2) {
        bool own_stream = timing->blocker == ledger->last_ops[stream];
        Cause cause =
            own_stream && timing->cause != CAUSE_GRAPH ? CAUSE_STREAM_ORDER : timing->cause;
        add_op_wait(
            ledger,
            (Wait){.start_ns = MAX(issued_ns, own_stream ? before->start_ns : before->end_ns),
                   .end_ns = ready_ns,
                   .op = op,
                   .blocker_op = timing->blocker,
                   .blocker_call = own_stream ? 0 : (Id)map_get(&ledger->model->barriers, op),
                   .finding = own_stream ? 0 : waits_order_finding(ledger->plan, op),
                   .cause = cause});
    }
    if (timing->delay_ns > 0)
        add_op_wait(ledger, (Wait){.start_ns = ready_ns,
                                   .end_ns = begin_ns,
                                   .op = op,
                                   .blocker_op = timing->holder,
                                   .finding = waits_delay_finding(ledger->plan, op),
                                   .cause = timing->delay_cause});
    Id thread = trace_call_form(trace, call)->thread;
    if (ledger->blocked_in[thread])
        hold_up_next(ledger, thread, stream);
    ledger->last_ops[stream] = op;
}

/* The rest of a call, which no work on the GPU explains. Its cause is unknown, unless another
 * thread held the driver's lock. */
static Wait stall_of(const Ledger *ledger, Id call, int64_t start_ns)
{
    Wait wait = {.start_ns = start_ns,
                 .end_ns = ledger->trace->calls.rows[call].end_ns,
                 .call = call,
                 .blocker_call = model_lock_holder(ledger->model, call)};
    if (wait.blocker_call) {
        wait.blocker_op = model_pace(ledger->model, wait.blocker_call).blocker;
        wait.finding = waits_stall_finding(ledger->plan, call);
        wait.cause = model_stall_cause(ledger->model, wait.blocker_call);
    }
    return wait;
}

static void add_call_waits(Ledger *ledger, Id call)
{
    Trace *trace = ledger->trace;
    const CallTiming *timing = &ledger->model->calls[call];
    const Call *row = &trace->calls.rows[call];
    if (!timing->blocked && !timing->stalled && timing->cause == CAUSE_UNKNOWN)
        return;
    Pace pace = model_pace(ledger->model, call);
    Wait wait = {.start_ns = row->start_ns,
                 .end_ns = row->end_ns,
                 .call = call,
                 .blocker_op = pace.blocker,
                 .finding = waits_call_finding(ledger->plan, call),
                 .cause = timing->cause};
    if (row->start_ns >= ledger->model->end_ns || row->end_ns <= ledger->model->start_ns)
        return; /* in start-up or tear-down, with no work to wait for */
    if (timing->stalled && !timing->blocked) {
        wait = stall_of(ledger, call, row->start_ns);
    } else if (!timing->blocked) {
        /* Staging takes the host's time even where it waits for nothing. */
        bool stages = wait.cause == CAUSE_PAGEABLE_COPY || wait.cause == CAUSE_HOST_TO_HOST_COPY;
        if (stages && pace.own_ns > 3 * MODEL_LATE_NS)
            wait.blocker_op = issue_own_op(&ledger->model->order, call);
        else if (wait.cause == CAUSE_SYNC && pace.own_ns > SLOW_WAKE_NS)
            wait = stall_of(ledger, call, row->start_ns);
        else
            return;
    } else if (wait.cause == CAUSE_SYNC && pace.wake_ns > SLOW_WAKE_NS) {
        wait.end_ns = MAX(trace->ops.rows[pace.blocker].end_ns, row->start_ns);
        if (wait.end_ns < row->end_ns)
            TABLE_ADD(trace->results.waits, stall_of(ledger, call, wait.end_ns));
    }
    if (wait.end_ns <= wait.start_ns)
        return;
    Id id = TABLE_ADD(trace->results.waits, wait);
    Id *blocked_in = &ledger->blocked_in[trace_call_form(trace, call)->thread];
    if (wait.finding || wait.cause == CAUSE_SYNC)
        *blocked_in = wait.finding ? id : 0;
}

void waits_add(Trace *trace, const Plan *plan)
{
    Ledger ledger = {.trace = trace,
                     .plan = plan,
                     .model = plan->model,
                     .last_ops = memory_zeroed((size_t)trace->streams.count + 1, sizeof(Id)),
                     .blocked_in = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id))};
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = model_visit(plan->model, i);
        bool waits_first = plan->model->calls[call].wait == HOST_WAITS_CONTEXT;
        if (waits_first)
            add_call_waits(&ledger, call);
        ISSUE_EACH_OP (op, &plan->model->order, call)
            add_op_waits(&ledger, call, op);
        if (!waits_first)
            add_call_waits(&ledger, call);
    }
    free(ledger.last_ops);
    free(ledger.blocked_in);
    map_free(&ledger.holdup_ids);
}

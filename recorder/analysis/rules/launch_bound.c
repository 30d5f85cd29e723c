/* The GPU finishes short operations faster than the host can issue them. */
#include "analysis/rules/rules.h"
#include "base/units.h"

enum {
    MANY_LAUNCHES = 100,
    /* A longer pause between calls is the program's own work, which no graph would remove. */
    DISPATCH_NS = 500 * US,
    SHORT_OP_NS = 100 * US,
    /* The GPU must idle between launches for this part of the time that it works. */
    LEAST_IDLE_PART = 4,
};

static bool can_batch(const Inquiry *inquiry, Id call)
{
    const CallTiming *timing = &inquiry->model->calls[call];
    CallKind kind = trace_call_form(inquiry->trace, call)->kind;
    bool in_graphs = kind == CALL_OTHER || kind == CALL_LAUNCH || kind == CALL_COPY ||
                     kind == CALL_MEMSET || kind == CALL_EVENT_RECORD || kind == CALL_STREAM_WAIT;
    return in_graphs && !inquiry->model->wiring[call].wait &&
           !inquiry->model->wiring[timing->after].wait && timing->after &&
           timing->gap_ns + timing->own_ns < DISPATCH_NS;
}

/* How long its context had stood idle, waiting for `call`; 0 if that is not what happened. Keeps
 * `busy_until_ns`, by context. */
static int64_t starved_time(const Inquiry *inquiry, Id call, int64_t *busy_until_ns)
{
    const Model *model = inquiry->model;
    int64_t idle_ns = 0;
    ISSUE_EACH_OP (op, &model->order, call) {
        const Op *row = &inquiry->trace->ops.rows[op];
        int64_t *until_ns =
            &busy_until_ns[model->order.contexts[trace_op_form(inquiry->trace, op)->stream]];
        if (!model->ops[op].queued && row->end_ns - row->start_ns < SHORT_OP_NS &&
            row->start_ns - *until_ns < DISPATCH_NS)
            idle_ns += MAX(row->start_ns - *until_ns, 0);
        *until_ns = MAX(*until_ns, row->end_ns);
    }
    bool after_wait = model->wiring[inquiry->previous[call]].wait;
    return idle_ns && !after_wait && can_batch(inquiry, call) ? idle_ns : 0;
}

static void find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    const Model *model = inquiry->model;
    int64_t *busy_until_ns = memory_zeroed((size_t)model->order.context_count + 1, sizeof(int64_t));
    float *starved_ns = memory_zeroed((size_t)trace->calls.count + 1, sizeof *starved_ns);
    double idle_ns = 0, work_ns = 0;
    Id count = 0;
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = model->order.calls[i];
        int64_t time_ns = starved_time(inquiry, call, busy_until_ns);
        if (time_ns) {
            starved_ns[call] = (float)time_ns;
            idle_ns += (double)time_ns;
            count++;
        }
    }
    TABLE_EACH (op, trace->ops)
        work_ns += model->ops[op].work_ns;
    work_ns = MIN(work_ns, (double)(model->end_ns - model->start_ns) * model->order.context_count);
    for (Id call = 1; count >= MANY_LAUNCHES && idle_ns * LEAST_IDLE_PART >= work_ns &&
                      call <= trace->calls.count;
         call++) {
        if (starved_ns[call] > 0)
            inquiry_accuse_program(inquiry, call, RULE_LAUNCH_BOUND, FIX_BATCH,
                                   (int64_t)starved_ns[call], CONFIDENCE_POSSIBLE);
        else if (can_batch(inquiry, call))
            inquiry->plan->treatments[call].fixes |= FIX_BATCH;
    }
    free(busy_until_ns);
    free(starved_ns);
}

static void describe(const Account *account, Text *message, Text *fix)
{
    static const char *const fixes[] = {
        [FRAMEWORK_NONE] =
            "Capture the repeating work in a CUDA graph (cudaStreamBeginCapture) and "
            "launch that, or fuse the kernels.",
        [FRAMEWORK_PYTORCH] = "Use torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, a "
                              "fused optimizer, or larger batches.",
        [FRAMEWORK_JAX] = "Put the whole step under one jax.jit, and loops in jax.lax.scan.",
        [FRAMEWORK_CUPY] = "Fuse the operations (cupy.fuse, ElementwiseKernel), or capture them in "
                           "a graph (Stream.begin_capture)."};
    uint32_t count = MAX(account->suspect->count, 1);
    text_printf(
        message,
        "The GPU stood idle %s, for %s in all, waiting for the host to issue operations "
        "that ran for %s on average. The saving is a ceiling: all of them issued at no cost.",
        account->times, units_duration(account->suspect->cost_ns - count).text,
        units_duration(account->work_ns / count).text);
    text_add(fix, fixes[account->framework]);
}

const SlowdownRule launch_bound_rule = {find, describe};

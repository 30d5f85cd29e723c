/* A call on the legacy stream waits for all blocking streams, and they wait for it. */
#include "analysis/rules/rules.h"

typedef struct {
    uint32_t movable, staying;
} Tally;

/* An event that the host or a stream goes on to wait for is meant to cover every stream. */
static bool only_marks_time(const Inquiry *inquiry, const Map *awaited_events, Id call)
{
    Id stream = model_stream(inquiry->model, call);
    Id next_home = inquiry->homes[inquiry_next_work(inquiry, call)].stream;
    return !map_get(awaited_events, trace_call_form(inquiry->trace, call)->event) &&
           inquiry_goes_elsewhere(inquiry, call, next_home ? 0 : stream);
}

static bool is_barrier(const Inquiry *inquiry, const Map *awaited_events, Id call)
{
    const CallForm *form = trace_call_form(inquiry->trace, call);
    Id stream = model_stream(inquiry->model, call);
    if (!inquiry_is_legacy(inquiry, stream) ||
        !inquiry->has_blocking[inquiry->model->order.contexts[stream]] ||
        !inquiry_has_two_chains(inquiry, stream) || form->result || form->flags & CALL_CAPTURED)
        return false;
    return form->kind == CALL_EVENT_RECORD
               ? only_marks_time(inquiry, awaited_events, call)
               : inquiry_is_bare_entry(form) || issue_own_op(&inquiry->model->order, call);
}

/* By call: the length of the work that it had to wait for, or made others wait for. */
static float *measure_costs(const Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    float *costs_ns = memory_zeroed((size_t)trace->calls.count + 1, sizeof *costs_ns);
    TABLE_EACH (op, trace->ops) {
        const OpTiming *timing = &inquiry->model->ops[op];
        if (timing->cause != CAUSE_DEFAULT_STREAM || !timing->queued)
            continue;
        Id call = model_barrier_call(inquiry->model, op);
        int64_t since_ns = trace->calls.rows[trace->ops.rows[op].call].start_ns;
        costs_ns[call] += (float)MIN(inquiry_op_ns(inquiry, timing->blocker),
                                     trace->ops.rows[timing->blocker].end_ns - since_ns);
    }
    return costs_ns;
}

/* Thrust waits after an algorithm's last launch, unless it is given par_nosync. That wait can go
 * if the host has no way to read the results. */
static Id needless_thrust_sync(const Inquiry *inquiry, Id call)
{
    const Trace *trace = inquiry->trace;
    const CallForm *form = trace_call_form(trace, call);
    Id sync = inquiry->next[call], site = trace_call_site(trace, call);
    if (form->kind != CALL_LAUNCH || trace_call_form(trace, sync)->kind != CALL_STREAM_SYNC ||
        trace_call_site(trace, sync) != site ||
        !text_starts_with(trace_text(trace, trace->sites.rows[site].library), "Thrust"))
        return 0;
    for (Id at = form->first_access; at < form->first_access + form->access_count; at++)
        if (trace->accesses.rows[at].memory != MEMORY_DEVICE)
            return 0;
    return sync;
}

static void find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    if (!inquiry->homes)
        return;
    Map awaited_events = {0};
    TABLE_EACH (id, trace->call_forms)
        if (trace->call_forms.rows[id].kind == CALL_STREAM_WAIT)
            map_put(&awaited_events, trace->call_forms.rows[id].event, true);
    Tally *tallies = memory_zeroed((size_t)inquiry->spots.count + 1, sizeof *tallies);
    TABLE_EACH (call, trace->calls) {
        Tally *tally = &tallies[inquiry->form_spots[trace->calls.rows[call].form]];
        if (is_barrier(inquiry, &awaited_events, call))
            ++*(inquiry->homes[call].stream ? &tally->movable : &tally->staying);
    }
    float *costs_ns = measure_costs(inquiry);
    TABLE_EACH (call, trace->calls) {
        Home home = inquiry->homes[call];
        const Tally *tally = &tallies[inquiry->form_spots[trace->calls.rows[call].form]];
        Id suspect = inquiry->plan->call_suspects[call];
        /* A spot that is often a join is one by design. */
        if (!home.stream || tally->staying > tally->movable ||
            !is_barrier(inquiry, &awaited_events, call) ||
            (suspect && suspect != inquiry_spot(inquiry, call)->suspect))
            continue;
        /* Where the host waits in the call too, the rule for that explains both. */
        unsigned fixes = inquiry->plan->treatments[call].fixes;
        bool explained = fixes & FIX_UNBLOCK && !(fixes & FIX_PIN);
        inquiry->plan->call_streams[call] = home.stream;
        inquiry_accuse(inquiry, call, RULE_DEFAULT_STREAM_BARRIER, FIX_MOVE,
                       explained ? 0 : (int64_t)costs_ns[call],
                       home.guessed || tally->staying > tally->movable / 4 ? CONFIDENCE_POSSIBLE
                                                                           : CONFIDENCE_CERTAIN);
        inquiry_include(inquiry, call, needless_thrust_sync(inquiry, call), FIX_DROP);
    }
    free(costs_ns);
    free(tallies);
    map_free(&awaited_events);
}

static void advise(const Account *account, Text *fix)
{
    static const struct {
        const char *library, *setter;
    } setters[] = {{"cuBLAS", "cublasSetStream(handle, stream)"},
                   {"cuDNN", "cudnnSetStream(handle, stream)"},
                   {"cuFFT", "cufftSetStream(plan, stream)"},
                   {"cuSPARSE", "cusparseSetStream(handle, stream)"},
                   {"cuSOLVER", "cusolverDnSetStream(handle, stream)"},
                   {"cuRAND", "curandSetStream(generator, stream)"},
                   {"Thrust", "thrust::cuda::par_nosync.on(stream)"}};
    const char *setter = NULL;
    for (size_t i = 0; i < COUNT_OF(setters); i++)
        if (text_starts_with(account->library, setters[i].library))
            setter = setters[i].setter;
    CallKind kind = account->form->kind;
    if (account->framework == FRAMEWORK_CUPY)
        text_add(fix, "Run this inside `with stream:`, on the stream that uses this memory, or "
                      "create the other streams with cupy.cuda.Stream(non_blocking=True).");
    else if (account->framework == FRAMEWORK_PYTORCH)
        text_add(fix, "Run this inside `with torch.cuda.stream(stream):`, on the stream that uses "
                      "these tensors.");
    else if (setter)
        text_printf(fix, "Give %s the stream that uses this memory: %s.", account->library, setter);
    else if (*account->library)
        text_printf(fix, "Give %s the stream that uses this memory.", account->library);
    else if (kind == CALL_EVENT_RECORD)
        text_printf(fix, "%s(event, stream), on the stream whose work it marks.", account->api);
    else if (kind == CALL_STREAM_WAIT)
        text_printf(fix,
                    "%s(stream, event), on the stream whose work needs it. If that is the default "
                    "stream, wait after the other streams have been given all their work.",
                    account->api);
    else if ((kind == CALL_COPY || kind == CALL_MEMSET) && !(account->form->flags & CALL_ASYNC))
        text_printf(fix, "%sAsync(..., stream), on the stream that uses this memory.",
                    account->api);
    else if (kind == CALL_LAUNCH)
        text_add(fix, "Launch it on the stream that uses its memory: kernel<<<grid, block, 0, "
                      "stream>>>(...).");
    else
        text_printf(fix, "Pass %s the stream that uses this memory.", account->api);
}

static void describe(const Account *account, Text *message, Text *fix)
{
    if (*account->library)
        text_printf(message, "%s ran its work on the default stream %s.", account->library,
                    account->times);
    else
        text_printf(message, "%s ran on the default stream %s.",
                    account->form->kind == CALL_LAUNCH ? "This kernel" : account->api,
                    account->times);
    if (*account->holdup)
        text_printf(message, " It waited for the blocking streams, and held up %s.",
                    account->holdup);
    else
        text_add(message, " It waits for every blocking stream, and then holds them all up.");
    if (account->unsure)
        text_add(message, " The saving holds if it needs only one stream's work, which this trace "
                          "cannot show.");
    advise(account, fix);
    if (account->suspect->fixes & FIX_PIN)
        text_add(fix, " Also pin the host memory (cudaMallocHost), or the host will still wait.");
}

const SlowdownRule default_stream_barrier_rule = {find, describe};

/* A free, an unregister or a module load waits for all the device's work. */
#include "analysis/rules/rules.h"
#include "base/units.h"

static bool releases(const CallForm *form)
{
    return form->kind == CALL_FREE || form->kind == CALL_HOST_UNREGISTER;
}

/* Whether work was outstanding at the call, or would be but for another mistake. */
static bool has_work_to_drain(const Inquiry *inquiry, Id call)
{
    if (inquiry->model->calls[call].blocked)
        return true;
    Id before = inquiry->previous[call];
    bool unblocked = inquiry->plan->treatments[before].fixes & (FIX_UNBLOCK | FIX_DROP);
    return before && (unblocked || (inquiry->model->order.first_op[before] &&
                                    inquiry->model->calls[before].cause == CAUSE_LAUNCH_BLOCKING));
}

static bool waits_for_unrelated_work(const Inquiry *inquiry, Id call)
{
    Id blocker = model_pace(inquiry->model, call).blocker;
    Id next = issue_own_op(&inquiry->model->order, call) ? call : inquiry_next_work(inquiry, call);
    if (!next || !has_work_to_drain(inquiry, call))
        return false;
    /* Once only, it counts if another stream could have gone on meanwhile. */
    return (releases(trace_call_form(inquiry->trace, call)) &&
            inquiry_spot(inquiry, call)->recurs) ||
           model_stream(inquiry->model, next) != trace_op_form(inquiry->trace, blocker)->stream;
}

static uint64_t block_key(const Inquiry *inquiry, Id call)
{
    const CallForm *form = trace_call_form(inquiry->trace, call);
    if (!form->access_count)
        return form->thread; /* without addresses, a free undoes its thread's last allocation */
    return inquiry->trace->accesses.rows[form->first_access].address ^
           (uint64_t)inquiry_process(inquiry, call) << 52;
}

/* While other threads queue work, a free that drained the device may not look as if it did. */
static bool may_have_drained(const Inquiry *inquiry, Id call)
{
    const CallForm *form = trace_call_form(inquiry->trace, call);
    return inquiry->model->calls[call].cause == CAUSE_IMPLICIT_SYNC ||
           (inquiry->model->order.calling_threads > 1 && !(form->flags & CALL_ASYNC) &&
            !form->result);
}

/* Moving a free out of a loop moves its allocation too, and the frees that follow it. */
static void drop_with_allocations(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    Map allocations = {0};
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = model_visit(inquiry->model, i);
        const CallForm *form = trace_call_form(trace, call);
        if (form->kind == CALL_ALLOC || form->kind == CALL_HOST_REGISTER)
            map_put(&allocations, block_key(inquiry, call), call);
        if (!releases(form) || !may_have_drained(inquiry, call))
            continue;
        const Spot *spot = inquiry_spot(inquiry, call);
        Id before = inquiry->previous[call];
        bool follows_suspect = releases(trace_call_form(trace, before)) &&
                               inquiry_is_treated(inquiry, before) && spot->recurs;
        if (!inquiry_is_treated(inquiry, call) && (spot->suspect || follows_suspect))
            inquiry_accuse(inquiry, call, RULE_IMPLICIT_SYNC, FIX_DROP,
                           inquiry_call_ns(inquiry, call), CONFIDENCE_CERTAIN);
        Id allocation = (Id)map_get(&allocations, block_key(inquiry, call));
        /* One allocation has to stay, and one before the span is as good as moved already. */
        if (trace->calls.rows[allocation].end_ns > inquiry->model->start_ns && spot->recurs &&
            inquiry_is_treated(inquiry, call) && inquiry_spot(inquiry, allocation)->recurs)
            inquiry_include(inquiry, call, allocation, FIX_DROP);
    }
    map_free(&allocations);
}

/* Here the GPU waits, and the host does not. */
static void find_fences(Inquiry *inquiry)
{
    const Model *model = inquiry->model;
    for (Id op = 1; model->load_fences.count && op <= inquiry->trace->ops.count; op++)
        if (model->ops[op].delay_cause == CAUSE_IMPLICIT_SYNC)
            inquiry_accuse(inquiry, model_loading_call(model, op), RULE_IMPLICIT_SYNC, FIX_UNBLOCK,
                           (int64_t)model->ops[op].delay_ns, CONFIDENCE_CERTAIN);
}

static void find(Inquiry *inquiry)
{
    find_fences(inquiry);
    bool found = false;
    TABLE_EACH (call, inquiry->trace->calls) {
        const CallTiming *timing = &inquiry->model->calls[call];
        if (timing->cause != CAUSE_IMPLICIT_SYNC || !waits_for_unrelated_work(inquiry, call))
            continue;
        const CallForm *form = trace_call_form(inquiry->trace, call);
        bool seen = releases(form) || timing->loads || form->kind == CALL_MODULE_LOAD;
        inquiry_accuse(inquiry, call, RULE_IMPLICIT_SYNC,
                       issue_own_op(&inquiry->model->order, call) ? FIX_UNBLOCK : FIX_DROP,
                       inquiry_call_ns(inquiry, call),
                       seen ? CONFIDENCE_CERTAIN : CONFIDENCE_POSSIBLE);
        found = true;
    }
    if (found)
        drop_with_allocations(inquiry);
}

static void describe(const Account *account, Text *message, Text *fix)
{
    Quantity blocked = units_duration(account->blocked_ns);
    if (!releases(account->form)) {
        text_printf(
            message, "%s %s code while other streams ran. Loading waits for the whole device",
            account->form->kind == CALL_LAUNCH ? "This kernel's first launch" : account->api,
            account->unsure ? "probably loaded" : "loaded");
        if (account->plan->model->calls[account->suspect->worst].wait)
            text_printf(message, ", and blocked the host for %s", blocked.text);
        text_add(message, ".");
        text_add(fix,
                 account->framework || *account->library
                     ? "Run this once as a warm-up before other streams start, or set "
                       "CUDA_MODULE_LOADING=EAGER."
                     : "Load the kernel before other streams start: call cudaFuncGetAttributes "
                       "on it at start-up, or set CUDA_MODULE_LOADING=EAGER.");
        rules_add_holdup(account, message);
        return;
    }
    text_printf(message,
                "%s%s%s ran %s. It waits for all streams of the device, and blocked the "
                "host for %s.",
                account->api, *account->library ? " in " : "", account->library, account->times,
                blocked.text);
    rules_add_holdup(account, message);
    if (account->framework == FRAMEWORK_PYTORCH)
        text_add(fix, "Remove torch.cuda.empty_cache() from the loop. If there is none, the "
                      "allocator is short of memory: use less, or set "
                      "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.");
    else if (account->framework == FRAMEWORK_CUPY)
        text_add(fix, "Keep CuPy's memory pool on, and do not call free_all_blocks() in the loop.");
    else if (*account->library)
        text_printf(fix, "Give %s a workspace or a caching allocator, made once outside the loop.",
                    account->library);
    else if (account->form->kind == CALL_HOST_UNREGISTER || text_ends_with(account->api, "Host"))
        text_add(fix, "Pin the buffers once, outside the loop, and reuse each when its copy is "
                      "done. Release them at the end.");
    else
        text_add(fix, "Allocate once, outside the loop, and free at the end; or use "
                      "cudaMallocAsync and cudaFreeAsync on the stream that uses the memory.");
}

const SlowdownRule implicit_sync_rule = {find, describe};

/* With CUDA_LAUNCH_BLOCKING=1 every launch returns only when its kernel has ended. */
#include "analysis/rules/rules.h"
#include "base/units.h"

static void find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    if (!inquiry->model->launch_blocking)
        return;
    TABLE_EACH (call, trace->calls) {
        if (inquiry->model->calls[call].cause != CAUSE_LAUNCH_BLOCKING)
            continue;
        bool is_set = inquiry->model->blocking_is_set[inquiry_process(inquiry, call)];
        inquiry_accuse_program(inquiry, call, RULE_LAUNCH_BLOCKING, FIX_ASYNC_LAUNCH,
                               inquiry_call_ns(inquiry, call),
                               is_set ? CONFIDENCE_CERTAIN : CONFIDENCE_POSSIBLE);
    }
}

static void describe(const Account *account, Text *message, Text *fix)
{
    Id process = account->trace->threads.rows[account->form->thread].process;
    bool is_set = account->plan->model->blocking_is_set[process];
    text_printf(message, "%s launch returned only when its kernel had ended: %s, for %s in all.",
                is_set ? "CUDA_LAUNCH_BLOCKING is on, so every" : "Every", account->times,
                units_duration(account->blocked_ns).text);
    rules_add_holdup(account, message);
    text_add(fix, is_set
                      ? "Unset CUDA_LAUNCH_BLOCKING: it is for finding a faulting kernel."
                      : "Look for CUDA_LAUNCH_BLOCKING=1 in the job's environment, or a debugger "
                        "or profiler that serializes kernels.");
}

const SlowdownRule launch_blocking_rule = {find, describe};

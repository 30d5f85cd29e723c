/* An "async" copy between host buffers keeps its place in the stream by making the host wait. */
#include "analysis/rules/rules.h"
#include "base/units.h"

static void find(Inquiry *inquiry)
{
    const Model *model = inquiry->model;
    if (!inquiry_has_kind(inquiry, CALL_COPY))
        return;
    TABLE_EACH (call, inquiry->trace->calls) {
        if (model->calls[call].cause != CAUSE_HOST_TO_HOST_COPY)
            continue;
        Id op = issue_own_op(&model->order, call), before = inquiry->previous[call];
        /* Behind work that was just queued it would wait, even if another mistake hides that. */
        bool behind_work = before && model->order.first_op[before] &&
                           (model_stream(model, before) == model_stream(model, call) ||
                            inquiry_home(inquiry, before) == model_stream(model, call));
        int64_t waited_ns = inquiry_call_ns(inquiry, call) - inquiry_op_ns(inquiry, op);
        if (behind_work || !op || model->ops[op].queued)
            inquiry_accuse(inquiry, call, RULE_HOST_TO_HOST_COPY, FIX_UNBLOCK, waited_ns,
                           op ? CONFIDENCE_CERTAIN : CONFIDENCE_POSSIBLE);
    }
}

static void describe(const Account *account, Text *message, Text *fix)
{
    text_printf(message,
                "%s copied from host to host %s. Such a copy returns only when its stream has "
                "drained, so the host was blocked for %s.",
                account->api, account->times, units_duration(account->blocked_ns).text);
    rules_add_holdup(account, message);
    if (!account->work->bytes)
        text_add(message, " The trace has no record of the copy: its kind is inferred.");
    text_add(fix, "Issue all streams' work first, and memcpy once this stream has finished; or do "
                  "the memcpy in a cudaLaunchHostFunc callback; or let the GPU copy straight to or "
                  "from the final buffer, pinned.");
}

const SlowdownRule host_to_host_copy_rule = {find, describe};

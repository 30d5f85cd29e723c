/* A copy or memset that returns only when it is done keeps the host from issuing other work. */
#include "analysis/rules/rules.h"
#include "base/units.h"

enum { HANDING_ON_LIMIT = 4 };

/* Whether all that is planned for a download is to pin its memory. */
static bool is_only_pinned(const Inquiry *inquiry, Id call)
{
    return (inquiry->plan->treatments[call].fixes & FIXES_OF_SPOT) == FIX_PIN &&
           model_work(inquiry->model, call)->direction == DIRECTION_DOWNLOAD;
}

static bool is_blocking(const Inquiry *inquiry, Id call)
{
    const CallForm *form = trace_call_form(inquiry->trace, call);
    if ((form->kind != CALL_COPY && form->kind != CALL_MEMSET) ||
        (inquiry_is_treated(inquiry, call) && !is_only_pinned(inquiry, call)))
        return false;
    Direction direction = model_work(inquiry->model, call)->direction;
    if (!issue_own_op(&inquiry->model->order, call) || direction == DIRECTION_HOST ||
        inquiry_is_beneath_framework(inquiry, call))
        return false;
    return form->flags & CALL_ASYNC ? inquiry_own_sync(inquiry, call) != 0
                                    : inquiry->model->calls[call].wait != HOST_GOES_ON;
}

/* Whether another stream's work follows a download, after what only passes the result on. */
static bool turns_to_other_work(const Inquiry *inquiry, Id call)
{
    Id home = inquiry_home(inquiry, call);
    for (int step = 0; step < HANDING_ON_LIMIT && inquiry_goes_elsewhere(inquiry, call, 0);
         step++) {
        call = inquiry_next_work(inquiry, call);
        const OpForm *work = model_work(inquiry->model, call);
        if (work->kind != OP_CALLBACK && work->direction != DIRECTION_HOST)
            return work->direction != DIRECTION_DOWNLOAD && inquiry_home(inquiry, call) &&
                   inquiry_home(inquiry, call) != home;
    }
    return false;
}

/* Whether the host has work to issue that does not need this copy. With one stream it has none,
 * but a framework's host is slow enough to gain by running ahead. */
static bool has_independent_work(const Inquiry *inquiry, Id call)
{
    const Model *model = inquiry->model;
    Id stream = model_stream(model, call);
    if (inquiry_own_sync(inquiry, call))
        return inquiry_in_framework(inquiry, call);
    if (inquiry_is_awaited_at_once(inquiry, call))
        return false;
    if (model_work(model, call)->direction != DIRECTION_DOWNLOAD)
        return inquiry_has_two_chains(inquiry, stream);
    return turns_to_other_work(inquiry, call);
}

static int64_t wait_before_copy_ns(const Inquiry *inquiry, Id call)
{
    Id before = inquiry->model->ops[issue_own_op(&inquiry->model->order, call)].blocker;
    return MAX(inquiry->trace->ops.rows[before].end_ns - inquiry->trace->calls.rows[call].start_ns,
               0);
}

static void find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    if (!inquiry_has_kind(inquiry, CALL_COPY) && !inquiry_has_kind(inquiry, CALL_MEMSET))
        return;
    int64_t *votes = memory_zeroed((size_t)inquiry->spots.count + 1, sizeof *votes);
    int64_t *waited_ns = memory_zeroed((size_t)inquiry->spots.count + 1, sizeof *waited_ns);
    TABLE_EACH (call, trace->calls) {
        if (!is_blocking(inquiry, call))
            continue;
        Id spot = inquiry->form_spots[trace->calls.rows[call].form];
        votes[spot] += has_independent_work(inquiry, call) ? 1 : -1;
        waited_ns[spot] =
            MIN(waited_ns[spot] + wait_before_copy_ns(inquiry, call), TRACE_TIME_LIMIT_NS);
    }
    TABLE_EACH (call, trace->calls) {
        Id spot = inquiry->form_spots[trace->calls.rows[call].form];
        if (votes[spot] <= 0 || !inquiry_spot(inquiry, call)->recurs || !is_blocking(inquiry, call))
            continue;
        const OpForm *work = model_work(inquiry->model, call);
        bool pageable = machine_is_pageable(work), down = work->direction == DIRECTION_DOWNLOAD;
        /* The rule for those has found that pinning would not pay, or else a saving that is sure.
         * That stands unless the wait for earlier work costs more. */
        const Suspect *suspect =
            &inquiry->plan->suspects.rows[inquiry_spot(inquiry, call)->suspect];
        if (pageable && work->bytes > SMALL_COPY_BYTES &&
            (!is_only_pinned(inquiry, call) ||
             waited_ns[spot] <= suspect->rule_costs_ns[RULE_PAGEABLE_COPY]))
            continue;
        Id sync = inquiry_own_sync(inquiry, call);
        if (down && sync && trace_call_site(trace, call) == trace_call_site(trace, sync) &&
            inquiry_spot(inquiry, sync)->last_call == sync)
            continue; /* the value is read in the end, so the host cannot run on past the loop */
        Confidence confidence = down ? CONFIDENCE_POSSIBLE : CONFIDENCE_CERTAIN;
        unsigned fixes = sync ? FIX_UNBLOCK : inquiry_unblock(inquiry, call, &confidence);
        if (!fixes)
            continue;
        inquiry_accuse(inquiry, call, RULE_BLOCKING_COPY, fixes | (pageable && down ? FIX_PIN : 0),
                       inquiry_call_ns(inquiry, call) + inquiry_call_ns(inquiry, sync), confidence);
        inquiry_include(inquiry, call, sync, FIX_DROP);
    }
    free(votes);
    free(waited_ns);
}

static void describe(const Account *account, Text *message, Text *fix)
{
    bool down = account->work->direction == DIRECTION_DOWNLOAD;
    if (account->form->flags & CALL_ASYNC)
        text_printf(message, "Waited for %s %s.", down ? "a download" : "an upload",
                    account->times);
    else
        text_printf(message, "%s ran %s, and returns only when it is done.", account->api,
                    account->times);
    text_printf(message, " The host could issue nothing for %s.",
                units_duration(account->blocked_ns).text);
    rules_add_holdup(account, message);
    if (down)
        text_add(message, " The saving holds if the host does not need this value yet.");

    if (account->framework == FRAMEWORK_PYTORCH)
        text_add(fix, down ? "Keep the value on the GPU (total += loss.detach()), and call .item() "
                             "or .cpu() once in many steps."
                           : "Copy with .to(device, non_blocking=True).");
    else if (account->framework)
        text_add(fix, down ? "Keep the value on the device, and fetch it once in many steps."
                           : "Start the transfer a step ahead, without waiting for it.");
    else
        text_printf(fix,
                    "%sAsync(..., stream)%s, on the stream that uses this memory. Wait for it "
                    "before the host %s the buffer.",
                    account->api, account->suspect->fixes & FIX_PIN ? " to pinned memory" : "",
                    down ? "reads" : "touches");
}

const SlowdownRule blocking_copy_rule = {find, describe};

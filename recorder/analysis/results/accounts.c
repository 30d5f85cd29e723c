/* Gathers the figures of each finding, for its rule to put into words. */
#include <string.h>

#include "analysis/results/results.h"
#include "analysis/rules/rules.h"
#include "base/sort.h"
#include "trace/names.h"

enum { NAMED_RUNS = 4 };

static Framework framework_of(const Trace *trace, const CallForm *form)
{
    static const char *const names[] = {
        [FRAMEWORK_PYTORCH] = "PyTorch", [FRAMEWORK_JAX] = "JAX", [FRAMEWORK_CUPY] = "CuPy"};
    const Process *process = &trace->processes.rows[trace->threads.rows[form->thread].process];
    for (Framework framework = FRAMEWORK_PYTORCH; framework < COUNT_OF(names); framework++)
        if (strcmp(trace_text(trace, process->framework), names[framework]) == 0)
            return framework;
    return FRAMEWORK_NONE;
}

static void sum_calls(const Plan *plan, Account *accounts)
{
    const Trace *trace = plan->model->trace;
    TABLE_EACH (call, trace->calls) {
        if (!plan->treatments[call].fixes)
            continue;
        int64_t call_ns = trace->calls.rows[call].end_ns - trace->calls.rows[call].start_ns;
        const Op *op = &trace->ops.rows[issue_own_op(&plan->model->order, call)];
        Id suspects[PLAN_SUSPECTS_OF_CALL];
        for (size_t count = plan_suspects_of(plan, call, suspects); count-- > 0;) {
            Account *account = &accounts[suspects[count]];
            account->blocked_ns = MIN(account->blocked_ns + call_ns, TRACE_TIME_LIMIT_NS);
            account->work_ns =
                MIN(account->work_ns + op->end_ns - op->start_ns, TRACE_TIME_LIMIT_NS);
            account->bytes += trace->op_forms.rows[op->form].bytes;
        }
        Account *account = &accounts[plan->call_suspects[call]];
        if (!plan->treatments[call].instance && plan->model->calls[call].wait)
            account->blocked_ns = MIN(account->blocked_ns + call_ns, TRACE_TIME_LIMIT_NS);
    }
}

/* "streams 13-16 and 20". The holdups are one finding's, sorted by stream number. */
static void name_streams(Text *text, const Trace *trace, const SortItem *holdups, size_t count)
{
    if (count == 1)
        names_add_stream(text, trace, trace->results.holdups.rows[holdups->id].stream);
    for (size_t first = 0, runs = 0; count > 1 && first < count; runs++) {
        size_t end = first + 1;
        while (end < count && holdups[end].key <= holdups[end - 1].key + 1)
            end++;
        if (runs == NAMED_RUNS) {
            text_printf(text, " and %zu more", count - first);
            return;
        }
        text_printf(text, "%s%u",
                    !runs          ? "streams "
                    : end == count ? " and "
                                   : ", ",
                    (uint32_t)holdups[first].key);
        if (holdups[end - 1].key > holdups[first].key)
            text_printf(text, "-%u", (uint32_t)holdups[end - 1].key);
        first = end;
    }
}

/* The most important other slowdown that this one may be hiding, or hidden by. */
static void add_partner(Text *message, const Trace *trace, Id id, Id first_slowdown)
{
    const Finding *rows = trace->results.findings.rows;
    Id partner = id == first_slowdown ? id + 1 : first_slowdown;
    if (partner > trace->results.findings.count || rows[id].minor || rows[partner].minor ||
        !finding_is_hidden(&rows[id]))
        return;
    text_printf(message, " Fixed alone it saves %s: it pays off together with the %s at ",
                rows[id].saving_ns > 0 ? units_duration(rows[id].saving_ns).text : "nothing",
                rule_labels[rows[partner].rule]);
    names_add_site(message, trace, rows[partner].site);
    text_add(message, ".");
}

static void add_sharing(Text *message, const Plan *plan)
{
    text_printf(message,
                " The saving needs kernels to share SMs at full speed. If each keeps its SMs busy, "
                "it is at most %s.",
                units_duration(plan->unshared_saving_ns).text);
}

static void write_account(Trace *trace, Account *account, Id first_slowdown)
{
    const Suspect *suspect = account->suspect;
    Text message = {0}, fix = {0}, times = {0};
    if (suspect->count <= 2)
        text_add(&times, suspect->count == 1 ? "once" : "twice");
    else
        text_printf(&times, "%s times", units_count(suspect->count).text);
    account->trace = trace;
    account->form = trace_call_form(trace, suspect->worst);
    account->work = model_work(account->plan->model, suspect->worst);
    account->api = account->form->name ? trace_text(trace, account->form->name) : "A call";
    account->library =
        trace_text(trace, trace->sites.rows[trace_call_site(trace, suspect->worst)].library);
    account->framework = framework_of(trace, account->form);
    account->times = text_string(&times);
    account->unsure = suspect->confidence == CONFIDENCE_POSSIBLE && !suspect->doubt;
    rules_get(suspect->rule)->describe(account, &message, &fix);
    if (suspect->doubt)
        text_printf(&message, " %s", suspect->doubt);
    if (suspect->shares_sms)
        add_sharing(&message, account->plan);
    add_partner(&message, trace, suspect->finding, first_slowdown);
    Finding *finding = &trace->results.findings.rows[suspect->finding];
    finding->message = trace_intern_text(trace, text_string(&message));
    finding->fix = trace_intern_text(trace, text_string(&fix));
    text_free(&message);
    text_free(&fix);
    text_free(&times);
}

void accounts_write(Trace *trace, const Plan *plan)
{
    const Results *results = &trace->results;
    Account *accounts = memory_zeroed((size_t)plan->suspects.count + 1, sizeof *accounts);
    Id *suspects = memory_zeroed((size_t)results->findings.count + 1, sizeof *suspects);
    TABLE_EACH (id, plan->suspects)
        suspects[plan->suspects.rows[id].finding] = id;
    if (plan->suspects.count)
        sum_calls(plan, accounts);
    SortItem *holdups = memory_resize(NULL, results->holdups.count, sizeof *holdups);
    TABLE_EACH (id, results->holdups) {
        const Holdup *holdup = &results->holdups.rows[id];
        uint64_t key = map_pair(holdup->finding, trace->streams.rows[holdup->stream].number);
        holdups[id - 1] = (SortItem){(int64_t)key, id};
    }
    sort_items(holdups, results->holdups.count);

    Text streams = {0};
    Id next = 0, first_slowdown = 0;
    TABLE_EACH (finding, results->findings) {
        if (!suspects[finding])
            continue;
        first_slowdown = first_slowdown ? first_slowdown : finding;
        Account *account = &accounts[suspects[finding]];
        Id first = next;
        int64_t held_ns = 0;
        for (; next < results->holdups.count && holdups[next].key >> 32 == finding; next++)
            held_ns = MIN(held_ns + results->holdups.rows[holdups[next].id].held_ns, INT64_MAX / 2);
        text_clear(&streams);
        name_streams(&streams, trace, holdups + first, next - first);
        if (next > first)
            text_printf(&streams, next - first > 1 ? " for about %s each" : " for %s",
                        units_duration(held_ns / (next - first)).text);
        account->holdup = text_string(&streams);
        account->plan = plan;
        account->suspect = &plan->suspects.rows[suspects[finding]];
        write_account(trace, account, first_slowdown);
    }
    text_free(&streams);
    free(holdups);
    free(suspects);
    free(accounts);
}

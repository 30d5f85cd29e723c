#include "analysis/rules/inquiry.h"

/* How many calls may lie between neighbours: event records, allocations and the like. */
enum { NEIGHBOURHOOD = 8 };

/* Set-up has less than this part of the kernels, and of the work. */
enum { SET_UP_PART = 50 };

static void number_spots(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    Map known = {0};
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        Id site = trace->stacks.rows[form->stack].site;
        const Site *row = &trace->sites.rows[site];
        uint64_t key = row->file ? ~map_pair(row->file, row->line) : map_pair(site, form->name);
        if (!map_get(&known, key))
            map_put(&known, key, TABLE_ADD(inquiry->spots, (Spot){0}));
        inquiry->form_spots[id] = (Id)map_get(&known, key);
    }
    map_free(&known);
}

/* How far the program has come. */
typedef struct {
    uint32_t kernels;
    double work_ns;
} Headway;

/* A loop that holds next to nothing of the program's work sets it up, or winds it down. */
static bool is_main_loop(Headway first, Headway last, Headway all)
{
    return last.kernels != first.kernels &&
           (last.kernels - first.kernels > all.kernels / SET_UP_PART ||
            last.work_ns - first.work_ns > all.work_ns / SET_UP_PART);
}

static void follow_threads(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    Id *lasts = memory_zeroed((size_t)trace->threads.count + 1, sizeof *lasts);
    Headway(*ends)[2] = memory_zeroed((size_t)inquiry->spots.count + 1, sizeof *ends), now = {0};
    for (Id i = 0; i < trace->calls.count; i++) {
        Id call = model_visit(inquiry->model, i);
        const CallForm *form = trace_call_form(trace, call);
        Id id = inquiry->form_spots[trace->calls.rows[call].form];
        if (form->kind == CALL_OTHER && !inquiry->model->order.first_op[call])
            continue;
        inquiry->previous[call] = lasts[form->thread];
        if (lasts[form->thread])
            inquiry->next[lasts[form->thread]] = call;
        lasts[form->thread] = call;

        Spot *spot = &inquiry->spots.rows[id];
        Id stream = issue_stream(&inquiry->model->order, call);
        if (spot->count++ == 0) {
            ends[id][0] = now;
            spot->stream = stream;
        }
        ends[id][1] = now;
        spot->last_call = call;
        spot->several_streams |= stream != spot->stream;
        now.kernels +=
            (form->kind == CALL_LAUNCH || form->kind == CALL_GRAPH_LAUNCH) && !form->result;
        ISSUE_EACH_OP (op, &inquiry->model->order, call)
            now.work_ns += (double)inquiry_op_ns(inquiry, op);
    }
    TABLE_EACH (id, inquiry->spots)
        inquiry->spots.rows[id].recurs = is_main_loop(ends[id][0], ends[id][1], now);
    free(ends);
    free(lasts);
}

static void survey_streams(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    bool *works = memory_zeroed((size_t)trace->streams.count + 1, sizeof *works);
    TABLE_EACH (id, trace->op_forms) {
        const OpForm *form = &trace->op_forms.rows[id];
        if (form->migration || works[form->stream])
            continue;
        works[form->stream] = true;
        Id context = inquiry->model->order.contexts[form->stream];
        inquiry->working_streams[context]++;
        inquiry->other_streams[context] += !inquiry_is_legacy(inquiry, form->stream);
        inquiry->has_blocking[context] |= issue_is_blocking(trace->streams.rows[form->stream].kind);
    }
    free(works);
}

void inquiry_init(Inquiry *inquiry, Plan *plan)
{
    const Trace *trace = plan->model->trace;
    size_t contexts = (size_t)plan->model->order.context_count + 1;
    *inquiry =
        (Inquiry){.trace = trace,
                  .model = plan->model,
                  .plan = plan,
                  .previous = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Id)),
                  .next = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Id)),
                  .form_spots = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof(Id)),
                  .has_blocking = memory_zeroed(contexts, sizeof(bool)),
                  .has_own_chain = memory_zeroed(contexts, sizeof(bool)),
                  .other_streams = memory_zeroed(contexts, sizeof(Id)),
                  .working_streams = memory_zeroed(contexts, sizeof(Id))};
    tables_init(&inquiry->spots, sizeof inquiry->spots);
    number_spots(inquiry);
    follow_threads(inquiry);
    survey_streams(inquiry);
    homes_find(inquiry);
}

void inquiry_free(Inquiry *inquiry)
{
    free(inquiry->previous);
    free(inquiry->next);
    free(inquiry->form_spots);
    tables_free(&inquiry->spots, sizeof inquiry->spots);
    free(inquiry->homes);
    free(inquiry->has_blocking);
    free(inquiry->has_own_chain);
    free(inquiry->other_streams);
    free(inquiry->working_streams);
}

/* The call with the greatest `weight_ns` stands for the suspect. */
static void charge(Suspect *suspect, Id call, Rule rule, int64_t cost_ns, int64_t weight_ns,
                   Confidence confidence)
{
    /* A mistake that another hides costs nothing yet, but still counts for its rule. */
    cost_ns = MAX(cost_ns, 0) + 1;
    suspect->cost_ns = MIN(suspect->cost_ns + cost_ns, TRACE_TIME_LIMIT_NS);
    suspect->rule_costs_ns[rule] = MIN(suspect->rule_costs_ns[rule] + cost_ns, TRACE_TIME_LIMIT_NS);
    if (suspect->rule_costs_ns[rule] > suspect->rule_costs_ns[suspect->rule])
        suspect->rule = rule;
    if (weight_ns >= suspect->worst_ns) {
        suspect->worst_ns = weight_ns + 1;
        suspect->worst = call;
    }
    suspect->confidence = MAX(suspect->confidence, confidence);
}

void inquiry_accuse(Inquiry *inquiry, Id call, Rule rule, unsigned fixes, int64_t cost_ns,
                    Confidence confidence)
{
    Plan *plan = inquiry->plan;
    Spot *spot = inquiry_spot(inquiry, call);
    if (!spot->suspect)
        spot->suspect = TABLE_ADD(plan->suspects, (Suspect){.rule = rule});
    Suspect *suspect = &plan->suspects.rows[spot->suspect];
    Treatment *treatment = &plan->treatments[call];
    if (plan->call_suspects[call] != spot->suspect)
        treatment->fixes &= FIXES_ALL & ~FIXES_OF_SPOT;
    suspect->count += !treatment->instance;
    suspect->fixes |= (uint16_t)fixes;
    plan->call_suspects[call] = spot->suspect;
    plan_add_fixes(plan, call, fixes);
    treatment->instance = true;
    suspect->last_ns = MAX(suspect->last_ns, inquiry->trace->calls.rows[call].end_ns);
    charge(suspect, call, rule, cost_ns, MAX(cost_ns, 0), confidence);
}

void inquiry_accuse_program(Inquiry *inquiry, Id call, Rule rule, unsigned fixes, int64_t cost_ns,
                            Confidence confidence)
{
    Plan *plan = inquiry->plan;
    if (!plan->whole_program[rule])
        plan->whole_program[rule] =
            TABLE_ADD(plan->suspects, (Suspect){.rule = rule, .fixes = (uint16_t)fixes});
    Suspect *suspect = &plan->suspects.rows[plan->whole_program[rule]];
    Treatment *treatment = &plan->treatments[call];
    suspect->count += !(treatment->program_instance & plan_program_bits(fixes));
    plan_add_fixes(plan, call, fixes);
    suspect->last_ns = MAX(suspect->last_ns, inquiry->trace->calls.rows[call].end_ns);
    treatment->program_instance = (treatment->program_instance | plan_program_bits(fixes)) & 15;

    /* It is reported at its costliest spot, if possible one that has no finding of its own. */
    Spot *spot = inquiry_spot(inquiry, call);
    if (spot->program_suspect != plan->whole_program[rule])
        spot->program_cost_ns = 0;
    spot->program_suspect = plan->whole_program[rule];
    spot->program_cost_ns = MIN(spot->program_cost_ns + MAX(cost_ns, 1), TRACE_TIME_LIMIT_NS);
    charge(suspect, call, rule, cost_ns,
           spot->suspect || (rule == RULE_LAUNCH_BOUND && !spot->recurs) ? 0
                                                                         : spot->program_cost_ns,
           confidence);
}

void inquiry_include(Inquiry *inquiry, Id call, Id other, unsigned fixes)
{
    if (!other || inquiry_is_treated(inquiry, other))
        return;
    Plan *plan = inquiry->plan;
    plan->call_suspects[other] = plan->call_suspects[call];
    plan_add_fixes(plan, other, fixes);
    plan->suspects.rows[plan->call_suspects[call]].fixes |= (uint16_t)fixes;
}

static Id nearest_work(const Inquiry *inquiry, const Id *links, Id call)
{
    for (int step = 0; step < NEIGHBOURHOOD && call; step++) {
        call = links[call];
        if (call && inquiry->model->order.first_op[call])
            return call;
    }
    return 0;
}

Id inquiry_next_work(const Inquiry *inquiry, Id call)
{
    return nearest_work(inquiry, inquiry->next, call);
}

Id inquiry_previous_work(const Inquiry *inquiry, Id call)
{
    return nearest_work(inquiry, inquiry->previous, call);
}

/* Whether a call that soon follows `call` is a sync that may be for it. One for another stream is
 * not, nor is one for an event from before. */
static bool awaits(const Inquiry *inquiry, Id call, Id sync)
{
    const CallForm *form = trace_call_form(inquiry->trace, sync);
    Id stream = model_stream(inquiry->model, sync);
    if (!model_is_sync(form))
        return false;
    if (form->event && trace_info(inquiry->trace)->has & TRACE_HAS_EVENTS) {
        while (call != sync && trace_call_form(inquiry->trace, call)->event != form->event)
            call = inquiry->next[call];
        return call != sync;
    }
    return inquiry->model->calls[sync].wait != HOST_WAITS_STREAM || !stream ||
           stream == model_stream(inquiry->model, call) || stream == inquiry_home(inquiry, call);
}

bool inquiry_goes_elsewhere(const Inquiry *inquiry, Id call, Id stream)
{
    Id work = inquiry_next_work(inquiry, call);
    for (Id at = call; work && at != work; at = inquiry->next[at])
        if (awaits(inquiry, call, at))
            return false;
    return work && model_stream(inquiry->model, work) != stream;
}

uint64_t inquiry_host_address(const Inquiry *inquiry, Id call)
{
    const CallForm *form = trace_call_form(inquiry->trace, call);
    Id at = model_work(inquiry->model, call)->direction == DIRECTION_DOWNLOAD;
    return form->access_count > at ? inquiry->trace->accesses.rows[form->first_access + at].address
                                   : 0;
}

bool inquiry_is_awaited_at_once(const Inquiry *inquiry, Id call)
{
    return awaits(inquiry, call, inquiry->next[call]);
}

Id inquiry_own_sync(const Inquiry *inquiry, Id call)
{
    const Trace *trace = inquiry->trace;
    Id sync = inquiry->next[call], site = trace_call_site(trace, call);
    if (!sync || trace_call_form(trace, sync)->kind != CALL_STREAM_SYNC ||
        !(trace_call_form(trace, call)->flags & CALL_ASYNC))
        return 0;
    Id sync_site = trace_call_site(trace, sync), stream = model_stream(inquiry->model, sync);
    bool same_line = trace->sites.rows[site].file && sync_site == site;
    bool unplaced = !trace->sites.rows[site].file && !trace->sites.rows[sync_site].file;
    bool at_once = trace->calls.rows[sync].start_ns - trace->calls.rows[call].end_ns < 50 * US;
    return (same_line || (unplaced && at_once && inquiry_in_framework(inquiry, call))) &&
                   (!stream || stream == model_stream(inquiry->model, call))
               ? sync
               : 0;
}

unsigned inquiry_unblock(Inquiry *inquiry, Id call, Confidence *confidence)
{
    Id stream = model_stream(inquiry->model, call);
    if (!inquiry->homes || !inquiry_is_legacy(inquiry, stream) ||
        inquiry->working_streams[inquiry->model->order.contexts[stream]] < 2)
        return FIX_UNBLOCK;
    Home home = inquiry->homes[call];
    if (!home.stream)
        return 0;
    if (home.stream > inquiry->trace->streams.count)
        return FIX_UNBLOCK; /* only the legacy stream uses its memory */
    if (home.guessed)
        *confidence = CONFIDENCE_POSSIBLE;
    inquiry->plan->call_streams[call] = home.stream;
    return FIX_UNBLOCK | FIX_MOVE;
}

/* Finds the stream on which each call on the legacy stream belongs: the one stream that shares its
 * memory, or one that events already order with all that do. If there is none, the call is a join
 * or a fork, and has to stay.
 *
 * One pass forward finds who used a call's memory before it. One backward finds who uses it next,
 * and chooses. A last one forward makes the calls that nothing bound follow those that moved. */
#include "analysis/parameters.h"
#include "analysis/rules/sharers.h"

/* What each pass learns of one legacy call. */
typedef struct {
    Sharers sharers;
    Id neighbour; /* the nearest other stream that its thread uses */
} View;

typedef struct {
    Survey survey;
    ARRAY(View) befores; /* of the legacy calls that have no home yet */
    bool has_moves;      /* some call that uses memory goes to one of the program's streams */
    bool has_followers;  /* some call's home may depend on an earlier legacy call's */
} Finder;

/* What a pass does with a legacy call. Returns what it stands for to the calls still to come. */
typedef User Visit(Finder *f, Id call, View side);

static bool may_move(const Survey *s, Id call, Id stream)
{
    return inquiry_is_legacy(s->inquiry, stream) &&
           s->inquiry->working_streams[s->order->contexts[stream]] > 1 &&
           (s->order->first_op[call] || inquiry_is_bare_entry(trace_call_form(s->trace, call)));
}

/* What all streams are given is probably an input, or is sliced by an offset. */
static bool goes_round_the_streams(const Survey *s, Id call)
{
    return inquiry_spot(s->inquiry, call)->rhythm == RHYTHM_TURNS &&
           trace_call_form(s->trace, call)->kind == CALL_LAUNCH;
}

/* What a legacy call stands for, as far as the sharers on one side of it show. */
static User user_from(const Survey *s, Id call, Sharers sharers)
{
    if (sharers.bound == SEVERAL && !links_choose(&s->links, ~sharers.unlinked, NULL, 0) &&
        !goes_round_the_streams(s, call))
        return (User){.joins = true};
    if (sharers.bound)
        return (User){.stream = sharers.bound};
    return (User){.stream = sharers.hinted == SEVERAL ? 0 : sharers.hinted,
                  .is_hint = true,
                  .joins = sharers.joined};
}

/* Whether a kernel must reach its data by some way other than its parameters. */
static bool hides_its_memory(const Survey *s, Id call)
{
    const CallForm *form = trace_call_form(s->trace, call);
    if (form->kind != CALL_LAUNCH || !(trace_info(s->trace)->has & TRACE_HAS_ADDRESSES))
        return false;
    const char *kernel = trace_text(s->trace, model_work(s->inquiry->model, call)->name);
    for (Id at = form->first_access; at < form->first_access + form->access_count; at++)
        if (parameter_is_table(kernel, s->trace->accesses.rows[at].parameter))
            return true;
    return !form->access_count;
}

/* Whether a wait is for the blocking stream that its thread has just given work. */
static bool joins_last_stream(const Survey *s, Id call)
{
    const CallForm *wait = trace_call_form(s->trace, call);
    const CallForm *record = trace_call_form(s->trace, s->inquiry->previous[call]);
    return wait->kind == CALL_STREAM_WAIT && record->kind == CALL_EVENT_RECORD &&
           record->event == wait->event &&
           s->trace->streams.rows[record->stream].kind == STREAM_BLOCKING;
}

/* A wait or a prefetch is for the work that follows it. Before other streams' work it may be meant
 * for all of them, unless it goes round the streams with the loop. If those share nothing, it is
 * only a join that comes too early. */
static Home follow_next_work(const Survey *s, Id call, Id stream)
{
    Id work = inquiry_next_work(s->inquiry, call), next = model_stream(s->inquiry->model, work);
    if (!work || s->order->contexts[next] != s->order->contexts[stream])
        return (Home){0};
    if (next == stream)
        return s->inquiry->homes[work];
    if (inquiry_spot(s->inquiry, call)->rhythm != RHYTHM_TURNS)
        return (Home){0};
    if (joins_last_stream(s, call) && !s->streams_share && !hides_its_memory(s, work))
        next = issue_spare_stream(s->order, stream);
    return (Home){.stream = next & SEVERAL, .guessed = true};
}

static Home choose_home(const Survey *s, Id call, Id stream, View before, View after)
{
    const CallForm *form = trace_call_form(s->trace, call);
    if (form->kind == CALL_STREAM_WAIT || form->kind == CALL_PREFETCH)
        return follow_next_work(s, call, stream);
    bool feeds = form->kind == CALL_MEMSET || form->kind == CALL_ALLOC ||
                 (form->kind == CALL_COPY &&
                  model_work(s->inquiry->model, call)->direction != DIRECTION_DOWNLOAD);
    View near = feeds ? after : before, far = feeds ? before : after;
    Id bound = sharers_merge(before.sharers.bound, after.sharers.bound);
    Id home = bound ? bound : near.sharers.hinted ? near.sharers.hinted : far.sharers.hinted;
    if (!home && (before.sharers.joined || after.sharers.joined))
        home = SEVERAL;
    bool guessed = before.sharers.unsure || after.sharers.unsure;
    Id neighbour = near.neighbour ? near.neighbour : far.neighbour;
    Rhythm rhythm = inquiry_spot(s->inquiry, call)->rhythm;
    if (bound == SEVERAL) {
        const Id preferred[] = {near.sharers.bound, far.sharers.bound, neighbour};
        Id linked = links_choose(&s->links, ~(before.sharers.unlinked | after.sharers.unlinked),
                                 preferred, COUNT_OF(preferred));
        home = linked ? linked : home;
    }
    if (rhythm == RHYTHM_JOINS && hides_its_memory(s, call)) {
        home = 0;
    } else if (home == SEVERAL && goes_round_the_streams(s, call)) {
        home = neighbour;
        guessed = true;
    } else if (!home && (form->kind == CALL_ALLOC || form->kind == CALL_FREE)) {
        /* Unless the legacy stream's own work has the block, any stream may reach it unseen. */
        Id work =
            feeds ? inquiry_next_work(s->inquiry, call) : inquiry_previous_work(s->inquiry, call);
        if (model_stream(s->inquiry->model, work) == stream &&
            !reach_shares_a_block(&s->reach, call))
            home = issue_spare_stream(s->order, stream);
    } else if (!home && form->access_count && !reach_shares_a_block(&s->reach, call)) {
        home = issue_spare_stream(s->order, stream);
        guessed |= rhythm == RHYTHM_JOINS && form->kind == CALL_LAUNCH;
    } else if (!home) {
        home = neighbour;
        guessed = form->kind != CALL_EVENT_RECORD || rhythm == RHYTHM_JOINS ||
                  !(trace_info(s->trace)->has & TRACE_HAS_EVENTS);
    }
    if (home == SEVERAL || s->order->contexts[home] != s->order->contexts[stream])
        home = 0;
    /* Without addresses, the legacy stream's kernels may be anyone's. */
    s->inquiry->has_own_chain[s->order->contexts[stream]] |=
        (home > s->trace->streams.count && !inquiry_is_bare_entry(form)) ||
        (form->kind == CALL_LAUNCH && !form->access_count);
    return (Home){.stream = home & SEVERAL, .guessed = guessed};
}

static User look_back(Finder *f, Id call, View before)
{
    ARRAY_PUSH(f->befores, before);
    return user_from(&f->survey, call, before.sharers);
}

static User settle(Finder *f, Id call, View after)
{
    const Survey *s = &f->survey;
    Id stream = model_stream(s->inquiry->model, call);
    View before = f->befores.count ? f->befores.items[--f->befores.count] : (View){0};
    Home home = choose_home(s, call, stream, before, after);
    home.is_loose = !before.sharers.bound && !after.sharers.bound;
    s->inquiry->homes[call] = home;
    f->has_moves |= home.stream && home.stream <= s->trace->streams.count &&
                    trace_call_form(s->trace, call)->access_count;
    f->has_followers |=
        home.stream && (after.sharers.has_peer || (home.is_loose && before.sharers.has_legacy));
    if (home.guessed || home.is_loose)
        return user_from(s, call, after.sharers);
    return (User){.stream = home.stream, .joins = !home.stream};
}

/* Takes along the waits that guard the call. */
static void rehome(const Inquiry *inquiry, Id call, Id stream)
{
    Id old = inquiry->homes[call].stream;
    do {
        inquiry->homes[call].stream = stream & SEVERAL;
        call = inquiry->previous[call];
    } while (trace_call_form(inquiry->trace, call)->kind == CALL_STREAM_WAIT &&
             inquiry->homes[call].stream == old);
}

static User follow(Finder *f, Id call, View before)
{
    const Survey *s = &f->survey;
    Home *home = &s->inquiry->homes[call];
    Id bound = before.sharers.bound;
    if (home->stream && home->is_loose && bound && s->order->first_op[call])
        rehome(s->inquiry, call, bound == SEVERAL ? 0 : bound);
    bool guessed = home->guessed;
    /* Its spot's calls may rely on the legacy stream to add to one total in turn. */
    home->guessed |= home->stream && sharers_merge(before.sharers.peers, home->stream) == SEVERAL;
    return (User){.stream = home->stream, .is_hint = guessed};
}

static void run_pass(Finder *f, bool forward, Visit *visit)
{
    Survey *s = &f->survey;
    const Trace *trace = s->trace;
    Id *neighbours = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id));
    sharers_begin_pass(s, forward);
    for (Id i = 1; i <= trace->calls.count; i++) {
        Id position = forward ? i : trace->calls.count + 1 - i;
        Id call = issue_visit(s->order, position - 1, forward ? 1 : -1);
        Id stream = model_stream(s->inquiry->model, call);
        const CallForm *form = trace_call_form(trace, call);
        sharers_note_order(s, call, stream, position);
        if (model_is_sync(form))
            continue;
        if (may_move(s, call, stream)) {
            View side = {sharers_find(s, call, stream),
                         neighbours[form->thread] ? neighbours[form->thread] : neighbours[0]};
            User user = visit(f, call, side);
            Landmarks *marks = sharers_landmarks(s, stream);
            *(s->inquiry->homes[call].stream ? &marks->mover : &marks->stayer) = position;
            user.position = position;
            user.through = s->inquiry->form_spots[trace->calls.rows[call].form];
            sharers_note_use(s, call, stream, user);
        } else if (s->order->first_op[call] && stream && !inquiry_is_legacy(s->inquiry, stream)) {
            neighbours[form->thread] = neighbours[0] = stream;
            sharers_note_use(s, call, stream, (User){.stream = stream, .position = position});
        } else if (form->kind == CALL_FREE && form->access_count && !form->result) {
            sharers_forget_block(s, call, stream);
        }
    }
    sharers_end_pass(s);
    free(neighbours);
}

static bool legacy_has_company(const Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    bool *used = memory_zeroed((size_t)trace->streams.count + 1, sizeof *used), found = false;
    TABLE_EACH (id, trace->op_forms)
        used[trace->op_forms.rows[id].stream] = true;
    TABLE_EACH (id, trace->call_forms)
        if (inquiry_is_bare_entry(&trace->call_forms.rows[id]))
            used[trace->call_forms.rows[id].stream] = true;
    TABLE_EACH (stream, trace->streams)
        found |= used[stream] && inquiry_is_legacy(inquiry, stream) &&
                 inquiry->working_streams[inquiry->model->order.contexts[stream]] > 1;
    free(used);
    return found;
}

void homes_find(Inquiry *inquiry)
{
    if (!legacy_has_company(inquiry))
        return;
    inquiry->homes = memory_zeroed((size_t)inquiry->trace->calls.count + 1, sizeof(Home));
    rhythm_find(inquiry);
    Finder f = {0};
    sharers_init(&f.survey, inquiry);
    run_pass(&f, true, look_back);
    run_pass(&f, false, settle);
    if (f.has_moves && f.has_followers)
        run_pass(&f, true, follow);
    sharers_free(&f.survey);
    free(f.befores.items);
}

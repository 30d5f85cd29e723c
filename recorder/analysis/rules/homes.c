/* Finds the stream on which each call on the legacy stream belongs: the one stream that shares its
 * memory, or one that events already order with all that do. If there is none, the call is a join
 * or a fork, and has to stay.
 *
 * One pass forward finds who used each point of memory before a call, and one backward who uses it
 * next. */
#include "analysis/parameters.h"
#include "analysis/rules/inquiry.h"
#include "analysis/rules/links.h"
#include "analysis/rules/reach.h"

enum {
    SEVERAL = (1 << 29) - 1, /* in place of a stream */
    /* An access that holds more points than this is taken to be shared with several streams. */
    POINT_LIMIT = 256,
};

typedef struct {
    uint32_t stream : 29;
    uint32_t is_hint : 1; /* nothing binds the call that passed it on to that stream */
    Id position;          /* in issue order */
    Id through; /* the spot of the legacy call that passed `stream` on; 0 if it used the point */
} User;

/* Each level has the users that did at least that much. */
typedef struct {
    User users[TOUCH_COUNT];
} Point;

/* The streams that share a call's memory. */
typedef struct {
    Id bound;  /* in an order that only the legacy stream keeps */
    Id hinted; /* in an order that the host keeps */
    bool unsure;
    StreamSet unlinked; /* the streams that events do not order with all those that are bound */
} Sharers;

typedef struct {
    Inquiry *inquiry;
    const Trace *trace;
    const IssueOrder *order;
    Reach reach;
    Map point_ids; /* from a context and an address's index */
    ARRAY(Point) points;
    Id *stream_syncs, *context_syncs; /* the position of the nearest passed so far */
    Links links;
    bool forward;
    bool streams_share; /* other streams may pass data among themselves, with no sync between */
} Finder;

static Point *point_at(Finder *f, Id stream, Id index)
{
    uint64_t key = map_pair(f->order->contexts[stream], index);
    Id id = (Id)map_get(&f->point_ids, key);
    if (!id) {
        ARRAY_PUSH(f->points, (Point){0});
        map_put(&f->point_ids, key, id = (Id)f->points.count);
    }
    return &f->points.items[id - 1];
}

static Id merge(Id a, Id b)
{
    return !a || a == b ? b : b ? SEVERAL : a;
}

/* Whether the host waited for the earlier of `user` and the call at hand, on `stream`, before it
 * issued the later. */
static bool host_orders(const Finder *f, User user, Id stream)
{
    Id earlier = f->forward ? user.stream : stream;
    Id syncs[] = {f->context_syncs[f->order->contexts[stream]],
                  earlier == SEVERAL ? 0 : f->stream_syncs[earlier]};
    for (size_t i = 0; i < COUNT_OF(syncs); i++)
        if (syncs[i] && (f->forward ? syncs[i] > user.position : syncs[i] < user.position))
            return true;
    return false;
}

/* Counts along the pass. */
static Id step_of(const Finder *f, Id position)
{
    return f->forward ? position : f->trace->calls.count + 1 - position;
}

static void note_use(Finder *f, Id call, Id stream, User user)
{
    const Footprint *footprint = reach_of(&f->reach, call);
    for (Id i = 0; i < trace_call_form(f->trace, call)->access_count; i++, footprint++) {
        for (Id at = footprint->first; at < MIN(footprint->end, footprint->first + POINT_LIMIT);
             at++) {
            Point *point = point_at(f, stream, at);
            for (Touch level = 0; level <= footprint->use; level++) {
                User *known = &point->users[level];
                bool replace =
                    user.through || known->through || host_orders(f, *known, stream) ||
                    links_order(&f->links, known->stream, step_of(f, known->position), stream);
                Id merged = replace ? user.stream : merge(known->stream, user.stream);
                *known = user;
                known->stream = merged & SEVERAL;
            }
            f->streams_share |= !user.through && point->users[TOUCH_READ].stream == SEVERAL &&
                                point->users[TOUCH_UNKNOWN].stream;
        }
    }
}

/* Those who have a block's addresses before and after its free share nothing. */
static void forget_block(Finder *f, Id call, Id stream)
{
    const Footprint *footprint = reach_of(&f->reach, call);
    for (Id at = footprint->first; at < MIN(footprint->end, footprint->first + POINT_LIMIT); at++)
        *point_at(f, stream, at) = (Point){0};
}

static void add_sharer(const Finder *f, Sharers *sharers, const Point *point, Touch use, Id stream,
                       Id spot)
{
    User user = point->users[use == TOUCH_READ ? TOUCH_UNKNOWN : TOUCH_READ];
    if (use != TOUCH_WRITE && user.stream == SEVERAL &&
        point->users[TOUCH_WRITE].stream != SEVERAL) {
        user = point->users[TOUCH_WRITE]; /* probably an input that all of them only read */
        sharers->unsure = true;
    }
    if (user.through == spot || !user.stream)
        return;
    /* A pointer of unknown use that legacy calls pass around is likely a library's workspace. */
    if (user.is_hint || host_orders(f, user, stream) ||
        (user.through && user.stream != SEVERAL && use == TOUCH_UNKNOWN)) {
        sharers->hinted = merge(sharers->hinted, user.stream);
    } else {
        sharers->bound = merge(sharers->bound, user.stream);
        sharers->unlinked |= ~links_followers(&f->links, user.stream, step_of(f, user.position));
    }
}

static Sharers find_sharers(Finder *f, Id call, Id stream, Id position)
{
    Id spot = f->inquiry->form_spots[f->trace->calls.rows[call].form];
    Sharers sharers = {0};
    const Footprint *footprint = reach_of(&f->reach, call);
    for (Id i = 0; i < trace_call_form(f->trace, call)->access_count; i++, footprint++) {
        if (footprint->end - footprint->first > POINT_LIMIT)
            sharers = (Sharers){.bound = SEVERAL, .unlinked = ~(StreamSet)0};
        else if (footprint->is_first_slice &&
                 point_at(f, stream, footprint->first)->users[TOUCH_READ].stream == SEVERAL)
            sharers.unsure = true; /* kernels that slice by an offset are all given this address */
        else
            for (Id at = footprint->first; at < footprint->end; at++)
                add_sharer(f, &sharers, point_at(f, stream, at), footprint->use, stream, spot);
    }
    /* Whoever has these addresses before an allocation, or after a free, has other memory. */
    if (trace_call_form(f->trace, call)->kind == (f->forward ? CALL_ALLOC : CALL_FREE))
        sharers = (Sharers){0};
    Id passed = sharers.bound ? sharers.bound : sharers.hinted == SEVERAL ? 0 : sharers.hinted;
    note_use(f, call, stream, (User){passed & SEVERAL, !sharers.bound, position, spot});
    return sharers;
}

static void note_sync(Finder *f, Id call, Id stream, Id position)
{
    const CallForm *form = trace_call_form(f->trace, call);
    if (form->kind == CALL_DEVICE_SYNC)
        f->context_syncs[f->order->contexts[stream]] = position;
    else if (form->kind == CALL_STREAM_SYNC || form->kind == CALL_STREAM_QUERY)
        f->stream_syncs[stream] = position;
}

static bool may_move(const Finder *f, Id call, Id stream)
{
    return inquiry_is_legacy(f->inquiry, stream) &&
           f->inquiry->working_streams[f->order->contexts[stream]] > 1 &&
           (f->order->first_op[call] || inquiry_is_bare_entry(trace_call_form(f->trace, call)));
}

/* What each pass learns of one legacy call. */
typedef struct {
    Sharers sharers;
    Id neighbour; /* the nearest other stream that its thread uses */
} View;

/* Whether a kernel must reach its data by some way other than its parameters. */
static bool hides_its_memory(const Finder *f, Id call)
{
    const CallForm *form = trace_call_form(f->trace, call);
    if (form->kind != CALL_LAUNCH || !(trace_info(f->trace)->has & TRACE_HAS_ADDRESSES))
        return false;
    const char *kernel = trace_text(f->trace, model_work(f->inquiry->model, call)->name);
    for (Id at = form->first_access; at < form->first_access + form->access_count; at++)
        if (parameter_is_table(kernel, f->trace->accesses.rows[at].parameter))
            return true;
    return !form->access_count;
}

/* Whether a wait is for the blocking stream that its thread has just given work. */
static bool joins_last_stream(const Finder *f, Id call)
{
    const CallForm *wait = trace_call_form(f->trace, call);
    const CallForm *record = trace_call_form(f->trace, f->inquiry->previous[call]);
    return wait->kind == CALL_STREAM_WAIT && record->kind == CALL_EVENT_RECORD &&
           record->event == wait->event &&
           f->trace->streams.rows[record->stream].kind == STREAM_BLOCKING;
}

/* A wait or a prefetch is for the work that follows it. Before other streams' work it may be meant
 * for all of them, unless it goes round the streams with the loop. If those share nothing, it is
 * only a join that comes too early. */
static Home follow_next_work(const Finder *f, Id call, Id stream)
{
    Id work = inquiry_next_work(f->inquiry, call), next = model_stream(f->inquiry->model, work);
    if (!work || f->order->contexts[next] != f->order->contexts[stream])
        return (Home){0};
    if (next == stream)
        return f->inquiry->homes[work];
    if (inquiry_spot(f->inquiry, call)->rhythm != RHYTHM_TURNS)
        return (Home){0};
    if (joins_last_stream(f, call) && !f->streams_share && !hides_its_memory(f, work))
        next = issue_spare_stream(f->order, stream);
    return (Home){next & SEVERAL, true};
}

static Home choose_home(const Finder *f, Id call, Id stream, View before, View after)
{
    const CallForm *form = trace_call_form(f->trace, call);
    if (form->kind == CALL_STREAM_WAIT || form->kind == CALL_PREFETCH)
        return follow_next_work(f, call, stream);
    bool feeds = form->kind == CALL_MEMSET || form->kind == CALL_ALLOC ||
                 (form->kind == CALL_COPY &&
                  model_work(f->inquiry->model, call)->direction != DIRECTION_DOWNLOAD);
    View near = feeds ? after : before, far = feeds ? before : after;
    Id bound = merge(before.sharers.bound, after.sharers.bound);
    Id home = bound ? bound : near.sharers.hinted ? near.sharers.hinted : far.sharers.hinted;
    bool guessed = before.sharers.unsure || after.sharers.unsure;
    Id neighbour = near.neighbour ? near.neighbour : far.neighbour;
    Rhythm rhythm = inquiry_spot(f->inquiry, call)->rhythm;
    if (bound == SEVERAL) {
        const Id preferred[] = {near.sharers.bound, far.sharers.bound, neighbour};
        Id linked = links_choose(&f->links, ~(before.sharers.unlinked | after.sharers.unlinked),
                                 preferred, COUNT_OF(preferred));
        home = linked ? linked : home;
    }
    if (rhythm == RHYTHM_JOINS && hides_its_memory(f, call)) {
        home = 0;
    } else if (home == SEVERAL && rhythm == RHYTHM_TURNS && form->kind == CALL_LAUNCH) {
        /* What all streams are given is probably an input, or is sliced by an offset. */
        home = neighbour;
        guessed = true;
    } else if (!home && (form->kind == CALL_ALLOC || form->kind == CALL_FREE)) {
        /* Unless the legacy stream's own work has the block, any stream may reach it unseen. */
        Id work =
            feeds ? inquiry_next_work(f->inquiry, call) : inquiry_previous_work(f->inquiry, call);
        if (model_stream(f->inquiry->model, work) == stream &&
            !reach_shares_a_block(&f->reach, call))
            home = issue_spare_stream(f->order, stream);
    } else if (!home && form->access_count && !reach_shares_a_block(&f->reach, call)) {
        home = issue_spare_stream(f->order, stream);
        guessed |= rhythm == RHYTHM_JOINS && form->kind == CALL_LAUNCH;
    } else if (!home) {
        home = neighbour;
        guessed = form->kind != CALL_EVENT_RECORD || rhythm == RHYTHM_JOINS ||
                  !(trace_info(f->trace)->has & TRACE_HAS_EVENTS);
    }
    if (home == SEVERAL || f->order->contexts[home] != f->order->contexts[stream])
        home = 0;
    /* Without addresses, the legacy stream's kernels may be anyone's. */
    f->inquiry->has_own_chain[f->order->contexts[stream]] |=
        (home > f->trace->streams.count && !inquiry_is_bare_entry(form)) ||
        (form->kind == CALL_LAUNCH && !form->access_count);
    return (Home){home & SEVERAL, guessed};
}

static void find_all(Finder *f)
{
    const Trace *trace = f->trace;
    ARRAY(View) befores = {0};
    for (int pass = 0; pass < 2; pass++) {
        Id *neighbours = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id));
        f->stream_syncs = memory_zeroed((size_t)trace->streams.count + 1, sizeof(Id));
        f->context_syncs = memory_zeroed((size_t)f->order->context_count + 1, sizeof(Id));
        f->forward = pass == 0;
        links_init(&f->links, trace, f->forward);
        for (Id i = 1; i <= trace->calls.count; i++) {
            Id position = f->forward ? i : trace->calls.count + 1 - i;
            Id call = issue_visit(f->order, position - 1, f->forward ? 1 : -1),
               stream = model_stream(f->inquiry->model, call);
            const CallForm *form = trace_call_form(trace, call);
            if (form->kind == CALL_EVENT_RECORD || form->kind == CALL_STREAM_WAIT)
                links_note(&f->links, form, i);
            if (model_is_sync(form)) {
                note_sync(f, call, stream, position);
            } else if (may_move(f, call, stream)) {
                View side = {find_sharers(f, call, stream, position),
                             neighbours[form->thread] ? neighbours[form->thread] : neighbours[0]};
                if (f->forward)
                    ARRAY_PUSH(befores, side);
                else if (befores.count)
                    f->inquiry->homes[call] =
                        choose_home(f, call, stream, befores.items[--befores.count], side);
            } else if (f->order->first_op[call] && stream &&
                       !inquiry_is_legacy(f->inquiry, stream)) {
                neighbours[form->thread] = neighbours[0] = stream;
                note_use(f, call, stream, (User){stream & SEVERAL, .position = position});
            } else if (form->kind == CALL_FREE && form->access_count && !form->result) {
                forget_block(f, call, stream);
            }
        }
        links_free(&f->links);
        free(neighbours);
        free(f->stream_syncs);
        free(f->context_syncs);
        map_free(&f->point_ids);
        f->points.count = 0;
    }
    free(befores.items);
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
        found |= used[stream] && trace->streams.rows[stream].kind == STREAM_LEGACY &&
                 inquiry->working_streams[inquiry->model->order.contexts[stream]] > 1;
    free(used);
    return found;
}

void homes_find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    if (!legacy_has_company(inquiry))
        return;
    inquiry->homes = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Home));
    Finder f = {.inquiry = inquiry, .trace = trace, .order = &inquiry->model->order};
    rhythm_find(inquiry);
    reach_init(&f.reach, inquiry);
    find_all(&f);
    reach_free(&f.reach);
    free(f.points.items);
}

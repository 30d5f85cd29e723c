#include "analysis/rules/sharers.h"

/* An access that holds more points than this is taken to be shared with several streams. */
enum { POINT_LIMIT = 256 };

static Point *point_at(Survey *s, Id stream, Id index)
{
    uint64_t key = map_pair(s->order->contexts[stream], index);
    Id id = (Id)map_get(&s->point_ids, key);
    if (!id) {
        ARRAY_PUSH(s->points, (Point){0});
        map_put(&s->point_ids, key, id = (Id)s->points.count);
    }
    return &s->points.items[id - 1];
}

/* Whether the host waited for the earlier of `user` and the call at hand, on `stream`, before it
 * issued the later. */
static bool host_orders(const Survey *s, User user, Id stream)
{
    Id earlier = s->forward ? user.stream : stream;
    Id syncs[] = {sharers_landmarks(s, stream)->sync,
                  earlier > s->trace->streams.count ? 0 : s->stream_syncs[earlier]};
    for (size_t i = 0; i < COUNT_OF(syncs); i++)
        if (syncs[i] && (s->forward ? syncs[i] > user.position : syncs[i] < user.position))
            return true;
    return false;
}

/* Counts along the pass. */
static Id step_of(const Survey *s, Id position)
{
    return s->forward ? position : s->trace->calls.count + 1 - position;
}

static bool is_ordered(const Survey *s, User user, Id stream)
{
    return host_orders(s, user, stream) ||
           links_order(&s->links, user.stream, step_of(s, user.position), stream);
}

static bool binds(User user)
{
    return user.stream && !user.is_hint;
}

/* A legacy call stands for the users that it conflicts with, but two readers do not conflict. */
static User combine(const Point *point, User known, User user, Touch use)
{
    if (use == TOUCH_READ && binds(known) && !binds(user))
        return known;
    user.is_crowd = use == TOUCH_READ && known.position != point->users[TOUCH_UNKNOWN].position;
    if (user.is_crowd ? binds(user) == binds(known) : !user.through && !known.through)
        user.stream = sharers_merge(known.stream, user.stream);
    if (user.is_crowd && !user.through)
        user.through = known.through;
    return user;
}

static bool precedes(Id position, User user)
{
    return position && position < user.position;
}

/* Two streams that fill one buffer may have nothing between them but legacy calls that move. */
static void note_filling(const Survey *s, Point *point, Id stream, User user)
{
    const Landmarks *marks = sharers_landmarks(s, stream);
    User next = point->filler;
    if (precedes(marks->mover, next) && !precedes(marks->stayer, next) &&
        !precedes(s->event_sync, next) && next.stream != stream && !is_ordered(s, next, stream))
        s->inquiry->homes[issue_call(s->order, marks->mover - 1)].guards = true;
    point->filler = user;
}

void sharers_note_use(Survey *s, Id call, Id stream, User user)
{
    const CallForm *form = trace_call_form(s->trace, call);
    bool fills = !s->forward && (form->kind == CALL_COPY || form->kind == CALL_MEMSET) &&
                 !user.through && issue_stream_kind(s->order, stream) != STREAM_NON_BLOCKING;
    const Footprint *footprint = reach_of(&s->reach, call);
    for (Id i = 0; i < form->access_count; i++, footprint++) {
        bool writes = footprint->use == TOUCH_WRITE;
        for (Id at = footprint->first; at < MIN(footprint->end, footprint->first + POINT_LIMIT);
             at++) {
            Point *point = point_at(s, stream, at);
            for (Touch level = 0; level <= footprint->use; level++) {
                User *known = &point->users[level];
                /* Most uses follow the same stream's. */
                bool is_next = !user.through && !known->through && known->stream == stream;
                *known = is_next || !known->position || is_ordered(s, *known, stream)
                             ? user
                             : combine(point, *known, user, footprint->use);
            }
            point->copied_in |= form->kind == CALL_COPY && writes;
            point->copied_out |= form->kind == CALL_COPY && !writes;
            if (fills && writes &&
                s->trace->accesses.rows[form->first_access + i].memory != MEMORY_PAGEABLE)
                note_filling(s, point, stream, user);
            s->streams_share |= !user.through && point->users[TOUCH_READ].stream == SEVERAL &&
                                point->users[TOUCH_UNKNOWN].stream;
        }
    }
}

static void forget_users(Point *point)
{
    *point = (Point){.copied_in = point->copied_in, .copied_out = point->copied_out};
}

void sharers_forget_block(Survey *s, Id call, Id stream)
{
    const Footprint *footprint = reach_of(&s->reach, call);
    for (Id at = footprint->first; at < MIN(footprint->end, footprint->first + POINT_LIMIT); at++)
        forget_users(point_at(s, stream, at));
}

static User rival_at(const Point *point, Touch use)
{
    return point->users[use == TOUCH_READ ? TOUCH_UNKNOWN : TOUCH_READ];
}

static void add_sharer(const Survey *s, Sharers *sharers, const Point *point, Touch use, Id stream,
                       Id spot)
{
    User user = rival_at(point, use);
    if (use != TOUCH_WRITE && user.stream == SEVERAL &&
        point->users[TOUCH_WRITE].stream != SEVERAL) {
        user = point->users[TOUCH_WRITE]; /* probably an input that all of them only read */
        sharers->unsure = true;
    }
    if (!user.position)
        return;
    bool awaited = host_orders(s, user, stream);
    if (user.through == spot && !user.is_crowd) {
        /* What is only ever copied in is an input that is not declared const. */
        if (!awaited && use == TOUCH_WRITE && (point->copied_out || !point->copied_in)) {
            sharers->peers = sharers_merge(sharers->peers, user.stream);
            sharers->has_peer = true;
        }
        return;
    }
    sharers->joined |= user.joins && !awaited;
    sharers->has_legacy |= user.through && !awaited;
    if (!user.stream)
        return;
    /* A pointer of unknown use that legacy calls pass around is likely a library's workspace. */
    if (user.is_hint || awaited ||
        (user.through && user.stream != SEVERAL && use == TOUCH_UNKNOWN)) {
        sharers->hinted = sharers_merge(sharers->hinted, user.stream);
    } else {
        sharers->bound = sharers_merge(sharers->bound, user.stream);
        sharers->unlinked |= ~links_followers(&s->links, user.stream, step_of(s, user.position));
    }
}

Sharers sharers_find(Survey *s, Id call, Id stream)
{
    const CallForm *form = trace_call_form(s->trace, call);
    /* Whoever has these addresses before an allocation, or after a free, has other memory. */
    if (form->kind == (s->forward ? CALL_ALLOC : CALL_FREE))
        return (Sharers){0};
    Id spot = s->inquiry->form_spots[s->trace->calls.rows[call].form];
    Sharers sharers = {0};
    const Footprint *footprint = reach_of(&s->reach, call);
    for (Id i = 0; i < form->access_count; i++, footprint++) {
        if (footprint->end - footprint->first > POINT_LIMIT)
            sharers = (Sharers){.bound = SEVERAL, .unlinked = ~(StreamSet)0};
        else if (footprint->is_first_slice &&
                 rival_at(point_at(s, stream, footprint->first), footprint->use).stream == SEVERAL)
            sharers.unsure = true; /* kernels that slice by an offset are all given this address */
        else
            for (Id at = footprint->first; at < footprint->end; at++)
                add_sharer(s, &sharers, point_at(s, stream, at), footprint->use, stream, spot);
    }
    return sharers;
}

void sharers_note_order(Survey *s, Id call, Id stream, Id position)
{
    const CallForm *form = trace_call_form(s->trace, call);
    if (form->kind == CALL_EVENT_RECORD || form->kind == CALL_STREAM_WAIT)
        links_note(&s->links, form, step_of(s, position));
    if (!model_is_sync(form))
        return;
    if (form->kind == CALL_DEVICE_SYNC)
        sharers_landmarks(s, stream)->sync = position;
    else if (form->kind == CALL_STREAM_SYNC || form->kind == CALL_STREAM_QUERY)
        s->stream_syncs[stream] = position;
    else
        s->event_sync = position;
}

void sharers_begin_pass(Survey *s, bool forward)
{
    s->forward = forward;
    s->event_sync = 0;
    s->stream_syncs = memory_zeroed((size_t)s->trace->streams.count + 1, sizeof *s->stream_syncs);
    s->landmarks = memory_zeroed((size_t)s->order->context_count + 1, sizeof *s->landmarks);
    links_init(&s->links, s->trace, forward);
    for (size_t i = 0; i < s->points.count; i++)
        forget_users(&s->points.items[i]);
}

void sharers_end_pass(Survey *s)
{
    links_free(&s->links);
    free(s->stream_syncs);
    free(s->landmarks);
}

void sharers_init(Survey *s, Inquiry *inquiry)
{
    *s = (Survey){.inquiry = inquiry, .trace = inquiry->trace, .order = &inquiry->model->order};
    reach_init(&s->reach, inquiry);
}

void sharers_free(Survey *s)
{
    reach_free(&s->reach);
    map_free(&s->point_ids);
    free(s->points.items);
}

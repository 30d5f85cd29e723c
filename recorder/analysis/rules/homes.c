/* Finds the stream on which each call on the legacy stream belongs: the one stream that shares its
 * memory. If several do, the call is a join or a fork, and has to stay.
 *
 * Memory is tracked at "points", the addresses at which accesses begin: of two accesses that
 * overlap, one holds the other's point. One pass forward finds who used each point before a call,
 * and one backward who uses it next. */
#include "analysis/allocations.h"
#include "analysis/parameters.h"
#include "analysis/rules/inquiry.h"
#include "base/sort.h"

enum {
    SEVERAL = (1 << 29) - 1, /* in place of a stream */
    /* An access that holds more points than this is taken to be shared with several streams. */
    POINT_LIMIT = 256,
};

typedef enum { TOUCH_READ, TOUCH_UNKNOWN, TOUCH_WRITE, TOUCH_COUNT } Touch;

typedef struct {
    Id stream;
    Id position; /* in issue order */
    Id through;  /* the spot of the legacy call that passed `stream` on; 0 if it used the point */
} User;

/* Each level has the users that did at least that much. */
typedef struct {
    User users[TOUCH_COUNT];
} Point;

typedef struct {
    Id first, end; /* points */
    Touch use;
} Footprint;

/* The streams that share a call's memory. */
typedef struct {
    Id bound;  /* in an order that only the legacy stream keeps */
    Id hinted; /* in an order that the host keeps */
    bool unsure;
} Sharers;

typedef struct {
    Inquiry *inquiry;
    const Trace *trace;
    const IssueOrder *order;
    ARRAY(SortItem) addresses; /* of the points, sorted */
    Allocations allocations;
    Id *form_calls;       /* a call of each form */
    bool *shared_blocks;  /* used by a stream other than the legacy one */
    Map strides;          /* from a legacy spot and pointer access to the bytes it covers */
    Id *first_footprints; /* by call form; 0 until needed */
    ARRAY(Footprint) footprints;
    Map point_ids; /* from a context and an address's index */
    ARRAY(Point) points;
    Id *stream_syncs, *context_syncs; /* the position of the nearest passed so far */
    bool forward;
    bool streams_share; /* other streams may pass data among themselves, with no sync between */
} Finder;

static bool is_pointer(const Access *access)
{
    return access->kind == ACCESS_POINTER || access->kind == ACCESS_MEMBER;
}

static bool on_legacy(const Finder *f, Id stream)
{
    return f->trace->streams.rows[stream].kind == STREAM_LEGACY;
}

/* How many of the sorted `items` are below `address`. */
static Id count_below(const SortItem *items, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (items[middle].key < (int64_t)MIN(address, INT64_MAX))
            low = middle + 1;
        else
            count = middle;
    }
    return (Id)low;
}

static uint64_t extent_of(const Access *access)
{
    double bytes = (double)access->width_bytes +
                   (double)(MAX(access->height, 1) - 1) * (double)access->pitch_bytes +
                   (double)(MAX(access->depth, 1) - 1) * (double)access->slice_pitch_bytes;
    return (uint64_t)MIN(MAX(bytes, 1), (double)((uint64_t)1 << 48));
}

/* 1 + the index of the allocation that an access of call form `form` lies in, or 0. */
static Id block_at(const Finder *f, Id form, const Access *access)
{
    const Allocation *block = allocations_find(
        &f->allocations, place_in_call(f->trace, &f->trace->call_forms.rows[form], access->address),
        f->trace->calls.rows[f->form_calls[form]].start_ns);
    return block ? (Id)(block - f->allocations.all.items) + 1 : 0;
}

static void index_memory(Finder *f)
{
    const Trace *trace = f->trace;
    TABLE_EACH (id, trace->accesses) {
        const Access *access = &trace->accesses.rows[id];
        if (access->kind != ACCESS_BLOCK)
            ARRAY_PUSH(f->addresses, (SortItem){(int64_t)MIN(access->address, INT64_MAX), id});
    }
    sort_items(f->addresses.items, f->addresses.count);
    size_t kept = 0;
    for (size_t i = 0; i < f->addresses.count; i++)
        if (!kept || f->addresses.items[i].key != f->addresses.items[kept - 1].key)
            f->addresses.items[kept++] = f->addresses.items[i];
    f->addresses.count = kept;
    allocations_index(&f->allocations, trace);
    f->form_calls = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof(Id));
    TABLE_EACH (call, trace->calls)
        f->form_calls[trace->calls.rows[call].form] = call;
    f->shared_blocks = memory_zeroed(f->allocations.all.count + 1, sizeof *f->shared_blocks);
}

static uint64_t stride_key(const Finder *f, Id form, const Access *access)
{
    return map_pair(f->inquiry->form_spots[form],
                    count_below(f->addresses.items, f->addresses.count, access->address));
}

/* A kernel's pointer has no extent. Where one spot passes several pointers into an allocation,
 * they are slices, and each reaches to the next. */
static void measure_slices(Finder *f)
{
    const Trace *trace = f->trace;
    ARRAY(SortItem) pointers = {0};
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
            const Access *access = &trace->accesses.rows[at];
            if (access->kind != ACCESS_BLOCK && !on_legacy(f, form->stream))
                f->shared_blocks[block_at(f, id, access)] = true;
            else if (is_pointer(access))
                ARRAY_PUSH(pointers, (SortItem){(int64_t)stride_key(f, id, access), id});
        }
    }
    sort_items(pointers.items, pointers.count);
    for (size_t i = 1; i < pointers.count; i++) {
        const SortItem *low = &pointers.items[i - 1], *high = &pointers.items[i];
        const Access *from = &trace->accesses.rows[f->addresses.items[(Id)low->key].id];
        const Access *to = &trace->accesses.rows[f->addresses.items[(Id)high->key].id];
        if (low->key >> 32 == high->key >> 32 && from != to && block_at(f, low->id, from) &&
            block_at(f, low->id, from) == block_at(f, high->id, to)) {
            map_put(&f->strides, (uint64_t)low->key, to->address - from->address);
            map_put(&f->strides, (uint64_t)high->key, to->address - from->address);
        }
    }
    free(pointers.items);
}

/* A legacy kernel that always gets the start of an allocation may use all of it. */
static uint64_t pointer_extent(const Finder *f, Id form, const Access *access)
{
    if (!on_legacy(f, f->trace->call_forms.rows[form].stream))
        return 1;
    uint64_t stride = map_get(&f->strides, stride_key(f, form, access));
    Id block = block_at(f, form, access);
    if (stride || !block)
        return MAX(stride, 1);
    const Allocation *whole = &f->allocations.all.items[block - 1];
    return place_address(whole->start) == access->address ? whole->end - whole->start : 1;
}

static uint64_t footprint_extent(const Finder *f, Id form, const Access *access)
{
    if (is_pointer(access))
        return pointer_extent(f, form, access);
    Id block = f->trace->call_forms.rows[form].kind == CALL_FREE ? block_at(f, form, access) : 0;
    if (!block)
        return extent_of(access);
    return f->allocations.all.items[block - 1].end - f->allocations.all.items[block - 1].start;
}

static Touch use_of(const Finder *f, Id call, const Access *access)
{
    if (access->kind == ACCESS_BLOCK)
        return TOUCH_WRITE;
    if (access->kind != ACCESS_POINTER)
        return access->kind == ACCESS_READ    ? TOUCH_READ
               : access->kind == ACCESS_WRITE ? TOUCH_WRITE
                                              : TOUCH_UNKNOWN;
    const char *kernel = trace_text(f->trace, model_work(f->inquiry->model, call)->name);
    ParameterKind kind = parameter_kind(kernel, access->parameter);
    return kind == PARAMETER_CONST_POINTER ? TOUCH_READ
           : kind == PARAMETER_POINTER     ? TOUCH_WRITE
                                           : TOUCH_UNKNOWN;
}

static const Footprint *footprints_of(Finder *f, Id call)
{
    Id id = f->trace->calls.rows[call].form;
    const CallForm *form = &f->trace->call_forms.rows[id];
    if (!f->first_footprints[id]) {
        f->first_footprints[id] = (Id)f->footprints.count;
        for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
            const Access *access = &f->trace->accesses.rows[at];
            uint64_t bytes = footprint_extent(f, id, access);
            const SortItem *items = f->addresses.items;
            Id first = count_below(items, f->addresses.count, access->address);
            Id end = count_below(items, f->addresses.count, access->address + bytes);
            ARRAY_PUSH(f->footprints, (Footprint){first, access->address ? MAX(end, first) : first,
                                                  use_of(f, call, access)});
        }
    }
    return f->footprints.items + f->first_footprints[id];
}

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

static void note_use(Finder *f, Id call, Id stream, User user)
{
    const Footprint *footprint = footprints_of(f, call);
    for (Id i = 0; i < trace_call_form(f->trace, call)->access_count; i++, footprint++) {
        for (Id at = footprint->first; at < MIN(footprint->end, footprint->first + POINT_LIMIT);
             at++) {
            Point *point = point_at(f, stream, at);
            for (Touch level = 0; level <= footprint->use; level++) {
                User *known = &point->users[level];
                bool replace = user.through || known->through || host_orders(f, *known, stream);
                *known = (User){replace ? user.stream : merge(known->stream, user.stream),
                                user.position, user.through};
            }
            f->streams_share |= !user.through && point->users[TOUCH_READ].stream == SEVERAL &&
                                point->users[TOUCH_UNKNOWN].stream;
        }
    }
}

/* Those who have a block's addresses before and after its free share nothing. */
static void forget_block(Finder *f, Id call, Id stream)
{
    const Footprint *footprint = footprints_of(f, call);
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
    if (host_orders(f, user, stream) ||
        (user.through && user.stream != SEVERAL && use == TOUCH_UNKNOWN))
        sharers->hinted = merge(sharers->hinted, user.stream);
    else
        sharers->bound = merge(sharers->bound, user.stream);
}

static Sharers find_sharers(Finder *f, Id call, Id stream, Id position)
{
    Id spot = f->inquiry->form_spots[f->trace->calls.rows[call].form];
    Sharers sharers = {0};
    const Footprint *footprint = footprints_of(f, call);
    for (Id i = 0; i < trace_call_form(f->trace, call)->access_count; i++, footprint++) {
        if (footprint->end - footprint->first > POINT_LIMIT)
            sharers.bound = SEVERAL;
        else
            for (Id at = footprint->first; at < footprint->end; at++)
                add_sharer(f, &sharers, point_at(f, stream, at), footprint->use, stream, spot);
    }
    /* Whoever has these addresses before an allocation, or after a free, has other memory. */
    if (trace_call_form(f->trace, call)->kind == (f->forward ? CALL_ALLOC : CALL_FREE))
        sharers = (Sharers){0};
    Id passed = sharers.bound ? sharers.bound : sharers.hinted == SEVERAL ? 0 : sharers.hinted;
    note_use(f, call, stream, (User){passed, position, spot});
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
    return on_legacy(f, stream) && f->inquiry->working_streams[f->order->contexts[stream]] > 1 &&
           (f->order->first_op[call] || inquiry_is_bare_entry(trace_call_form(f->trace, call)));
}

/* What each pass learns of one legacy call. */
typedef struct {
    Sharers sharers;
    Id neighbour; /* the nearest other stream that its thread uses */
} View;

static bool shares_an_allocation(const Finder *f, Id call)
{
    const CallForm *form = trace_call_form(f->trace, call);
    for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
        Id block = block_at(f, f->trace->calls.rows[call].form, &f->trace->accesses.rows[at]);
        if (block ? f->shared_blocks[block] : f->trace->accesses.rows[at].memory != MEMORY_PAGEABLE)
            return true;
    }
    return false;
}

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
    Id home = merge(before.sharers.bound, after.sharers.bound);
    home = home ? home : near.sharers.hinted ? near.sharers.hinted : far.sharers.hinted;
    bool guessed = before.sharers.unsure || after.sharers.unsure;
    Id neighbour = near.neighbour ? near.neighbour : far.neighbour;
    Rhythm rhythm = inquiry_spot(f->inquiry, call)->rhythm;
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
        if (model_stream(f->inquiry->model, work) == stream && !shares_an_allocation(f, call))
            home = issue_spare_stream(f->order, stream);
    } else if (!home && form->access_count && !shares_an_allocation(f, call)) {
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
        for (Id i = 1; i <= trace->calls.count; i++) {
            Id position = f->forward ? i : trace->calls.count + 1 - i;
            Id call = issue_visit(f->order, position - 1, f->forward ? 1 : -1),
               stream = model_stream(f->inquiry->model, call);
            const CallForm *form = trace_call_form(trace, call);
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
            } else if (f->order->first_op[call] && stream && !on_legacy(f, stream)) {
                neighbours[form->thread] = neighbours[0] = stream;
                note_use(f, call, stream, (User){stream, position, 0});
            } else if (form->kind == CALL_FREE && form->access_count && !form->result) {
                forget_block(f, call, stream);
            }
        }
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
    Finder f = {.inquiry = inquiry,
                .trace = trace,
                .order = &inquiry->model->order,
                .first_footprints = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof(Id))};
    ARRAY_PUSH(f.footprints, (Footprint){0});
    rhythm_find(inquiry);
    index_memory(&f);
    measure_slices(&f);
    find_all(&f);
    free(f.addresses.items);
    allocations_free(&f.allocations);
    free(f.form_calls);
    free(f.shared_blocks);
    map_free(&f.strides);
    free(f.first_footprints);
    free(f.footprints.items);
    free(f.points.items);
}

/* Host calls, the events and memory that they name, and finding them again by correlation id. */
#include <string.h>

#include "collect/tracee.h"
#include "trace/result_names.h"

enum { PAGE_CALLS = 64, MILESTONE_IDS = 1 << 28 };

/* Correlation ids have 32 bits and wrap: the one meant is the nearest to one of about that time. */
static uint64_t widen(uint64_t near, uint32_t correlation)
{
    return near + (uint64_t)(int32_t)(correlation - (uint32_t)near);
}

/* A whole spool that is read at once gives all its calls before any of their work. */
Id calls_find(const Tracee *tracee, uint32_t correlation, int64_t near_ns)
{
    size_t count = tracee->milestones.count;
    while (count > 1 && tracee->milestones.items[count - 1].time_ns > near_ns)
        count--;
    if (count == 0)
        return 0;
    uint64_t wide = widen(tracee->milestones.items[count - 1].correlation, correlation);
    uint64_t page = map_get(&tracee->call_pages, wide / PAGE_CALLS);
    return page ? tracee->calls.items[(page - 1) * PAGE_CALLS + wide % PAGE_CALLS] : 0;
}

static void remember(Tracee *tracee, const SpoolCall *record, Id call)
{
    uint64_t wide = tracee->last_correlation = widen(tracee->last_correlation, record->correlation);
    size_t count = tracee->milestones.count;
    if (count == 0 ||
        llabs((int64_t)(wide - tracee->milestones.items[count - 1].correlation)) > MILESTONE_IDS)
        ARRAY_PUSH(tracee->milestones, (struct Milestone){record->start_ns, wide});
    uint64_t page = map_get(&tracee->call_pages, wide / PAGE_CALLS);
    if (!page) {
        for (int i = 0; i < PAGE_CALLS; i++)
            ARRAY_PUSH(tracee->calls, 0);
        page = tracee->calls.count / PAGE_CALLS;
        map_put(&tracee->call_pages, wide / PAGE_CALLS, page);
    }
    tracee->calls.items[(page - 1) * PAGE_CALLS + wide % PAGE_CALLS] = call;
}

static Event *add_event(Tracee *tracee, uint64_t handle, int64_t created_ns)
{
    ARRAY_PUSH(tracee->events,
               (Event){.created_ns = created_ns,
                       .number = ++tracee->recording->event_count,
                       .earlier = (uint32_t)map_get(&tracee->event_by_handle, handle)});
    map_put(&tracee->event_by_handle, handle, tracee->events.count);
    return &tracee->events.items[tracee->events.count - 1];
}

/* A query may reach us after its event's handle went to another. */
static Event *event_at(Tracee *tracee, uint64_t handle, int64_t time_ns)
{
    uint64_t found = map_get(&tracee->event_by_handle, handle);
    if (!found) {
        /* Made by some call that we do not follow, so it may be recorded by one too. */
        Event *event = add_event(tracee, handle, 0);
        event->external = true;
        return event;
    }
    Event *event = &tracee->events.items[found - 1];
    while (event->created_ns > time_ns && event->earlier)
        event = &tracee->events.items[event->earlier - 1];
    return event;
}

void calls_take_event(Tracee *tracee, const SpoolEvent *record)
{
    Event *event = record->created ? add_event(tracee, record->handle, record->time_ns)
                                   : event_at(tracee, record->handle, record->time_ns);
    event->external |= record->external != 0;
}

static TextId api_name(Tracee *tracee, uint32_t key)
{
    TextId name = (TextId)map_get(&tracee->api_names, key);
    if (!name) {
        const char *text = identities_text(tracee, key), *version = strstr(text, "_v");
        name = trace_intern_bytes(tracee->trace, text,
                                  version ? (size_t)(version - text) : strlen(text));
        map_put(&tracee->api_names, key, name);
    }
    return name;
}

/* Fills `accesses` and returns their count. Also follows allocations and frees. */
static uint32_t read_accesses(Tracee *tracee, const SpoolCall *record, Access *accesses)
{
    Blocks *blocks = &tracee->blocks;
    const Access *given = (const Access *)(record + 1);
    bool releases = record->kind == CALL_FREE || record->kind == CALL_HOST_UNREGISTER;
    uint32_t count = 0;
    for (; count < record->access_count; count++) {
        Access *access = &accesses[count];
        *access = given[count];
        MemoryKind known = MEMORY_UNKNOWN;
        if (access->kind != ACCESS_BLOCK || record->result != 0)
            known = blocks_find(blocks, access->address);
        else if (releases)
            known = blocks_remove(blocks, access->address);
        else
            blocks_add(blocks, access);
        access->memory = known ? known : access->memory;
    }
    const uint64_t *words = (const uint64_t *)(given + record->access_count);
    for (size_t i = 0; i < record->pointer_count; i++) {
        uint64_t address = words[i] & (((uint64_t)1 << SPOOL_POINTER_ADDRESS_BITS) - 1);
        MemoryKind memory = blocks_find(blocks, address);
        if (memory)
            accesses[count++] = (Access){
                .address = address,
                .height = 1,
                .depth = 1,
                .memory = memory,
                .kind = words[i] & SPOOL_POINTER_MEMBER ? ACCESS_MEMBER : ACCESS_POINTER,
                .parameter = (words[i] >> SPOOL_POINTER_ADDRESS_BITS) % SPOOL_POINTER_POSITIONS};
    }
    return count;
}

static void note_launch(Tracee *tracee, const CallForm *form)
{
    Trail *trail = trails_of(&tracee->recording->trails, form->stack);
    StreamKind kind = tracee->trace->streams.rows[form->stream].kind;
    trail->on_default_stream |= kind == STREAM_LEGACY || kind == STREAM_PER_THREAD;
    if (!trail->launches) {
        trail->launches = true;
        trails_settle(&tracee->recording->trails, tracee->trace, form->stack);
    }
}

void calls_take(Tracee *tracee, const SpoolCall *record)
{
    Trace *trace = tracee->trace;
    Access accesses[SPOOL_ACCESS_LIMIT + SPOOL_POINTER_LIMIT];
    uint32_t access_count = read_accesses(tracee, record, accesses);
    if (record->flags & SPOOL_CALL_OUTSIDE)
        return;

    CallForm form = {
        .name = api_name(tracee, record->name),
        .kind = record->kind,
        .flags = record->flags & ~(uint32_t)SPOOL_CALL_OWN_FLAGS,
        .thread = identities_thread(tracee, record->head.tid),
        .stream = identities_stream(tracee, record->stream),
        .stack = (Id)map_get(&tracee->stacks, record->stack),
        .result = record->result,
        .result_name = result_names_find(trace, record->result, record->flags & SPOOL_CALL_DRIVER),
        .repeats = record->repeats,
        .first_access = trace_intern_accesses(trace, accesses, access_count),
        .access_count = access_count,
    };
    if (record->target && form.kind != CALL_GRAPH_LAUNCH) {
        const Event *event = event_at(tracee, record->target, record->start_ns);
        form.event = event->number;
        form.flags |= event->external ? CALL_EXTERNAL_EVENT : 0;
    }
    if (form.kind == CALL_LAUNCH && form.stack)
        note_launch(tracee, &form);

    /* The queries of one polling loop ran in turns. Each row starts where the one before it ended,
     * which reads like a sync of one stream after another. */
    int64_t free_from_ns = (int64_t)map_get(&tracee->thread_ends, form.thread);
    Call call = {tracee_time(tracee, record->start_ns), tracee_time(tracee, record->end_ns),
                 trace_intern_call_form(trace, &form)};
    call.start_ns = MAX(call.start_ns, free_from_ns);
    call.end_ns = MAX(call.end_ns, call.start_ns);
    map_put(&tracee->thread_ends, form.thread, (uint64_t)call.end_ns);
    Id id = TABLE_ADD(trace->calls, call);
    remember(tracee, record, id);
    if (form.kind == CALL_GRAPH_LAUNCH && form.result == 0 && !(form.flags & CALL_CAPTURED))
        graphs_launched(tracee, record->target, id);
}

#include "formats/kineto/kineto.h"

#include <string.h>

#include "formats/draft/draft.h"
#include "formats/draft/python.h"
#include "formats/kineto/events.h"

/* A file is of one process: on GPU events `pid` is the device, so they could not name another. */
enum { PROCESS = 1 };

#define NO_ID UINT32_MAX /* also written as -1 */

typedef struct {
    Draft draft;
    Trace *trace;
    ARRAY(Device) gpus;
    Map process_names, thread_names; /* by pid, and by pid and tid */
    bool has_other_pids;
} Kineto;

typedef struct {
    const Record *record;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
} Event;

static uint32_t number_of(const Record *record, Field field)
{
    return (uint32_t)record_number(record, field, 0);
}

/* A pthread_t cut to 32 bits, which some versions write as signed and as unsigned. */
static Id thread_of(Kineto *kineto, const Event *event)
{
    return draft_thread(&kineto->draft, PROCESS, number_of(event->record, FIELD_TID));
}

static Id stream_of(Kineto *kineto, const Record *record, uint32_t number)
{
    int64_t device = record_number(record, FIELD_DEVICE, number_of(record, FIELD_PID));
    return draft_stream(&kineto->draft, PROCESS, (uint32_t)device, number_of(record, FIELD_CONTEXT),
                        number);
}

static void take_call(Kineto *kineto, const Event *event)
{
    CallForm form = draft_api(&kineto->draft, event->name);
    form.thread = thread_of(kineto, event);
    uint32_t *pid = &kineto->trace->processes.rows[PROCESS].pid;
    kineto->has_other_pids |= *pid && *pid != number_of(event->record, FIELD_PID);
    *pid = number_of(event->record, FIELD_PID);
    draft_add_call(&kineto->draft, event->start_ns, event->end_ns, &form,
                   number_of(event->record, FIELD_CORRELATION));
}

static void add_op(Kineto *kineto, const Event *event, OpForm *form)
{
    const Record *record = event->record;
    int64_t stream = record_number(record, FIELD_STREAM, number_of(record, FIELD_TID));
    form->stream = stream_of(kineto, record, (uint32_t)stream);
    form->bytes = (uint64_t)record_number(record, FIELD_BYTES, 0);
    form->graph_node = (uint64_t)record_number(record, FIELD_GRAPH_NODE, 0);
    draft_add_op(&kineto->draft, event->start_ns, event->end_ns, form,
                 number_of(record, FIELD_CORRELATION));
}

static void take_kernel(Kineto *kineto, const Event *event)
{
    OpForm form = {.kind = OP_KERNEL,
                   .name = trace_intern_text(kineto->trace, event->name),
                   .registers = number_of(event->record, FIELD_REGISTERS),
                   .shared_bytes = number_of(event->record, FIELD_SHARED_BYTES)};
    for (unsigned axis = 0; axis < 3; axis++) {
        form.grid[axis] = number_of(event->record, FIELD_GRID + axis);
        form.block[axis] = number_of(event->record, FIELD_BLOCK + axis);
    }
    add_op(kineto, event, &form);
}

/* The kind of memory that follows `marker` in "Memcpy HtoD (Pageable -> Device)". */
static MemoryKind memory_after(const char *name, const char *marker)
{
    static const char *const names[] = {[MEMORY_PAGEABLE] = "Pageable",
                                        [MEMORY_PINNED] = "Pinned",
                                        [MEMORY_DEVICE] = "Device",
                                        [MEMORY_ARRAY] = "Array",
                                        [MEMORY_MANAGED] = "Managed"};
    const char *at = strstr(name, marker);
    for (MemoryKind kind = MEMORY_PAGEABLE; at && kind < COUNT_OF(names); kind++)
        if (text_starts_with(at + strlen(marker), names[kind]))
            return kind;
    return MEMORY_UNKNOWN;
}

/* From "HtoD": host, device, array or peer. */
static Direction direction_of(const char *name)
{
    const char *to = strstr(name, "to");
    if (!to || to == name)
        return DIRECTION_NONE;
    if (to[-1] == 'H')
        return to[2] == 'H' ? DIRECTION_HOST : DIRECTION_UPLOAD;
    return to[2] == 'H' ? DIRECTION_DOWNLOAD : to[2] == 'P' ? DIRECTION_PEER : DIRECTION_DEVICE;
}

static void take_copy(Kineto *kineto, const Event *event)
{
    add_op(kineto, event,
           &(OpForm){.kind = OP_COPY,
                     .direction = direction_of(event->name),
                     .src_memory = memory_after(event->name, "("),
                     .dst_memory = memory_after(event->name, "-> ")});
}

static void take_memset(Kineto *kineto, const Event *event)
{
    add_op(kineto, event,
           &(OpForm){.kind = OP_MEMSET, .dst_memory = memory_after(event->name, "(")});
}

static uint32_t id_of(const Record *record, Field field)
{
    return (uint32_t)record_number(record, field, NO_ID);
}

static void take_sync(Kineto *kineto, const Event *event)
{
    const Record *record = event->record;
    DraftSync sync = {event->end_ns, PROCESS, number_of(record, FIELD_CORRELATION),
                      .context = number_of(record, FIELD_CONTEXT)};
    if (id_of(record, FIELD_STREAM) != NO_ID)
        sync.stream = stream_of(kineto, record, id_of(record, FIELD_STREAM));
    if (id_of(record, FIELD_EVENT) != NO_ID && id_of(record, FIELD_RECORD_STREAM) != NO_ID &&
        id_of(record, FIELD_RECORD_CORRELATION) != NO_ID) {
        sync.event = draft_event(&kineto->draft, PROCESS, id_of(record, FIELD_EVENT));
        sync.record_correlation = id_of(record, FIELD_RECORD_CORRELATION);
        sync.record_stream = stream_of(kineto, record, id_of(record, FIELD_RECORD_STREAM));
    }
    ARRAY_PUSH(kineto->draft.syncs, sync);
}

static void add_range(Kineto *kineto, const Event *event, RangeKind kind)
{
    Range range = {event->start_ns, event->end_ns, kind,
                   trace_intern_text(kineto->trace, event->name), thread_of(kineto, event)};
    TABLE_ADD(kineto->trace->ranges, range);
}

/* Before Python functions were events, an operator listed them: innermost first, parted by
 * semicolons. The user's own is enough for a site. */
static void take_call_stack(Kineto *kineto, const Event *event)
{
    Trace *trace = kineto->trace;
    for (const char *at = record_text(event->record, FIELD_CALL_STACK); *at; at += *at == ';') {
        size_t length = strcspn(at, ";");
        TextId name = trace_intern_bytes(trace, at, length);
        Frame frame = python_frame(trace, trace_text(trace, name));
        if (python_is_users(trace, &frame)) {
            TABLE_ADD(kineto->draft.python, (DraftPython){event->start_ns, event->end_ns, name,
                                                          thread_of(kineto, event)});
            return;
        }
        at += length;
    }
}

/* Before annotations had a category of their own, they were among the operators. */
static void take_operator(Kineto *kineto, const Event *event)
{
    add_range(kineto, event,
              text_starts_with(event->name, "ProfilerStep#") ? RANGE_NVTX : RANGE_OPERATOR);
    take_call_stack(kineto, event);
}

static void take_annotation(Kineto *kineto, const Event *event)
{
    add_range(kineto, event, RANGE_NVTX);
}

static void take_python(Kineto *kineto, const Event *event)
{
    /* Built-in methods come with their object's address. Most events are these, and the operator
     * beneath one says the same. */
    if (text_starts_with(event->name, "<built-in"))
        return;
    DraftPython python = {event->start_ns, event->end_ns,
                          trace_intern_text(kineto->trace, event->name), thread_of(kineto, event)};
    TABLE_ADD(kineto->draft.python, python);
}

static void take_overhead(Kineto *kineto, const Event *event)
{
    draft_add_overhead(&kineto->draft, event->start_ns, event->end_ns, event->name, 0);
}

static const struct {
    const char *name;
    void (*take)(Kineto *kineto, const Event *event);
} categories[] = {
    {"cuda_runtime", take_call},
    {"kernel", take_kernel},
    {"cpu_op", take_operator},
    {"python_function", take_python},
    {"cuda_driver", take_call},
    {"gpu_memcpy", take_copy},
    {"gpu_memset", take_memset},
    {"cuda_sync", take_sync},
    {"user_annotation", take_annotation},
    {"overhead", take_overhead},
    /* Until 2022. */
    {"Runtime", take_call},
    {"Kernel", take_kernel},
    {"Operator", take_operator},
    {"Memcpy", take_copy},
    {"Memset", take_memset},
};

static void take_metadata(Kineto *kineto, const Record *record)
{
    const char *what = record_text(record, FIELD_NAME);
    const char *name = record_text(record, FIELD_ARGUMENT_NAME);
    uint32_t pid = number_of(record, FIELD_PID);
    if (strcmp(what, "process_name") == 0) /* a process may have put arguments in its title */
        map_put(&kineto->process_names, pid,
                trace_intern_bytes(kineto->trace, name, strcspn(name, " ")));
    else if (strcmp(what, "thread_name") == 0)
        map_put(&kineto->thread_names, map_pair(pid, number_of(record, FIELD_TID)),
                trace_intern_text(kineto->trace, name));
}

static void take_event(void *user, const Record *record)
{
    Kineto *kineto = user;
    char phase = record_text(record, FIELD_PHASE)[0];
    if (phase == 'M')
        take_metadata(kineto, record);
    if (phase != 'X')
        return;
    Event event = {record, record_text(record, FIELD_NAME), record_number(record, FIELD_START, 0),
                   0};
    if (!record_has(record, FIELD_START) ||
        __builtin_add_overflow(event.start_ns, record_number(record, FIELD_DURATION, -1),
                               &event.end_ns))
        event.end_ns = INT64_MIN; /* the draft counts it among the impossible */
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (strcmp(record_text(record, FIELD_CATEGORY), categories[i].name) == 0) {
            categories[i].take(kineto, &event);
            return;
        }
    }
}

static void take_device(void *user, const Record *record)
{
    Kineto *kineto = user;
    uint32_t ordinal = (uint32_t)record_number(record, FIELD_DEVICE, (int64_t)kineto->gpus.count);
    Device gpu = {PROCESS,
                  ordinal,
                  ordinal,
                  trace_intern_text(kineto->trace, record_text(record, FIELD_NAME)),
                  .sm_count = number_of(record, FIELD_SM_COUNT),
                  .threads_per_sm = number_of(record, FIELD_THREADS_PER_SM),
                  .registers_per_sm = number_of(record, FIELD_REGISTERS),
                  .shared_bytes_per_sm = number_of(record, FIELD_SHARED_BYTES)};
    ARRAY_PUSH(kineto->gpus, gpu);
}

/* Names and devices may come before or after the events that use them. */
static void describe_process(Kineto *kineto)
{
    Trace *trace = kineto->trace;
    Process *process = &trace->processes.rows[PROCESS];
    process->framework = trace_intern_text(trace, "PyTorch");
    process->name = (TextId)map_get(&kineto->process_names, process->pid);
    trace_info(trace)->program = process->name;
    if (kineto->has_other_pids)
        trace_note(trace, "The file mixes several processes, whose GPU work cannot be told apart; "
                          "open their own files together instead.");
    TABLE_EACH (id, trace->threads) {
        Thread *thread = &trace->threads.rows[id];
        thread->name =
            (TextId)map_get(&kineto->thread_names, map_pair(process->pid, (uint32_t)thread->tid));
    }
    for (size_t i = 0; i < kineto->gpus.count; i++) {
        const Device *gpu = &kineto->gpus.items[i];
        Id device = draft_find_device(&kineto->draft, PROCESS, gpu->ordinal);
        if (device)
            trace->devices.rows[device] = *gpu;
    }
}

bool kineto_load(Trace *trace, const char *path, Progress *progress, Error *err)
{
    Kineto kineto = {.trace = trace};
    draft_init(&kineto.draft, trace, SOURCE_KINETO);
    draft_process(&kineto.draft, 0);
    EventReader reader = {take_event, take_device, .user = &kineto};
    bool ok = events_read(&reader, path, progress, err);
    if (ok) {
        trace_info(trace)->origin_ns = reader.base_time_ns;
        describe_process(&kineto);
        draft_finish(&kineto.draft);
    } else {
        trace_free(trace);
    }
    draft_free(&kineto.draft);
    free(kineto.gpus.items);
    map_free(&kineto.process_names);
    map_free(&kineto.thread_names);
    return ok;
}

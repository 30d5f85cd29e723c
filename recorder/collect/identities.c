/* Texts, processes, threads, devices and streams. */
#include <string.h>

#include "base/text.h"
#include "collect/tracee.h"

/* Values of Recording.texts point into the trace's arena: most texts are mangled names or paths,
 * which the trace itself never needs. */
const char *identities_text(const Tracee *tracee, uint64_t key)
{
    const char *text = (const char *)(uintptr_t)map_get(&tracee->recording->texts, key);
    return text ? text : "";
}

static void take_text(Tracee *tracee, const SpoolText *record)
{
    if (map_get(&tracee->recording->texts, record->key))
        return;
    size_t size_bytes = strlen(record->text) + 1;
    char *copy = memcpy(arena_alloc(&tracee->trace->arena, size_bytes), record->text, size_bytes);
    map_put(&tracee->recording->texts, record->key, (uintptr_t)copy);
}

Id identities_process(Tracee *tracee)
{
    if (!tracee->process) {
        Process process = {.pid = tracee->reader.file.pid,
                           .name = trace_intern_text(tracee->trace, tracee->reader.file.name)};
        tracee->process = TABLE_ADD(tracee->trace->processes, process);
    }
    return tracee->process;
}

Id identities_thread(Tracee *tracee, uint32_t tid)
{
    Id id = (Id)map_get(&tracee->threads, tid);
    if (!id) {
        Thread thread = {identities_process(tracee), (TextId)map_get(&tracee->thread_names, tid),
                         tid};
        id = TABLE_ADD(tracee->trace->threads, thread);
        map_put(&tracee->threads, tid, id);
    }
    return id;
}

static void name_thread(Tracee *tracee, const SpoolText *record)
{
    /* A thread that was never named has the first 15 bytes of its program's name. */
    if (strncmp(record->text, tracee->reader.file.name, 15) == 0)
        return;
    TextId name = trace_intern_text(tracee->trace, record->text);
    map_put(&tracee->thread_names, record->key, name);
    Id id = (Id)map_get(&tracee->threads, record->key);
    if (id)
        tracee->trace->threads.rows[id].name = name;
}

static Id device_with(Tracee *tracee, uint32_t ordinal)
{
    Id id = (Id)map_get(&tracee->devices, ordinal);
    if (!id) {
        Device device = {.process = identities_process(tracee), .ordinal = ordinal};
        id = TABLE_ADD(tracee->trace->devices, device);
        map_put(&tracee->devices, ordinal, id);
    }
    return id;
}

static void take_device(Tracee *tracee, const SpoolDevice *record)
{
    Map *gpus = &tracee->recording->gpus;
    if (!map_get(gpus, record->identity))
        map_put(gpus, record->identity, gpus->count + 1);
    Id id = device_with(tracee, record->ordinal);
    map_put(&tracee->contexts, record->context, id);
    tracee->trace->devices.rows[id] =
        (Device){tracee->process,
                 record->ordinal,
                 (uint32_t)map_get(gpus, record->identity),
                 trace_intern_bytes(tracee->trace, record->name, sizeof record->name),
                 record->sm_count,
                 record->threads_per_sm,
                 record->blocks_per_sm,
                 record->registers_per_sm,
                 record->shared_bytes_per_sm,
                 record->copy_engines,
                 record->link_bytes_per_s};
}

static void apply_kind(Tracee *tracee, uint64_t key)
{
    Id id = (Id)map_get(&tracee->streams, key);
    uint64_t known = map_get(&tracee->stream_kinds, key);
    if (id) {
        tracee->trace->streams.rows[id].kind = (StreamKind)(uint32_t)known;
        tracee->trace->streams.rows[id].priority = (int32_t)(known >> 32);
    }
}

Id identities_stream(Tracee *tracee, SpoolStreamId id)
{
    uint64_t key = map_pair(id.context, id.number);
    Id stream = (Id)map_get(&tracee->streams, key);
    if (stream || !id.context)
        return stream;
    Id device = (Id)map_get(&tracee->contexts, id.context);
    Stream row = {.device = device ? device : device_with(tracee, 0),
                  .context = id.context,
                  .number = id.number};
    stream = TABLE_ADD(tracee->trace->streams, row);
    map_put(&tracee->streams, key, stream);
    apply_kind(tracee, key);
    return stream;
}

Id identities_migration_stream(Tracee *tracee, uint32_t ordinal)
{
    uint64_t key = map_pair(0, ordinal) + 1; /* in context 0, which no real stream is */
    if (!map_get(&tracee->streams, key)) {
        Stream row = {.device = device_with(tracee, ordinal),
                      .name = trace_intern_text(tracee->trace, "unified memory")};
        map_put(&tracee->streams, key, TABLE_ADD(tracee->trace->streams, row));
    }
    return (Id)map_get(&tracee->streams, key);
}

static void take_stream(Tracee *tracee, const SpoolStream *record)
{
    uint64_t key = map_pair(record->id.context, record->id.number);
    StreamKind known = (StreamKind)(uint32_t)map_get(&tracee->stream_kinds, key);
    /* CUPTI calls a per-thread stream blocking: only its handle tells more. */
    if (record->kind == STREAM_UNKNOWN || known == STREAM_PER_THREAD || known == STREAM_LEGACY)
        return;
    map_put(&tracee->stream_kinds, key, map_pair((uint32_t)record->priority, record->kind));
    apply_kind(tracee, key);
}

static void take_setting(Tracee *tracee, const char *text)
{
    size_t name_length = strcspn(text, "=");
    Setting setting = {
        identities_process(tracee), trace_intern_bytes(tracee->trace, text, name_length),
        trace_intern_text(tracee->trace, text + name_length + (text[name_length] != '\0'))};
    TABLE_ADD(tracee->trace->settings, setting);
}

void identities_take(Tracee *tracee, const SpoolHead *head)
{
    const SpoolText *text = (const SpoolText *)head;
    const SpoolStream *stream = (const SpoolStream *)head;
    Id named;
    switch (head->type) {
    case SPOOL_TEXT:
        take_text(tracee, text);
        break;
    case SPOOL_PROBLEM:
        trace_note(tracee->trace, "%s", text->text);
        break;
    case SPOOL_SETTING:
        take_setting(tracee, text->text);
        break;
    case SPOOL_THREAD:
        name_thread(tracee, text);
        break;
    case SPOOL_DEVICE:
        take_device(tracee, (const SpoolDevice *)head);
        break;
    case SPOOL_STREAM:
        take_stream(tracee, stream);
        break;
    default:
        named = identities_stream(tracee, stream->id);
        if (named)
            tracee->trace->streams.rows[named].name =
                trace_intern_text(tracee->trace, identities_text(tracee, stream->name));
    }
}

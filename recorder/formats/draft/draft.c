#include "formats/draft/draft.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "formats/draft/api.h"
#include "formats/draft/steps.h"
#include "trace/labels.h"
#include "trace/result_names.h"

void draft_init(Draft *draft, Trace *trace, Source source)
{
    trace_init(trace);
    trace_info(trace)->source = source;
    *draft = (Draft){.trace = trace};
    trace_init(&draft->forms);
    tables_init(&draft->calls, sizeof draft->calls);
    tables_init(&draft->python, sizeof draft->python);
}

void draft_free(Draft *draft)
{
    trace_free(&draft->forms);
    free(draft->calls.rows);
    free(draft->python.rows);
    free(draft->syncs.items);
    Map *maps[] = {&draft->apis,    &draft->processes, &draft->devices,
                   &draft->threads, &draft->streams,   &draft->events};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}

static uint64_t key_in_process(Id process, uint64_t key)
{
    return hash_bytes((uint64_t[]){process, key}, 2 * sizeof key);
}

static Id remember(Map *map, uint64_t key, Id id)
{
    map_put(map, key, id);
    return id;
}

Id draft_find_process(const Draft *draft, uint32_t pid)
{
    return (Id)map_get(&draft->processes, pid);
}

Id draft_find_device(const Draft *draft, Id process, uint32_t ordinal)
{
    return (Id)map_get(&draft->devices, map_pair(process, ordinal));
}

Id draft_find_thread(const Draft *draft, Id process, int64_t tid)
{
    return (Id)map_get(&draft->threads, key_in_process(process, (uint64_t)tid));
}

Id draft_find_stream(const Draft *draft, Id process, uint32_t context, uint32_t number)
{
    return (Id)map_get(&draft->streams, key_in_process(process, map_pair(context, number)));
}

Id draft_process(Draft *draft, uint32_t pid)
{
    Id id = draft_find_process(draft, pid);
    return id ? id
              : remember(&draft->processes, pid,
                         TABLE_ADD(draft->trace->processes, (Process){.pid = pid}));
}

static Id draft_device(Draft *draft, Id process, uint32_t ordinal)
{
    Id id = draft_find_device(draft, process, ordinal);
    if (id)
        return id;
    Device device = {.process = process, .ordinal = ordinal, .gpu = ordinal};
    return remember(&draft->devices, map_pair(process, ordinal),
                    TABLE_ADD(draft->trace->devices, device));
}

Id draft_thread(Draft *draft, Id process, int64_t tid)
{
    Id id = draft_find_thread(draft, process, tid);
    return id ? id
              : remember(&draft->threads, key_in_process(process, (uint64_t)tid),
                         TABLE_ADD(draft->trace->threads, (Thread){process, .tid = tid}));
}

Id draft_stream(Draft *draft, Id process, uint32_t ordinal, uint32_t context, uint32_t number)
{
    /* Work outside any context, such as migrations, is told apart by its device. */
    uint64_t key = context ? key_in_process(process, map_pair(context, number))
                           : ~key_in_process(process, map_pair(ordinal, number));
    Id id = (Id)map_get(&draft->streams, key);
    if (id)
        return id;
    Stream stream = {draft_device(draft, process, ordinal), .context = context, .number = number};
    return remember(&draft->streams, key, TABLE_ADD(draft->trace->streams, stream));
}

uint32_t draft_event(Draft *draft, Id process, uint32_t number)
{
    Id id = (Id)map_get(&draft->events, map_pair(process, number));
    return id ? id
              : remember(&draft->events, map_pair(process, number), (Id)draft->events.count + 1);
}

CallForm draft_api(Draft *draft, const char *name)
{
    uint64_t key = hash_bytes(name, strlen(name));
    Id id = (Id)map_get(&draft->apis, key);
    if (!id) {
        CallForm form = api_describe(draft->trace, name);
        id = remember(&draft->apis, key, trace_intern_call_form(&draft->forms, &form));
    }
    return draft->forms.call_forms.rows[id];
}

void draft_add_call(Draft *draft, int64_t start_ns, int64_t end_ns, const CallForm *form,
                    uint32_t correlation)
{
    Id id = trace_intern_call_form(&draft->forms, form);
    TABLE_ADD(draft->calls, (DraftCall){start_ns, end_ns, id, correlation});
}

void draft_add_op(Draft *draft, int64_t start_ns, int64_t end_ns, OpForm *form,
                  uint32_t correlation)
{
    if (form->kind == OP_COPY)
        form->name = trace_intern_text(draft->trace, labels_copy_name(form->direction));
    else if (!form->name)
        form->name = trace_intern_text(draft->trace, op_kind_labels[form->kind]);
    Id id = trace_intern_op_form(draft->trace, form);
    TABLE_ADD(draft->trace->ops, (Op){start_ns, end_ns, id, correlation});
}

void draft_add_overhead(Draft *draft, int64_t start_ns, int64_t end_ns, const char *name, Id thread)
{
    RangeKind kind = RANGE_TRACING;
    if (strcasestr(name, "loading") || strcasestr(name, "compil") || strstr(name, "JIT"))
        kind = RANGE_MODULE_LOAD;
    else if (strcasestr(name, "command buffer full"))
        kind = RANGE_QUEUE_FULL;
    else if (!*name || strcasestr(name, "unknown"))
        return;
    TextId text = trace_intern_text(draft->trace, name);
    TABLE_ADD(draft->trace->ranges, (Range){start_ns, end_ns, kind, text, thread});
}

/* A profiler that is older than CUDA has no name for new calls. What one ran tells its kind. */
static void infer_kind(CallForm *form, OpKind op)
{
    static const CallKind kinds[] = {[OP_KERNEL] = CALL_LAUNCH,
                                     [OP_COPY] = CALL_COPY,
                                     [OP_MEMSET] = CALL_MEMSET,
                                     [OP_CALLBACK] = CALL_HOST_FUNCTION,
                                     [OP_GRAPH] = CALL_GRAPH_LAUNCH};
    form->kind = kinds[op];
    form->flags |= op == OP_COPY || op == OP_MEMSET ? CALL_ASYNC : 0;
}

/* Gives the trace its calls, now that all of each form is known. */
static void add_calls(const Draft *draft, const CallDetail *details)
{
    Trace *trace = draft->trace;
    table_reserve(&trace->calls.any, draft->calls.count, sizeof(Call));
    TABLE_EACH (call, draft->calls) {
        CallForm form = *draft_call_form(draft, call);
        form.result_name = result_names_find(trace, form.result, form.flags & API_DRIVER);
        form.flags = (form.flags & ~(uint32_t)API_FLAGS) | details[call].flags;
        if (form.kind == CALL_OTHER && details[call].op &&
            !text_starts_with(trace_text(trace, form.name), "cu"))
            infer_kind(&form, trace_op_form(trace, details[call].op)->kind);
        form.stream = details[call].stream;
        form.event = details[call].event;
        form.stack = details[call].stack;
        const DraftCall *row = &draft->calls.rows[call];
        Id id = trace_intern_call_form(trace, &form);
        TABLE_ADD(trace->calls, (Call){row->start_ns, row->end_ns, id});
    }
}

void draft_finish(Draft *draft)
{
    clock_settle(draft);
    CallDetail *details = calls_join(draft);
    sites_assign(draft, details);
    tables_free(&draft->python, sizeof draft->python); /* the largest part, so as soon as can be */
    add_calls(draft, details);
    free(details);
    gaps_note(draft);
}

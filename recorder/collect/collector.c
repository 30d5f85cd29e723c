#include "collect/collector.h"

#include <dirent.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "collect/losses.h"
#include "collect/tracee.h"

/* What the replay takes off a launch for tracing. It adds 1.5 to 2 us on an H100: see
 * docs/performance.md. */
enum { CALL_COST_NS = 1500 };

/* How long work waits for its call, which is written only when it returns. */
#define CALL_WAIT_NS (10 * (int64_t)1000000000)

struct Collector {
    char *folder;
    Recording recording;
    ARRAY(Tracee *) tracees;
    Map known_files;
    ARRAY(SortItem) order;
};

Collector *collector_open(const char *folder, const SpoolControl *control, Trace *trace)
{
    Collector *collector = memory_zeroed(1, sizeof *collector);
    collector->folder = memory_copy_text(folder);
    collector->recording = (Recording){.trace = trace, .control = control};
    *trace_info(trace) = (Info){
        .source = SOURCE_RECORDED,
        .has = TRACE_HAS_ADDRESSES | TRACE_HAS_EVENTS | TRACE_HAS_OBSERVATIONS,
        .program = trace_intern_bytes(trace, control->program, sizeof control->program),
        .cut_short = true,
        .origin_ns = control->origin_ns,
        .call_cost_ns = CALL_COST_NS,
    };
    return collector;
}

static int is_spool_file(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, SPOOL_SUFFIX);
}

static void find_new_processes(Collector *collector)
{
    struct dirent **entries;
    int count = scandir(collector->folder, &entries, is_spool_file, versionsort);
    for (int i = 0; i < count; i++) {
        uint64_t key = hash_bytes(entries[i]->d_name, strlen(entries[i]->d_name));
        if (!map_get(&collector->known_files, key)) {
            map_put(&collector->known_files, key, 1);
            Text path = {0};
            text_printf(&path, "%s/%s", collector->folder, entries[i]->d_name);
            Tracee *tracee = memory_zeroed(1, sizeof *tracee);
            tracee->recording = &collector->recording;
            tracee->trace = collector->recording.trace;
            tracee->reader.path = path.bytes;
            ARRAY_PUSH(collector->tracees, tracee);
        }
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static SpoolHead *record_at(const Tracee *tracee, size_t at)
{
    return (SpoolHead *)(tracee->waiting.items + at);
}

/* Records that define things are taken as they come. Returns false for any other. */
static bool take_definition(Tracee *tracee, const SpoolHead *head)
{
    if (head->type == SPOOL_MODULE)
        stacks_take_module(tracee, (const SpoolModule *)head);
    else if (head->type == SPOOL_STACK)
        stacks_take(tracee, (const SpoolStack *)head);
    else if (head->type == SPOOL_OP_FORM)
        work_take_form(tracee, (const SpoolOpForm *)head);
    else if (head->type <= SPOOL_STREAM_NAME)
        identities_take(tracee, head);
    else
        return false;
    return true;
}

static bool needs_call(const SpoolHead *head)
{
    return head->type == SPOOL_OP || head->type == SPOOL_CALLBACK ||
           head->type == SPOOL_SOURCE_CHANGED || head->type == SPOOL_DATA_CHANGED;
}

/* When a record took effect. Every record that is not a definition starts with a time. */
static int64_t time_of(const SpoolHead *head)
{
    const SpoolCall *call = (const SpoolCall *)head;
    /* Another thread may be given the memory before the free returns. */
    if (head->type == SPOOL_CALL && call->kind != CALL_FREE)
        return MAX(call->end_ns, call->start_ns);
    return *(const int64_t *)(head + 1);
}

static bool take_timed(Tracee *tracee, const SpoolHead *head, bool may_wait)
{
    if (needs_call(head))
        return work_take(tracee, head, may_wait);
    if (head->type == SPOOL_CALL)
        calls_take(tracee, (const SpoolCall *)head);
    else if (head->type == SPOOL_EVENT)
        calls_take_event(tracee, (const SpoolEvent *)head);
    else if (head->type == SPOOL_RANGE)
        ranges_take(tracee, (const SpoolRange *)head);
    else if (head->type == SPOOL_GRAPH)
        graphs_take(tracee, (const SpoolGraph *)head);
    else
        work_take_pages(tracee, (const SpoolPages *)head);
    return true;
}

/* Takes, in order of time, the waiting records from before `until_ns` that do or do not need a
 * call. A record that is taken loses its type. */
static void take_in_order(Collector *collector, Tracee *tracee, bool work, int64_t until_ns)
{
    collector->order.count = 0;
    for (size_t at = 0; at < tracee->waiting.count; at += record_at(tracee, at)->size_bytes / 8U) {
        SpoolHead *head = record_at(tracee, at);
        if (head->type && take_definition(tracee, head))
            head->type = 0;
        if (head->type && needs_call(head) == work && time_of(head) <= until_ns)
            ARRAY_PUSH(collector->order, (SortItem){time_of(head), (uint32_t)at});
    }
    sort_items(collector->order.items, collector->order.count);
    for (size_t i = 0; i < collector->order.count; i++) {
        SpoolHead *head = record_at(tracee, collector->order.items[i].id);
        if (take_timed(tracee, head,
                       until_ns != INT64_MAX && time_of(head) > until_ns - CALL_WAIT_NS))
            head->type = 0;
    }
}

static void drop_taken(Tracee *tracee)
{
    size_t kept = 0;
    for (size_t at = 0, words; at < tracee->waiting.count; at += words) {
        words = record_at(tracee, at)->size_bytes / 8U;
        if (record_at(tracee, at)->type) {
            memmove(record_at(tracee, kept), record_at(tracee, at), words * 8);
            kept += words;
        }
    }
    tracee->waiting.count = kept;
}

/* Threads are read one after another, so a record may be here before one of another thread that it
 * depends on. But all that led up to a record from before the read began was committed by then. */
static void drain(Collector *collector, bool last)
{
    int64_t until_ns = last ? INT64_MAX : spool_now_ns();
    find_new_processes(collector);
    for (size_t i = 0; i < collector->tracees.count; i++) {
        Tracee *tracee = collector->tracees.items[i];
        spool_read(&tracee->reader, last, &tracee->waiting);
        take_in_order(collector, tracee, false, until_ns);
        take_in_order(collector, tracee, true, until_ns);
        drop_taken(tracee);
    }
}

void collector_drain(Collector *collector)
{
    drain(collector, false);
}

static int64_t last_moment_ns(const Trace *trace)
{
    int64_t start_ns, end_ns;
    trace_span(trace, &start_ns, &end_ns);
    TABLE_EACH (call, trace->calls)
        end_ns = MAX(end_ns, trace->calls.rows[call].end_ns);
    return end_ns;
}

void collector_finish(Collector *collector)
{
    Recording *recording = &collector->recording;
    Trace *trace = recording->trace;
    drain(collector, true);
    work_add_host_copies(recording);
    TABLE_EACH (stack, trace->stacks)
        trails_settle(&recording->trails, trace, stack);

    Info *info = trace_info(trace);
    info->cut_short = false;
    if (recording->control->trigger == TRIGGER_NONE && !control_closed_early(recording->control))
        info->has |= TRACE_HAS_WHOLE_RUN;
    int64_t end_ns = last_moment_ns(trace);
    for (size_t i = 0; i < collector->tracees.count; i++) {
        ranges_close_all(collector->tracees.items[i], end_ns);
        losses_note_process(trace, &collector->tracees.items[i]->reader, recording->control);
    }
    losses_note_work(trace, recording->control, recording->untimed_ops);
}

bool collector_saw_cuda(const Collector *collector)
{
    for (size_t i = 0; i < collector->tracees.count; i++)
        if (collector->tracees.items[i]->reader.file.traces_cuda)
            return true;
    return false;
}

static void free_tracee(Tracee *tracee)
{
    Map *maps[] = {&tracee->threads,      &tracee->thread_names, &tracee->contexts,
                   &tracee->devices,      &tracee->streams,      &tracee->stream_kinds,
                   &tracee->stacks,       &tracee->api_names,    &tracee->event_by_handle,
                   &tracee->thread_ends,  &tracee->call_pages,   &tracee->op_form_by_key,
                   &tracee->kernel_names, &tracee->originals,    &tracee->host_node_by_id,
                   &tracee->graph_nodes,  &tracee->open_scopes};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    for (size_t i = 0; i < tracee->host_nodes.count; i++)
        free(tracee->host_nodes.items[i].launches.items);
    void *arrays[] = {
        tracee->waiting.items,       tracee->mappings.items,      tracee->blocks.starts.items,
        tracee->blocks.slots.items,  tracee->blocks.vacant.items, tracee->events.items,
        tracee->calls.items,         tracee->op_forms.items,      tracee->host_nodes.items,
        tracee->graph_members.items, tracee->open_ranges.items,   tracee->milestones.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    spool_reader_free(&tracee->reader);
    free(tracee);
}

void collector_close(Collector *collector)
{
    Recording *recording = &collector->recording;
    for (size_t i = 0; i < collector->tracees.count; i++)
        free_tracee(collector->tracees.items[i]);
    for (size_t i = 0; i < recording->modules.count; i++) {
        binary_close(recording->modules.items[i].binary);
        map_free(&recording->modules.items[i].steps_at);
        free(recording->modules.items[i].steps.items);
    }
    free(recording->modules.items);
    free(recording->host_copies.items);
    trails_free(&recording->trails);
    map_free(&recording->module_by_file);
    map_free(&recording->gpus);
    map_free(&recording->texts);
    map_free(&collector->known_files);
    free(collector->tracees.items);
    free(collector->order.items);
    free(collector->folder);
    free(collector);
}

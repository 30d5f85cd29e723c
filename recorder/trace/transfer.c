#include "trace/transfer.h"

typedef struct {
    Trace *to;
    const Trace *from;
    const Transfer *transfer;
    /* What to add to the ids of tables that are copied whole. */
    Id processes, devices, threads, streams;
    /* By old id, the new one; 0 until it is needed. */
    Id *texts, *frames, *stacks, *call_forms, *op_forms, *calls;
    Map events;
    uint32_t last_event;
} Copy;

static Id moved(Id id, Id offset)
{
    return id ? id + offset : 0;
}

static TextId copy_text(Copy *copy, TextId text)
{
    if (text && !copy->texts[text])
        copy->texts[text] = trace_intern_text(copy->to, trace_text(copy->from, text));
    return copy->texts[text];
}

static Id copy_frame(Copy *copy, Id innermost)
{
    ARRAY(Id) missing = {0};
    for (Id id = innermost; id && !copy->frames[id]; id = copy->from->frames.rows[id].caller)
        ARRAY_PUSH(missing, id);
    while (missing.count > 0) {
        Id id = missing.items[--missing.count];
        Frame frame = copy->from->frames.rows[id];
        frame.function = copy_text(copy, frame.function);
        frame.file = copy_text(copy, frame.file);
        frame.module = copy_text(copy, frame.module);
        frame.caller = copy->frames[frame.caller];
        copy->frames[id] = trace_intern_frame(copy->to, &frame);
    }
    free(missing.items);
    return copy->frames[innermost];
}

static Id copy_stack(Copy *copy, Id id)
{
    if (!id || copy->stacks[id])
        return copy->stacks[id];
    Stack stack = copy->from->stacks.rows[id];
    stack.frame = copy_frame(copy, stack.frame);
    if (stack.site) {
        Site site = copy->from->sites.rows[stack.site];
        site.file = copy_text(copy, site.file);
        site.function = copy_text(copy, site.function);
        site.library = copy_text(copy, site.library);
        stack.site = trace_intern_site(copy->to, &site);
    }
    return copy->stacks[id] = trace_intern_stack(copy->to, &stack);
}

static uint32_t copy_event(Copy *copy, uint32_t event)
{
    if (event && !map_get(&copy->events, event))
        map_put(&copy->events, event, ++copy->last_event);
    return (uint32_t)map_get(&copy->events, event);
}

static Id copy_call_form(Copy *copy, Id id, Id accesses)
{
    if (!id || copy->call_forms[id])
        return copy->call_forms[id];
    CallForm form = copy->from->call_forms.rows[id];
    form.name = copy_text(copy, form.name);
    form.result_name = copy_text(copy, form.result_name);
    form.thread = moved(form.thread, copy->threads);
    form.stream = moved(form.stream, copy->streams);
    form.stack = copy_stack(copy, form.stack);
    form.event = copy_event(copy, form.event);
    form.first_access = accesses;
    return copy->call_forms[id] = trace_intern_call_form(copy->to, &form);
}

static Id copy_op_form(Copy *copy, Id id)
{
    if (!id || copy->op_forms[id])
        return copy->op_forms[id];
    OpForm form = copy->from->op_forms.rows[id];
    form.name = copy_text(copy, form.name);
    form.stream = moved(form.stream, copy->streams);
    form.thread = moved(form.thread, copy->threads);
    return copy->op_forms[id] = trace_intern_op_form(copy->to, &form);
}

static void copy_processes(Copy *copy)
{
    const Trace *from = copy->from;
    TABLE_EACH (id, from->processes) {
        Process process = from->processes.rows[id];
        process.name = copy_text(copy, process.name);
        process.framework = copy_text(copy, process.framework);
        TABLE_ADD(copy->to->processes, process);
    }
    TABLE_EACH (id, from->settings) {
        const Setting *row = &from->settings.rows[id];
        Setting setting = {moved(row->process, copy->processes), copy_text(copy, row->name),
                           copy_text(copy, row->value)};
        TABLE_ADD(copy->to->settings, setting);
    }
    TABLE_EACH (id, from->threads) {
        Thread thread = from->threads.rows[id];
        thread.process = moved(thread.process, copy->processes);
        thread.name = copy_text(copy, thread.name);
        TABLE_ADD(copy->to->threads, thread);
    }
    TABLE_EACH (id, from->graph_edges) {
        GraphEdge edge = from->graph_edges.rows[id];
        edge.process = moved(edge.process, copy->processes);
        TABLE_ADD(copy->to->graph_edges, edge);
    }
}

static void copy_devices(Copy *copy)
{
    const Trace *from = copy->from;
    uint32_t first_gpu = 0;
    TABLE_EACH (id, copy->to->devices)
        first_gpu = MAX(first_gpu, copy->to->devices.rows[id].gpu + 1);
    TABLE_EACH (id, from->devices) {
        Device device = from->devices.rows[id];
        device.process = moved(device.process, copy->processes);
        device.name = copy_text(copy, device.name);
        device.gpu += first_gpu;
        TABLE_ADD(copy->to->devices, device);
    }
    TABLE_EACH (id, from->streams) {
        Stream stream = from->streams.rows[id];
        stream.device = moved(stream.device, copy->devices);
        stream.name = copy_text(copy, stream.name);
        TABLE_ADD(copy->to->streams, stream);
    }
}

/* Copies, in their order, the accesses of the chosen calls. Returns the new ids by the old. Forms
 * may share accesses, and copying them form by form could take quadratic time. */
static Id *copy_accesses(Copy *copy)
{
    const Trace *from = copy->from;
    Id *ids = memory_zeroed((size_t)from->accesses.count + 2, sizeof *ids);
    TABLE_EACH (call, from->calls) {
        const CallForm *form = trace_call_form(from, call);
        if (!copy->transfer->calls || copy->transfer->calls[call])
            ids[form->first_access] = MAX(ids[form->first_access], form->access_count);
    }
    Id wanted = 0; /* up to here, `ids` has held how many begin at each access */
    for (Id id = 0; id <= from->accesses.count; id++) {
        wanted = MAX(wanted, ids[id]);
        ids[id] = wanted ? TABLE_ADD(copy->to->accesses, from->accesses.rows[id]) : 0;
        wanted -= wanted > 0;
    }
    return ids;
}

static void copy_work(Copy *copy)
{
    const Trace *from = copy->from;
    const Transfer *transfer = copy->transfer;
    int64_t shift_ns = transfer->shift_ns;
    Id *accesses = copy_accesses(copy);
    TABLE_EACH (id, from->calls) {
        const Call *row = &from->calls.rows[id];
        if (transfer->calls && !transfer->calls[id])
            continue;
        Id form =
            copy_call_form(copy, row->form, accesses[trace_call_form(from, id)->first_access]);
        copy->calls[id] = TABLE_ADD(copy->to->calls,
                                    (Call){row->start_ns + shift_ns, row->end_ns + shift_ns, form});
    }
    free(accesses);
    TABLE_EACH (id, from->ops) {
        const Op *row = &from->ops.rows[id];
        if (transfer->ops && !transfer->ops[id])
            continue;
        Op op = {row->start_ns + shift_ns, row->end_ns + shift_ns, copy_op_form(copy, row->form),
                 copy->calls[row->call]};
        TABLE_ADD(copy->to->ops, op);
    }
    TABLE_EACH (id, from->observations) {
        Observation seen = from->observations.rows[id];
        if (!copy->calls[seen.call])
            continue;
        seen.time_ns += shift_ns;
        seen.call = copy->calls[seen.call];
        seen.seen_by = copy->calls[seen.seen_by];
        seen.variable = copy_text(copy, seen.variable);
        TABLE_ADD(copy->to->observations, seen);
    }
}

/* Returns false if none of it is left. */
static bool cut_span(const Transfer *transfer, int64_t *start_ns, int64_t *end_ns)
{
    if (*end_ns < transfer->start_ns || *start_ns > transfer->end_ns)
        return false;
    *start_ns = MAX(*start_ns, transfer->start_ns) + transfer->shift_ns;
    *end_ns = MIN(*end_ns, transfer->end_ns) + transfer->shift_ns;
    return true;
}

static void copy_spans(Copy *copy)
{
    TABLE_EACH (id, copy->from->ranges) {
        Range range = copy->from->ranges.rows[id];
        if (!cut_span(copy->transfer, &range.start_ns, &range.end_ns))
            continue;
        range.name = copy_text(copy, range.name);
        range.thread = moved(range.thread, copy->threads);
        TABLE_ADD(copy->to->ranges, range);
    }
    TABLE_EACH (id, copy->from->faults) {
        Fault fault = copy->from->faults.rows[id];
        fault.process = moved(fault.process, copy->processes);
        if (cut_span(copy->transfer, &fault.start_ns, &fault.end_ns))
            TABLE_ADD(copy->to->faults, fault);
    }
}

static void copy_notes(Copy *copy)
{
    Map known = {0};
    TABLE_EACH (id, copy->to->notes)
        map_put(&known, copy->to->notes.rows[id].text, true);
    TABLE_EACH (id, copy->from->notes) {
        TextId text = copy_text(copy, copy->from->notes.rows[id].text);
        if (!map_get(&known, text))
            TABLE_ADD(copy->to->notes, (Note){text});
    }
    map_free(&known);
}

static Id *new_ids(Id count)
{
    return memory_zeroed((size_t)count + 1, sizeof(Id));
}

void trace_transfer(Trace *to, const Trace *from, const Transfer *transfer)
{
    Copy copy = {to,
                 from,
                 transfer,
                 .processes = to->processes.count,
                 .devices = to->devices.count,
                 .threads = to->threads.count,
                 .streams = to->streams.count,
                 .texts = new_ids(from->texts.count),
                 .frames = new_ids(from->frames.count),
                 .stacks = new_ids(from->stacks.count),
                 .call_forms = new_ids(from->call_forms.count),
                 .op_forms = new_ids(from->op_forms.count),
                 .calls = new_ids(from->calls.count)};
    TABLE_EACH (form, to->call_forms)
        copy.last_event = MAX(copy.last_event, to->call_forms.rows[form].event);
    copy_notes(&copy);
    copy_processes(&copy);
    copy_devices(&copy);
    copy_work(&copy);
    copy_spans(&copy);
    Id *maps[] = {copy.texts, copy.frames, copy.stacks, copy.call_forms, copy.op_forms, copy.calls};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        free(maps[i]);
    map_free(&copy.events);
}

void trace_init_like(Trace *trace, const Trace *model)
{
    trace_init(trace);
    Info *info = trace_info(trace);
    *info = *trace_info(model);
    info->program = trace_intern_text(trace, trace_text(model, info->program));
    info->spool = 0;
    info->analysed = false;
}

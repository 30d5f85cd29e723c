/* GPU operations, host callbacks and observations, each joined to its call. */
#include "collect/demangle.h"
#include "collect/tracee.h"
#include "trace/labels.h"

void work_take_form(Tracee *tracee, const SpoolOpForm *record)
{
    if (map_get(&tracee->op_form_by_key, record->key))
        return;
    ARRAY_PUSH(tracee->op_forms, (struct KnownForm){.record = *record});
    map_put(&tracee->op_form_by_key, record->key, tracee->op_forms.count);
}

static TextId name_of(Tracee *tracee, const SpoolOpForm *record)
{
    if (record->kind != OP_KERNEL)
        return trace_intern_text(tracee->trace, record->kind == OP_MEMSET
                                                    ? "memset"
                                                    : labels_copy_name(record->direction));
    if (!map_get(&tracee->kernel_names, record->name))
        map_put(&tracee->kernel_names, record->name,
                demangle_whole(tracee->trace, identities_text(tracee, record->name)));
    return (TextId)map_get(&tracee->kernel_names, record->name);
}

static Id form_of(Tracee *tracee, struct KnownForm *known)
{
    const SpoolOpForm *record = &known->record;
    if (!known->form) {
        OpForm form = {
            .bytes = record->bytes,
            .graph_node = graphs_original(tracee, record->graph_node),
            .kind = record->kind,
            .name = name_of(tracee, record),
            .stream = identities_stream(tracee, record->stream),
            .direction = record->direction,
            .src_memory = record->src_memory,
            .dst_memory = record->dst_memory,
            .channel = record->channel,
            .grid = {record->grid[0], record->grid[1], record->grid[2]},
            .block = {record->block[0], record->block[1], record->block[2]},
            .registers = record->registers,
            .shared_bytes = record->shared_bytes,
        };
        known->form = trace_intern_op_form(tracee->trace, &form);
    }
    return known->form;
}

static void add_op(Tracee *tracee, int64_t start_ns, int64_t end_ns, Id form, Id call)
{
    Op op = {tracee_time(tracee, start_ns), tracee_time(tracee, MAX(end_ns, start_ns)), form, call};
    if (tracee->trace->op_forms.rows[form].direction == DIRECTION_HOST)
        ARRAY_PUSH(tracee->recording->host_copies, op);
    else
        TABLE_ADD(tracee->trace->ops, op);
}

/* CUPTI's record of a host-to-host copy includes the wait for its stream, which would pass for
 * overlap. Once all work is known, each starts where the work ahead of it ended. */
void work_add_host_copies(Recording *recording)
{
    Trace *trace = recording->trace;
    Id last_other = trace->ops.count;
    if (recording->host_copies.count == 0)
        return;
    for (size_t i = 0; i < recording->host_copies.count; i++)
        TABLE_ADD(trace->ops, recording->host_copies.items[i]);
    SortItem *ends = memory_zeroed(trace->ops.count, sizeof *ends);
    TABLE_EACH (op, trace->ops)
        ends[op - 1] = (SortItem){trace->ops.rows[op].end_ns, op};
    sort_items(ends, trace->ops.count);

    int64_t *drained_ns = memory_zeroed((size_t)trace->streams.count + 1, sizeof *drained_ns);
    for (size_t i = 0; i < trace->ops.count; i++) {
        Op *op = &trace->ops.rows[ends[i].id];
        Id stream = trace->op_forms.rows[op->form].stream;
        if (ends[i].id > last_other)
            op->start_ns = MAX(op->start_ns, drained_ns[stream]);
        drained_ns[stream] = op->end_ns;
    }
    free(drained_ns);
    free(ends);
}

static void take_op(Tracee *tracee, const SpoolOp *record, Id call)
{
    Recording *recording = tracee->recording;
    uint64_t known = map_get(&tracee->op_form_by_key, record->form);
    if (!call && recording->control->trigger != TRIGGER_NONE)
        return; /* queued before the window opened */
    if (!known || record->start_ns == 0 || record->end_ns == 0) {
        recording->untimed_ops++;
        return;
    }
    Id form = form_of(tracee, &tracee->op_forms.items[known - 1]);
    add_op(tracee, record->start_ns, record->end_ns, form, call);
    const CallForm *issuer = trace_call_form(tracee->trace, call);
    if (issuer->kind == CALL_LAUNCH && issuer->stack)
        trails_of(&recording->trails, issuer->stack)->kernel =
            tracee->trace->op_forms.rows[form].name;
}

static void take_callback(Tracee *tracee, const SpoolCallback *record, Id call)
{
    TextId function = stacks_function_at(tracee, record->function);
    OpForm form = {
        .kind = OP_CALLBACK,
        .name = function ? function : trace_intern_text(tracee->trace, "host function"),
        .stream = trace_call_form(tracee->trace, call)->stream,
        .thread = identities_thread(tracee, record->head.tid),
        .graph_node = record->graph_node,
    };
    add_op(tracee, record->start_ns, record->end_ns, trace_intern_op_form(tracee->trace, &form),
           call);
}

static void take_source_change(Tracee *tracee, const SpoolSourceChange *record, Id call)
{
    TABLE_ADD(tracee->trace->observations,
              (Observation){.time_ns = tracee_time(tracee, record->time_ns),
                            .address = record->address,
                            .kind = OBSERVED_SOURCE_CHANGED,
                            .call = call,
                            .seen_by = calls_find(tracee, record->seen_by, record->time_ns)});
}

static void take_data_change(Tracee *tracee, const SpoolDataChange *record, Id call)
{
    Observation observation = {.time_ns = tracee_time(tracee, record->time_ns), .call = call};
    if (stacks_observe(tracee, &record->data, &observation))
        TABLE_ADD(tracee->trace->observations, observation);
}

bool work_take(Tracee *tracee, const SpoolHead *head, bool may_wait)
{
    const SpoolOp *op = (const SpoolOp *)head;
    const SpoolCallback *callback = (const SpoolCallback *)head;
    const SpoolSourceChange *source = (const SpoolSourceChange *)head;
    const SpoolDataChange *data = (const SpoolDataChange *)head;
    Id call = 0;
    switch (head->type) {
    case SPOOL_OP:
        call = calls_find(tracee, op->correlation, op->start_ns);
        if (call || !may_wait)
            take_op(tracee, op, call);
        break;
    case SPOOL_CALLBACK:
        call = callback->graph_node ? graphs_next_launch(tracee, callback->graph_node)
                                    : calls_find(tracee, callback->correlation, callback->start_ns);
        if (call)
            take_callback(tracee, callback, call);
        else if (!may_wait && tracee->recording->control->trigger == TRIGGER_NONE)
            tracee->recording->untimed_ops++;
        break;
    case SPOOL_SOURCE_CHANGED:
        call = may_wait && !calls_find(tracee, source->seen_by, source->time_ns)
                   ? 0
                   : calls_find(tracee, source->correlation, source->time_ns);
        if (call)
            take_source_change(tracee, source, call);
        break;
    default:
        call = calls_find(tracee, data->correlation, data->time_ns);
        if (call)
            take_data_change(tracee, data, call);
    }
    return call || !may_wait;
}

void work_take_pages(Tracee *tracee, const SpoolPages *record)
{
    if (record->direction == DIRECTION_NONE) {
        Fault fault = {tracee_time(tracee, record->start_ns),
                       tracee_time(tracee, MAX(record->end_ns, record->start_ns)), record->address,
                       identities_process(tracee), record->on_gpu};
        TABLE_ADD(tracee->trace->faults, fault);
        return;
    }
    OpForm form = {
        .bytes = record->bytes,
        .address = record->address,
        .kind = OP_COPY,
        .name = trace_intern_text(tracee->trace, labels_copy_name(record->direction)),
        .stream = identities_migration_stream(tracee, record->ordinal),
        .direction = record->direction,
        .src_memory = MEMORY_MANAGED,
        .dst_memory = MEMORY_MANAGED,
        .migration = true,
    };
    add_op(tracee, record->start_ns, record->end_ns, trace_intern_op_form(tracee->trace, &form), 0);
}

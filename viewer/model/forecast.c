#include "model/forecast.h"

#include "analysis/predict.h"

static void copy_table(AnyTable *to, const AnyTable *from, size_t row_bytes)
{
    table_reserve(to, from->count, row_bytes);
    memcpy(to->rows, from->rows, ((size_t)from->count + 1) * row_bytes);
    to->count = from->count;
}

static void copy_program(Trace *to, const Trace *from)
{
#define COPY(table) copy_table(&to->table.any, &from->table.any, sizeof *from->table.rows)
    COPY(infos);
    COPY(texts);
    COPY(processes);
    COPY(devices);
    COPY(threads);
    COPY(streams);
    COPY(frames);
    COPY(sites);
    COPY(stacks);
    COPY(call_forms);
    COPY(calls);
    COPY(op_forms);
    COPY(ops);
#undef COPY
}

static void revise_op(Trace *trace, Id op, Id stream, bool pinned)
{
    OpForm form = *trace_op_form(trace, op);
    form.stream = stream;
    if (pinned && form.src_memory == MEMORY_PAGEABLE)
        form.src_memory = MEMORY_PINNED;
    if (pinned && form.dst_memory == MEMORY_PAGEABLE)
        form.dst_memory = MEMORY_PINNED;
    if (memcmp(&form, trace_op_form(trace, op), sizeof form) != 0)
        trace->ops.rows[op].form = trace_intern_op_form(trace, &form);
}

Timeline *forecast_build(const Timeline *real, const bool *fixed, int64_t *saving_ns)
{
    Prediction prediction = {0};
    predict_timeline(&prediction, &real->trace, fixed);
    Trace trace;
    trace_init(&trace);
    copy_program(&trace, &real->trace);
    TABLE_EACH (op, trace.ops) {
        Op *row = &trace.ops.rows[op];
        row->start_ns = prediction.ops[op].start_ns;
        row->end_ns = prediction.ops[op].end_ns;
        revise_op(&trace, op, prediction.op_streams[op], prediction.pinned[op]);
    }
    TABLE_EACH (call, trace.calls) {
        trace.calls.rows[call].start_ns = prediction.calls[call].start_ns;
        trace.calls.rows[call].end_ns = prediction.calls[call].end_ns;
    }
    *saving_ns = prediction.saving_ns;
    predict_free(&prediction);
    return timeline_build(&trace, 1);
}

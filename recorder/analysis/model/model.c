#include "analysis/model/model.h"

#include <string.h>

#include "analysis/model/stages.h"
#include "base/sort.h"

/* Operations of other processes that may end between the one that is looked for and its effect. */
enum { STRANGER_LIMIT = 16 };

static void sort_endings(Model *model)
{
    const Trace *trace = model->trace;
    SortItem *items = memory_resize(NULL, trace->ops.count, sizeof *items);
    TABLE_EACH (op, trace->ops)
        items[op - 1] = (SortItem){trace->ops.rows[op].end_ns, op};
    model->by_end = sort_ids(items, trace->ops.count);
}

Id model_last_to_end(Model *model, Id process, int64_t after_ns, int64_t until_ns)
{
    const Trace *trace = model->trace;
    if (!model->by_end)
        sort_endings(model);
    Id low = 0, high = trace->ops.count;
    while (low < high) {
        Id middle = low + (high - low) / 2;
        if (trace->ops.rows[model->by_end[middle]].end_ns <= until_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (Id i = low; i > 0 && low - i < STRANGER_LIMIT; i--) {
        Id op = model->by_end[i - 1];
        const OpForm *form = trace_op_form(trace, op);
        if (trace->ops.rows[op].end_ns <= after_ns)
            break;
        if (!form->migration && trace_stream_process(trace, form->stream) == process)
            return op;
    }
    return 0;
}

void model_add_holder(Model *model, Id op)
{
    if (!model->ops[op].holds)
        map_put(&model->holders, op, model->holders.count + 1);
    model->ops[op].holds = true;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float sample_median(Sample *sample, float otherwise)
{
    if (sample->count < 3)
        return otherwise;
    qsort(sample->values, sample->count, sizeof *sample->values, compare_floats);
    return sample->values[sample->count / 2];
}

static bool *find_blocking_settings(const Trace *trace)
{
    bool *is_set = memory_zeroed((size_t)trace->processes.count + 1, sizeof *is_set);
    TABLE_EACH (id, trace->settings) {
        const Setting *setting = &trace->settings.rows[id];
        if (strcmp(trace_text(trace, setting->name), "CUDA_LAUNCH_BLOCKING") == 0)
            is_set[setting->process] = strcmp(trace_text(trace, setting->value), "1") == 0;
    }
    return is_set;
}

static Id find_closing_call(const Model *model)
{
    const Trace *trace = model->trace;
    Id closing = 0, i = trace->calls.count;
    while (i > 0 && !model->order.first_op[issue_call(&model->order, i - 1)])
        i--;
    Id thread = i ? trace_call_form(trace, issue_call(&model->order, i - 1))->thread : 0;
    for (; i > 0 && i <= trace->calls.count && !closing; i++) {
        Id call = issue_call(&model->order, i - 1);
        if (trace_call_form(trace, call)->thread == thread &&
            trace->calls.rows[call].end_ns >= model->end_ns)
            closing = call;
    }
    return model->calls[closing].blocked ? closing : 0;
}

void model_build(Model *model, IssueOrder order)
{
    const Trace *trace = order.trace;
    *model = (Model){.trace = trace,
                     .order = order,
                     .blocking_is_set = find_blocking_settings(trace),
                     .call_links = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Id)),
                     .assumed_streams = memory_zeroed((size_t)trace->calls.count + 1, sizeof(Id)),
                     .ops = memory_zeroed((size_t)trace->ops.count + 1, sizeof(OpTiming)),
                     .calls = memory_zeroed((size_t)trace->calls.count + 1, sizeof(CallTiming))};
    trace_span(trace, &model->start_ns, &model->end_ns);

    tables_init(&model->paces, sizeof model->paces);
    machine_init(&model->machine, trace);
    wiring_find(model);
    handoffs_find(model);
    timing_measure(model);
    delays_explain(model);
    free(model->by_end);
    model->by_end = NULL;
    model->closing_call = find_closing_call(model);
}

void model_free(Model *model)
{
    machine_free(&model->machine);
    free(model->blocking_is_set);
    free(model->call_links);
    free(model->assumed_streams);
    free(model->ops);
    free(model->calls);
    tables_free(&model->paces, sizeof model->paces);
    map_free(&model->holders);
    map_free(&model->barriers);
    map_free(&model->load_fences);
    map_free(&model->stalls);
    map_free(&model->tracing);
}

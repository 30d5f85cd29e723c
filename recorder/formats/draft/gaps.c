/* Says what an imported trace cannot show. */
#include "base/units.h"
#include "formats/draft/steps.h"

static void note_sites(Trace *trace)
{
    bool has[SITE_LABEL + 1] = {0};
    TABLE_EACH (site, trace->sites)
        has[trace->sites.rows[site].kind] = true;
    if (has[SITE_PYTHON])
        trace_note(trace,
                   "PyTorch mostly gives the line where a Python function begins, not the line of "
                   "the call inside it.");
    else if (has[SITE_NATIVE])
        trace_note(trace, "The file's call stacks name functions, but not source lines.");
    else
        trace_note(trace, "The file has no call stacks, so findings have no source lines.");
}

static void note_calls(Trace *trace)
{
    bool lacks_events = false, has_callbacks = false;
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (form->result || (form->flags & CALL_CAPTURED))
            continue;
        if (form->kind == CALL_EVENT_RECORD || form->kind == CALL_STREAM_WAIT)
            lacks_events |= !form->event || !form->stream;
        lacks_events |= form->kind == CALL_EVENT_SYNC && !form->event;
        has_callbacks |= form->kind == CALL_HOST_FUNCTION && !form->stream;
    }
    if (lacks_events)
        trace_note(trace, "The file does not name the event or the stream of some event records "
                          "and waits, so the order that they impose is unknown.");
    else
        trace_info(trace)->has |= TRACE_HAS_EVENTS;
    if (has_callbacks)
        trace_note(trace, "The file does not say when host functions ran, or in which stream.");
}

static void note_ops(Trace *trace)
{
    uint64_t orphans = 0;
    bool lacks_kinds = false, lacks_nodes = false;
    TABLE_EACH (op, trace->ops) {
        const OpForm *form = trace_op_form(trace, op);
        lacks_nodes |= form->kind == OP_GRAPH;
        orphans += !form->migration && !trace->ops.rows[op].call;
        lacks_kinds |= !form->migration && trace->streams.rows[form->stream].kind == STREAM_UNKNOWN;
    }
    if (lacks_kinds)
        trace_note(trace, "The file does not say which streams are blocking, so default-stream "
                          "barriers cannot be seen.");
    if (lacks_nodes)
        trace_note(trace,
                   "The file times each graph launch as a whole, without the work inside it.");
    if (orphans)
        trace_note(trace, "The file lacks the host call of %s of its %s GPU operations.",
                   units_count(orphans).text, units_count(trace->ops.count).text);
}

/* Without its kernels a run seems to wait for its copies. A few launches lack theirs in any file:
 * those that were queued when the tool stopped, and failures that PyTorch does not mark. */
static void note_lost_kernels(Trace *trace)
{
    enum { USUAL_ONE_IN = 100 };
    bool *ran = memory_zeroed((size_t)trace->calls.count + 1, sizeof *ran);
    int64_t last_issue_ns = 0;
    TABLE_EACH (op, trace->ops) {
        Id call = trace->ops.rows[op].call;
        ran[call] = true;
        last_issue_ns = MAX(last_issue_ns, trace->calls.rows[call].start_ns);
    }
    uint64_t launches = 0, lost = 0;
    TABLE_EACH (call, trace->calls) {
        const CallForm *form = trace_call_form(trace, call);
        bool launched =
            form->kind == CALL_LAUNCH && !form->result && !(form->flags & CALL_CAPTURED);
        launches += launched;
        lost += launched && !ran[call] && trace->calls.rows[call].start_ns < last_issue_ns;
    }
    free(ran);
    if (lost <= launches / USUAL_ONE_IN)
        return;
    trace_info(trace)->lost_records += lost;
    trace_note(trace, "The file lacks the kernel of %s of its %s launches.", units_count(lost).text,
               units_count(launches).text);
}

void gaps_note(const Draft *draft)
{
    Trace *trace = draft->trace;
    bool from_nsys = trace_info(trace)->source == SOURCE_NSYS;
    if (draft->untimed)
        trace_note(trace, "Events whose times are missing or impossible were left out: %s.",
                   units_count(draft->untimed).text);
    if (!trace->ops.count && !trace->calls.count) {
        trace_note(trace, "The file holds no CUDA activity. Profile again with %s.",
                   from_nsys ? "'nsys profile --trace=cuda,nvtx'"
                             : "ProfilerActivity.CUDA among the activities");
        return;
    }
    note_sites(trace);
    note_calls(trace);
    note_ops(trace);
    note_lost_kernels(trace);
}

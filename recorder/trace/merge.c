#include "trace/merge.h"

#include "base/text.h"
#include "trace/transfer.h"

static int64_t last_time(const Trace *trace)
{
    int64_t start_ns, last_ns;
    trace_span(trace, &start_ns, &last_ns);
    TABLE_EACH (id, trace->calls)
        last_ns = MAX(last_ns, trace->calls.rows[id].end_ns);
    TABLE_EACH (id, trace->ranges)
        last_ns = MAX(last_ns, trace->ranges.rows[id].end_ns);
    TABLE_EACH (id, trace->faults)
        last_ns = MAX(last_ns, trace->faults.rows[id].end_ns);
    TABLE_EACH (id, trace->observations)
        last_ns = MAX(last_ns, trace->observations.rows[id].time_ns);
    return last_ns;
}

/* Processes on different machines, and above all in containers, can have the same pid. */
static void tell_apart(Trace *merged, Id first_new, size_t file_number, Map *pids)
{
    for (Id id = first_new; id <= merged->processes.count; id++) {
        Process *process = &merged->processes.rows[id];
        uint64_t owner = map_get(pids, process->pid);
        if (owner && owner != file_number) {
            Text name = {0};
            text_printf(&name, "%s%s(file %zu)", trace_text(merged, process->name),
                        process->name ? " " : "", file_number);
            process->name = trace_intern_text(merged, name.bytes);
            text_free(&name);
        } else {
            map_put(pids, process->pid, file_number);
        }
    }
}

/* The whole can show only what every part can. */
static void combine_info(Info *all, const Info *part)
{
    if (all->source == SOURCE_RECORDED)
        all->source = part->source;
    all->has &= part->has;
    all->cut_short |= part->cut_short;
    all->lost_records += part->lost_records;
    all->call_cost_ns = MIN(all->call_cost_ns, part->call_cost_ns);
}

bool trace_merge(Trace *merged, Trace *parts, size_t count, Error *err)
{
    int64_t origin_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        origin_ns = MIN(origin_ns, MAX(trace_info(&parts[i])->origin_ns, 0));
    trace_init_like(merged, &parts[0]);
    trace_info(merged)->origin_ns = origin_ns;
    if (origin_ns)
        trace_note(merged,
                   "These are %zu traces, placed by their machines' clocks, which may "
                   "disagree by milliseconds.",
                   count);
    else
        trace_note(merged,
                   "These are %zu traces. Not all say when they began, so they are shown "
                   "as if they began together.",
                   count);
    bool ok = true;
    Map pids = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t shift_ns = origin_ns ? trace_info(&parts[i])->origin_ns - origin_ns : 0;
        if (ok && shift_ns > TRACE_TIME_LIMIT_NS - last_time(&parts[i]))
            ok = error_set(err,
                           "the traces are over %d days apart, so they are not of one job; "
                           "open them one at a time, or use 'streamscope diff'",
                           (int)(TRACE_TIME_LIMIT_NS / 86400000000000));
        if (ok) {
            Id first_process = merged->processes.count + 1;
            trace_transfer(merged, &parts[i],
                           &(Transfer){.end_ns = TRACE_TIME_LIMIT_NS, .shift_ns = shift_ns});
            tell_apart(merged, first_process, i + 1, &pids);
            if (i > 0)
                combine_info(trace_info(merged), trace_info(&parts[i]));
        }
        trace_free(&parts[i]);
    }
    map_free(&pids);
    if (!ok)
        trace_free(merged);
    return ok;
}

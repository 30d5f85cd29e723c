#include "collect/losses.h"

#include <string.h>

#include "base/units.h"

void losses_note_process(Trace *trace, const SpoolReader *reader, const SpoolControl *control)
{
    Info *info = trace_info(trace);
    const SpoolFile *file = &reader->file;
    info->lost_records += MIN(file->lost_records, UINT32_MAX) + reader->damaged_chunks;
    if (file->failure) {
        info->cut_short = true;
        trace_note(trace,
                   "Recording of process %u stopped early, since its spool could not grow (%s); "
                   "the program ran on. "
                   "Set TMPDIR to a local disk with more room.",
                   file->pid, strerror((int)file->failure));
    } else if (file->cupti_stopped) {
        info->cut_short = true; /* the process has said why */
    } else if (file->traces_cuda && !file->ended && !control_closed_early(control)) {
        info->cut_short = true;
        trace_note(trace,
                   "Process %u was killed, crashed or is still running, so its last moments may be "
                   "missing.",
                   file->pid);
    }
    if (reader->damaged_chunks) {
        info->cut_short = true;
        trace_note(trace,
                   "%u pieces of the spool of process %u were damaged, perhaps by a stray write in "
                   "the program.",
                   reader->damaged_chunks, file->pid);
    }
}

static bool queues_work(const Trace *trace, const CallForm *form)
{
    if (form->result != 0 || form->flags & (CALL_CAPTURED | CALL_UNFINISHED))
        return false;
    if (form->kind == CALL_LAUNCH || form->kind == CALL_HOST_FUNCTION)
        return true;
    const Access *access = &trace->accesses.rows[form->first_access];
    return (form->kind == CALL_COPY || form->kind == CALL_MEMSET) &&
           (form->access_count == 0 || (access->width_bytes && access->height && access->depth));
}

/* The errors that a kernel's fault leaves behind, which every later call returns. */
static bool is_sticky(uint32_t result)
{
    return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

static void note_fault(Trace *trace)
{
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (is_sticky(form->result)) {
            trace_info(trace)->cut_short = true;
            trace_note(trace,
                       "GPU work failed with %s, first returned by %s, and CUDA ran nothing after "
                       "it. compute-sanitizer can name the kernel.",
                       trace_text(trace, form->result_name), trace_text(trace, form->name));
            return;
        }
    }
}

void losses_note_work(Trace *trace, const SpoolControl *control, uint64_t untimed_ops)
{
    bool *has_work = memory_zeroed((size_t)trace->calls.count + 1, sizeof *has_work);
    TABLE_EACH (op, trace->ops)
        has_work[trace->ops.rows[op].call] = true;
    uint64_t missing = 0;
    TABLE_EACH (call, trace->calls)
        missing += !has_work[call] && queues_work(trace, trace_call_form(trace, call));
    free(has_work);

    note_fault(trace);
    missing = MAX(missing, untimed_ops);
    /* What CUPTI dropped, or the spool had no room for, is counted already. */
    trace_info(trace)->lost_records = MAX(trace_info(trace)->lost_records, missing);
    if (missing)
        trace_note(trace, "The trace has the calls of %s GPU operations, but not their times: %s.",
                   units_count(missing).text,
                   trace_info(trace)->cut_short || control_closed_early(control)
                       ? "CUPTI had not delivered them by the end"
                       : "they had not finished when the process ended, or a profiler inside the "
                         "program took CUPTI's records");
    if (control->failure) {
        trace_info(trace)->cut_short = true;
        trace_note(trace,
                   "A process was not recorded, since it could not make its spool file (%s). Set "
                   "TMPDIR to a local "
                   "disk with more room.",
                   strerror((int)control->failure));
    }
}

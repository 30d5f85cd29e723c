/* Counts what a recording lost, and says so in the trace's notes. */
#ifndef COLLECT_LOSSES_H
#define COLLECT_LOSSES_H

#include "spool/control.h"
#include "spool/reader.h"
#include "trace/trace.h"

/* After the last read of a process's file. */
void losses_note_process(Trace *trace, const SpoolReader *reader, const SpoolControl *control);

/* Counts the calls whose work is not in the trace. `untimed_ops` came without their times. */
void losses_note_work(Trace *trace, const SpoolControl *control, uint64_t untimed_ops);

#endif

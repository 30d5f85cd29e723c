/* Drains a spool into a trace, while the program runs or afterwards. */
#ifndef COLLECT_COLLECTOR_H
#define COLLECT_COLLECTOR_H

#include "spool/control.h"
#include "trace/trace.h"

typedef struct Collector Collector;

/* `trace` is new, and it and `control` outlive the collector. */
Collector *collector_open(const char *folder, const SpoolControl *control, Trace *trace);

/* Adds what the processes have committed. Until collector_finish() the trace says it is cut short.
 */
void collector_drain(Collector *collector);

/* Adds the rest, settles sites, and notes what was lost. */
void collector_finish(Collector *collector);

/* Whether CUDA started in any process. */
bool collector_saw_cuda(const Collector *collector);

void collector_close(Collector *collector);

#endif

/* Turns stream handles, which are reused, into CUPTI's ids, and tells the spool what they are. */
#ifndef INJECT_STREAMS_H
#define INJECT_STREAMS_H

#include "inject/thread.h"

/* Sets the pending call's stream, and marks the call if it goes into a graph. */
void streams_choose(Thread *thread, void *handle);

/* The id of the pending call's stream. Unless the call shows the handle to be `valid`, it is only
 * looked up among those already known. */
SpoolStreamId streams_resolve(Thread *thread, bool valid);

/* The id of a valid handle, in `context` or whichever is its own; zero if there is none. */
SpoolStreamId streams_identify(Thread *thread, void *context, void *handle);

/* The same for a stream of `context`, with no call to the driver. */
SpoolStreamId streams_in_context(void *context, void *handle);

void streams_declare(Thread *thread, SpoolStreamId id, StreamKind kind, int32_t priority);

/* Before a stream or a context is destroyed. */
void streams_invalidate(void);

/* Counts captures that began (+1) or ended (-1). */
void streams_count_capture(int change);

#endif

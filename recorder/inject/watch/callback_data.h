/* Notices that a host callback's data, on the stack of the thread that queued it, changed or went
 * out of scope before the callback ran. What earlier callbacks wrote there does not count.
 *
 * Any thread may call these. They leave errno alone and never fault. Do not use them for a
 * captured callback: its data may rightly change between launches. */
#ifndef INJECT_WATCH_CALLBACK_DATA_H
#define INJECT_WATCH_CALLBACK_DATA_H

#include <stdbool.h>
#include <stddef.h>

#include "spool/stack_data.h"

typedef struct CallbackData CallbackData;

/* Whether `data` points into the calling thread's stack. If not, there is no need to unwind. */
bool callback_data_on_stack(const void *data);

/* On entry to the call that queues `function`. `frames` is the calling thread's stack, innermost
 * first, and may be empty. Returns NULL if there is nothing to watch, or too much is watched. */
CallbackData *callback_data_watch(uint64_t function, const void *data, const StackFrame *frames,
                                  size_t frame_count);

/* Just before and just after the callback. Each returns true if it has filled
 * `report`. The second also releases `watch`. Both accept NULL. */
bool callback_data_before(CallbackData *watch, StackData *report);
bool callback_data_after(CallbackData *watch, StackData *report);

/* Releases a watch whose callback will not run. Accepts NULL. */
void callback_data_cancel(CallbackData *watch);

#endif

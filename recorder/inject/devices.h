/* Describes the GPU behind a context. */
#ifndef INJECT_DEVICES_H
#define INJECT_DEVICES_H

#include "inject/thread.h"

/* Does nothing if this thread has already described `context`, whose id is `context_id`. */
void devices_declare(Thread *thread, void *context, uint32_t context_id);

#endif

/* Picks the words that may be pointers out of a kernel's parameters. The collector keeps only those
 * that point into an allocation, so no scalar reaches a trace. */
#ifndef INJECT_PARAMETERS_H
#define INJECT_PARAMETERS_H

#include "inject/thread.h"

/* After a successful launch of `function`, with the `kernelParams` and `extra` that it was given.
 */
void parameters_read(Thread *thread, void *function, void **values, void **extra);

/* Before code is unloaded, since its handles will be reused. */
void parameters_invalidate(void);

#endif

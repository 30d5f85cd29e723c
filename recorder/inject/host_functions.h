/* Times host functions and stream callbacks, which CUPTI does not, by queueing a wrapper in their
 * place. Each of the first two changes the driver call's parameters on its entry. */
#ifndef INJECT_HOST_FUNCTIONS_H
#define INJECT_HOST_FUNCTIONS_H

#include "inject/thread.h"

void host_functions_wrap(Thread *thread, const void *parameters);
void host_functions_wrap_callback(Thread *thread, const void *parameters);

/* When the driver call returns. */
void host_functions_queued(Thread *thread, bool succeeded);

#endif

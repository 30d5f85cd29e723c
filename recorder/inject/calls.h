/* Turns CUPTI's callbacks on entry to and exit from CUDA calls into one record for each call that
 * the user made. */
#ifndef INJECT_CALLS_H
#define INJECT_CALLS_H

#include "inject/thread.h"
#include "inject/vendor.h"

void calls_init(void);
void calls_take(Thread *thread, bool driver, uint32_t id, const CUpti_CallbackData *data);

#endif

/* Copies what matters from CUPTI's activity records into the spool. */
#ifndef INJECT_RECORDS_H
#define INJECT_RECORDS_H

#include "inject/thread.h"
#include "inject/vendor.h"

void records_take(Thread *thread, const CUpti_Activity *record);

#endif

/* Reads allocations, registrations and frees from the driver's parameters. */
#ifndef INJECT_BLOCKS_H
#define INJECT_BLOCKS_H

#include "inject/thread.h"

/* After success. Each serves every call whose parameters begin as its namesake's do. */
void blocks_allocated(Thread *thread, const void *parameters);
void blocks_allocated_pitch(Thread *thread, const void *parameters);
void blocks_allocated_managed(Thread *thread, const void *parameters);
void blocks_allocated_host(Thread *thread, const void *parameters);
void blocks_allocated_host_with_flags(Thread *thread, const void *parameters);
void blocks_registered(Thread *thread, const void *parameters);
void blocks_mapped(Thread *thread, const void *parameters);

/* On entry to a call whose first parameter is the address that it releases. */
void blocks_releasing(Thread *thread, const void *parameters);

#endif

/* CUPTI's activity records: the buffers that it fills, and getting them back in time. */
#ifndef INJECT_ACTIVITY_H
#define INJECT_ACTIVITY_H

#include <stdbool.h>

bool activity_start(void);

/* Once the driver is initialised, and before any context is made. */
void activity_follow_managed_memory(void);

/* The program has managed memory: tells the user if that could not be followed. */
void activity_note_managed_memory(void);

/* Moves finished records to the spool; if `unfinished_too`, all that there are. Not from a resource
 * or buffer callback. */
void activity_flush(bool unfinished_too);

#endif

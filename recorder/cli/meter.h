/* A line on standard error that shows how far a job has got. It appears only on a terminal, and
 * only once the job has taken a second. */
#ifndef CLI_METER_H
#define CLI_METER_H

#include <pthread.h>
#include <semaphore.h>

#include "base/progress.h"

typedef struct {
    Progress progress;
    bool running;
    pthread_t thread;
    sem_t stopped;
} Meter;

/* Returns the progress for the job to advance. `meter` must not move until it is stopped. */
Progress *meter_start(Meter *meter);

/* Erases the line. Call it before printing anything. A second call does nothing. */
void meter_stop(Meter *meter);

/* Stops it unless standard output goes to a file: a pipe, too, may end on the same screen. */
void meter_yield_to_output(Meter *meter);

#endif

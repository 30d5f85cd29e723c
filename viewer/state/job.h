/* Work that runs off the drawing thread, one piece at a time. */
#ifndef STATE_JOB_H
#define STATE_JOB_H

#include <pthread.h>

#include "base/progress.h"

typedef struct {
    void (*work)(void *data, Progress *progress); /* on a thread of its own */
    /* On the thread that polls, exactly once, even if the work was cancelled or never began. */
    void (*finish)(void *data, bool cancelled);
    void *data;
} Task;

/* Zero is an idle job. */
typedef struct {
    Task running;
    Task queued;
    Progress progress;
    pthread_t thread;
    atomic_bool done;
} Job;

/* Cancels what the job was doing, and runs `task` once that has stopped. Does not block. */
void job_start(Job *job, Task task);

/* Does not block. */
void job_cancel(Job *job);

/* Cancels, and waits for the work to stop. */
void job_stop(Job *job);

/* Finishes work that is done. Returns whether there was any. */
bool job_poll(Job *job);

static inline bool job_is_busy(const Job *job)
{
    return job->running.work;
}

#endif

#include "state/job.h"

#include "base/memory.h"

static void *run(void *context)
{
    Job *job = context;
    job->running.work(job->running.data, &job->progress);
    job->done = true;
    return NULL;
}

static void launch(Job *job, Task task)
{
    job->running = task;
    job->done = false;
    job->progress.cancelled = false;
    progress_begin(&job->progress, NULL, 0);
    if (pthread_create(&job->thread, NULL, run, job) != 0)
        memory_exhausted();
}

static void reap(Job *job)
{
    pthread_join(job->thread, NULL);
    Task finished = job->running, next = job->queued;
    bool cancelled = job->progress.cancelled;
    job->running = job->queued = (Task){0};
    finished.finish(finished.data, cancelled);
    if (next.work)
        job_start(job, next);
}

void job_start(Job *job, Task task)
{
    job_cancel(job);
    if (job_is_busy(job))
        job->queued = task;
    else
        launch(job, task);
}

void job_cancel(Job *job)
{
    Task dropped = job->queued;
    job->queued = (Task){0};
    job->progress.cancelled = true;
    if (dropped.work)
        dropped.finish(dropped.data, true);
}

void job_stop(Job *job)
{
    job_cancel(job);
    if (job_is_busy(job))
        reap(job);
}

bool job_poll(Job *job)
{
    bool done = job_is_busy(job) && job->done;
    if (done)
        reap(job);
    return done;
}

#include "inject/caretaker.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "inject/activity.h"
#include "inject/session.h"
#include "spool/writer.h"

enum { FLUSH_PERIOD_NS = 100 * 1000 * 1000, FINISH_STEP_NS = 200 * 1000, FINISH_STEPS = 15000 };

static sem_t wake_up;
static _Atomic pid_t owner; /* the process that the thread runs in; 0 if none */
static atomic_bool finishing, execing;

static void *run(void *unused)
{
    prctl(PR_SET_NAME, "streamscope");
    int64_t flushed_ns = spool_now_ns();
    while (!finishing) {
        spool_care();
        int64_t now_ns = spool_now_ns();
        bool before_exec = execing;
        if (before_exec || now_ns - flushed_ns >= FLUSH_PERIOD_NS || now_ns < flushed_ns) {
            activity_flush(false);
            session.file->ended = before_exec;
            flushed_ns = spool_now_ns();
        }
        int64_t due_ns = flushed_ns + FLUSH_PERIOD_NS;
        sem_timedwait(&wake_up, &(struct timespec){due_ns / 1000000000, due_ns % 1000000000});
    }
    activity_flush(true);
    session.file->ended = true;
    return unused;
}

bool caretaker_start(void)
{
    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = sem_init(&wake_up, 0, 0) == 0 && pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        owner = getpid();
    }
    return started;
}

void caretaker_wake(void)
{
    if (owner)
        sem_post(&wake_up);
}

static void ask_to_flush(atomic_bool *reason)
{
    if (owner != getpid() || atomic_exchange(reason, true))
        return;
    int saved_errno = errno;
    sem_post(&wake_up);
    for (int step = 0; step < FINISH_STEPS && !session.file->ended; step++)
        nanosleep(&(struct timespec){0, FINISH_STEP_NS}, NULL);
    errno = saved_errno;
}

void caretaker_finish(void)
{
    ask_to_flush(&finishing);
}

void caretaker_before_exec(void)
{
    ask_to_flush(&execing);
}

void caretaker_after_exec(void)
{
    if (owner == getpid()) {
        execing = false;
        session.file->ended = false;
    }
}

void caretaker_forget(void)
{
    owner = 0;
}

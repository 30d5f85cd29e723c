#include "cli/meter.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "cli/terminal.h"

enum { SECOND_NS = 1000000000, REDRAW_NS = 200000000 };

static bool stops_before(Meter *meter, int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / SECOND_NS, deadline_ns % SECOND_NS};
    return sem_clockwait(&meter->stopped, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *draw(void *argument)
{
    Meter *meter = argument;
    int64_t start_ns = units_now_ns();
    if (stops_before(meter, start_ns + SECOND_NS))
        return NULL;
    do {
        const char *stage = meter->progress.stage;
        uint64_t done = meter->progress.done, total = meter->progress.total;
        char share[16] = "";
        if (total)
            snprintf(share, sizeof share, " %.0f%%", 100 * MIN((double)done / (double)total, 1));
        fprintf(stderr, "\r%s%s (%d s)\033[K", stage ? stage : "Working", share,
                (int)((units_now_ns() - start_ns) / SECOND_NS));
    } while (!stops_before(meter, units_now_ns() + REDRAW_NS));
    fputs("\r\033[K", stderr);
    return NULL;
}

Progress *meter_start(Meter *meter)
{
    memset(meter, 0, sizeof *meter);
    if (terminal_of(stderr).interactive) {
        /* Signals stay with the thread that does the job. */
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        sem_init(&meter->stopped, 0, 0);
        meter->running = pthread_create(&meter->thread, NULL, draw, meter) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    return &meter->progress;
}

void meter_stop(Meter *meter)
{
    if (!meter->running)
        return;
    sem_post(&meter->stopped);
    pthread_join(meter->thread, NULL);
    sem_destroy(&meter->stopped);
    meter->running = false;
}

void meter_yield_to_output(Meter *meter)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        meter_stop(meter);
}

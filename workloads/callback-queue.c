/* One thread runs the host functions of all streams. While it is in a slow one, every stream that
 * reaches a quick one stands still. */
#include "harness/harness.h"

#include <semaphore.h>

enum { KERNELS_AFTER_CALLBACK = 4 };

static const Workload workload = {
    "The first stream's callback does slow host work; the others report progress between kernels.",
    {{"broken", "does the slow work in the callback"},
     {"fixed", "has the callback hand it to a thread of the program's own"}},
    {.size = 4096, .streams = 2, .steps = 5, .rounds = 450000, .host_us = 3500},
};

static sem_t wanted, saved;
static _Atomic unsigned reports;

static void CUDART_CB save_checkpoint(void *unused)
{
    (void)unused;
    host_work(options.host_us);
    sem_post(&saved);
}

static void CUDART_CB ask_for_checkpoint(void *unused)
{
    (void)unused;
    sem_post(&wanted);
}

static void *checkpoint_thread(void *unused)
{
    for (unsigned i = 0; i < options.steps * options.repeat; i++) {
        sem_wait(&wanted);
        save_checkpoint(NULL);
    }
    return unused;
}

static void CUDART_CB report_progress(void *unused)
{
    (void)unused;
    reports++;
}

static void run_step(const Lane *lanes, bool broken)
{
    launch_increment(lanes->totals, lanes->stream);
    if (broken) {
        /* [slow] Keeps the callback thread from the other streams' reports. */
        CHECK(cudaLaunchHostFunc(lanes->stream, save_checkpoint, NULL));
    } else {
        CHECK(cudaLaunchHostFunc(lanes->stream, ask_for_checkpoint, NULL));
    }
    for (const Lane *lane = lanes + 1; lane < lanes + options.streams; lane++) {
        launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        /* [delayed] */
        CHECK(cudaLaunchHostFunc(lane->stream, report_progress, NULL));
        for (int i = 0; i < KERNELS_AFTER_CALLBACK; i++)
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
    }
    lanes_wait(lanes);
    sem_wait(&saved);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const bool broken = variant_is("broken");
    sem_init(&wanted, 0, 0);
    sem_init(&saved, 0, 0);
    if (!broken)
        pthread_detach(run_thread(checkpoint_thread, NULL));
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    /* The first callback also starts the thread that runs them. */
    CHECK(cudaLaunchHostFunc(lanes->stream, report_progress, NULL));
    lanes_wait(lanes);

    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++)
            run_step(lanes, broken);
    }

    const unsigned steps = options.steps * options.repeat;
    bool right = lane_counter(lanes) == steps && reports == 1 + steps * (options.streams - 1);
    for (const Lane *lane = lanes + 1; lane < lanes + options.streams; lane++)
        right &= lane_is_scrambled(lane, options.steps * (1 + KERNELS_AFTER_CALLBACK));
    return run_finish(right);
}

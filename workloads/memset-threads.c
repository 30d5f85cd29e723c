/* "cudaMemset has returned, so may another thread use the memory?" The call only queues the work,
 * on the default stream. Blocking streams then wait for it and it for them: a barrier. Non-blocking
 * streams do not wait at all: a race. */
#include "harness/harness.h"

#include <semaphore.h>

static const Workload workload = {
    "One thread clears a stream's totals, then signals another to add up data in that stream.",
    {{"broken", "cudaMemset and blocking streams: slow"},
     {"race", "cudaMemset and non-blocking streams: wrong"},
     {"fixed", "cudaMemsetAsync on the stream that uses the totals"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 700000},
};

static sem_t cleared, queued;
static const Lane *handed_over; /* NULL ends the worker */

static void *worker(void *unused)
{
    CHECK(cudaSetDevice(0));
    for (;;) {
        sem_post(&queued);
        sem_wait(&cleared);
        const Lane *lane = handed_over;
        if (!lane)
            return unused;
        /* [use] */
        launch_fold(lane->totals, lane->data, options.size, options.rounds, lane->stream);
        /* [use] */
        CHECK(cudaMemcpyAsync(lane->result, lane->totals, TOTALS_BYTES, cudaMemcpyDeviceToHost,
                              lane->stream));
    }
}

static void clear_and_hand_over(const Lane *lanes, bool fixed)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            if (fixed) {
                CHECK(cudaMemsetAsync(lane->totals, 0, TOTALS_BYTES, lane->stream));
            } else {
                /* [clear] Returns before the memory is cleared. */
                CHECK(cudaMemset(lane->totals, 0, TOTALS_BYTES));
            }
            handed_over = lane;
            sem_post(&cleared);
            sem_wait(&queued);
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    sem_init(&cleared, 0, 0);
    sem_init(&queued, 0, 0);
    const pthread_t thread = run_thread(worker, NULL);
    sem_wait(&queued);
    const unsigned flags = variant_is("race") ? cudaStreamNonBlocking : cudaStreamDefault;
    const Lane *lanes = lanes_create(options.streams, flags, PINNED);

    while (run_lap())
        clear_and_hand_over(lanes, variant_is("fixed"));

    handed_over = NULL;
    sem_post(&cleared);
    pthread_join(thread, NULL);
    return run_finish(lanes_are_folded(lanes));
}

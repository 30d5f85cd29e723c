/* As many launches as the host can make: the worst case for a recorder, and its benchmark. */
#include "harness/harness.h"

#include <stdio.h>

enum { WARM_UP_LAUNCHES = 2000, MIXED_PERIOD = 4 };

static const Workload workload = {
    "Each thread launches a near-empty kernel over and over, in a stream of its own.",
    {{"plain", "launches alone"},
     {"mixed", "after every fourth launch an upload, a download, an event and a wait for it"}},
    {.size = 256, .launches = 20000, .threads = 1},
};

static const Lane *lanes;
static cudaEvent_t events[MOST_STREAMS];
static pthread_barrier_t all_threads;

static void launch_many(const Lane *lane, unsigned launches)
{
    const bool mixed = variant_is("mixed");
    const size_t bytes = WORDS(options.size);
    cudaStream_t stream = lane->stream;
    cudaEvent_t event = events[lane - lanes];
    for (unsigned i = 1; i <= launches; i++) {
        /* [launch] */
        launch_increment(lane->totals, stream);
        if (mixed && i % MIXED_PERIOD == 0) {
            CHECK(cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice, stream));
            CHECK(cudaMemcpyAsync(lane->result, lane->totals, WORDS(1), cudaMemcpyDeviceToHost,
                                  stream));
            CHECK(cudaEventRecord(event, stream));
            CHECK(cudaStreamWaitEvent(stream, event, 0));
        }
    }
    CHECK(cudaStreamSynchronize(stream));
    pthread_barrier_wait(&all_threads);
}

static void *follow_main_thread(void *lane)
{
    launch_many(lane, WARM_UP_LAUNCHES);
    for (unsigned lap = 0; lap < options.repeat; lap++)
        launch_many(lane, options.launches);
    return NULL;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const unsigned thread_count = options.threads;
    for (unsigned i = 0; i < thread_count; i++)
        events[i] = event_create(cudaEventDisableTiming);
    Lane *own = lanes_create(thread_count, cudaStreamNonBlocking, PINNED);
    lanes = own;
    pthread_barrier_init(&all_threads, NULL, thread_count);
    pthread_t threads[MOST_STREAMS];
    for (unsigned i = 1; i < thread_count; i++)
        threads[i] = run_thread(follow_main_thread, &own[i]);

    launch_many(own, WARM_UP_LAUNCHES);
    while (run_lap())
        launch_many(own, options.launches);

    for (unsigned i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    bool right = true;
    for (const Lane *lane = lanes; lane < lanes + thread_count; lane++)
        right &= lane_counter(lane) == WARM_UP_LAUNCHES + options.launches * options.repeat;
    printf("launch: us_per_launch=%.4f\n", (double)run_median_ns() / 1e3 / options.launches);
    return run_finish(right);
}

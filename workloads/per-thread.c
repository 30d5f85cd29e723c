/* Per-thread default streams are blocking streams. One launch on the legacy stream, say from a file
 * compiled without --default-stream per-thread, orders them all. */
#include "harness/harness.h"

static const Workload workload = {
    "A thread for each stream scrambles data on its per-thread default stream. The first thread "
    "does it in two halves.",
    {{"broken", "launches one of the halves on the legacy stream"},
     {"fixed", "launches both on the per-thread stream"}},
    {.size = 16384, .streams = 2, .steps = 6, .rounds = 450000},
};

/* The threads keep in step, so that every run issues its work in the same order. */
static pthread_barrier_t all_threads;

static void run_steps(const Lane *lane, bool is_first)
{
    cudaStream_t half_stream = variant_is("broken") ? cudaStreamLegacy : cudaStreamPerThread;
    const unsigned rounds = is_first ? options.rounds : 2 * options.rounds;
    for (unsigned step = 0; step < options.steps; step++) {
        if (is_first) {
            /* [legacy] On the legacy stream, no other thread's kernel runs beside this one. */
            launch_scramble(lane->data, lane->data, options.size, rounds, half_stream);
        }
        pthread_barrier_wait(&all_threads);
        launch_scramble(lane->data, lane->data, options.size, rounds, cudaStreamPerThread);
        pthread_barrier_wait(&all_threads);
    }
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    pthread_barrier_wait(&all_threads);
}

/* A thread's stream is made when it is first used. */
static void warm_up(const Lane *lane)
{
    launch_increment(lane->totals, cudaStreamPerThread);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    pthread_barrier_wait(&all_threads);
}

static void *follow_first_thread(void *lane)
{
    warm_up(lane);
    for (unsigned lap = 0; lap < options.repeat; lap++)
        run_steps(lane, false);
    return NULL;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const unsigned thread_count = options.streams;
    Lane *lanes = lanes_create(thread_count, cudaStreamNonBlocking, PINNED);
    pthread_barrier_init(&all_threads, NULL, thread_count);
    pthread_t threads[MOST_STREAMS];
    for (unsigned i = 1; i < thread_count; i++)
        threads[i] = run_thread(follow_first_thread, &lanes[i]);
    warm_up(lanes);

    while (run_lap())
        run_steps(lanes, true);

    bool right = lane_is_scrambled(lanes, 2 * options.steps);
    for (unsigned i = 1; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        right &= is_scrambled(lane_fetch(&lanes[i], lanes[i].data), options.size, lanes[i].seed,
                              2 * options.rounds, options.steps * options.repeat);
    }
    return run_finish(right);
}

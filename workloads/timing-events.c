/* Measuring the overlap destroys it: an event recorded on the default stream orders the blocking
 * streams like any other work there, and shows on no timeline of GPU work. */
#include "harness/harness.h"

#include <stdio.h>

static const Workload workload = {
    "Each stream scrambles its data, and an event after each kernel notes when it ended.",
    {{"broken", "records the events on the default stream"},
     {"fixed", "records each on the stream that it times"}},
    {.size = 16384, .streams = 2, .steps = 6, .rounds = 700000},
};

static void scramble_and_time(const Lane *lanes, const cudaEvent_t *ended, bool broken)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
            if (broken) {
                /* [record] The next stream's kernel waits for this, and this for the last one. */
                CHECK(cudaEventRecord(*ended++, NULL));
            } else {
                CHECK(cudaEventRecord(*ended++, lane->stream));
            }
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const unsigned count = options.steps * options.streams;
    cudaEvent_t *ended = host_alloc(count * sizeof *ended, PAGEABLE);
    for (unsigned i = 0; i < count; i++)
        ended[i] = event_create(cudaEventDefault);
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);

    while (run_lap())
        scramble_and_time(lanes, ended, variant_is("broken"));

    float elapsed_ms = 0;
    CHECK(cudaEventSynchronize(ended[0]));
    CHECK(cudaEventSynchronize(ended[count - 1]));
    CHECK(cudaEventElapsedTime(&elapsed_ms, ended[0], ended[count - 1]));
    printf("From the first kernel's end to the last one's: %.3f ms\n", (double)elapsed_ms);
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

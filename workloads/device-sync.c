/* The host needs one stream's answer and waits for all of them. The GPU then idles while the host
 * works on that answer. */
#include "harness/harness.h"

static const Workload workload = {
    "Streams scramble data in the background; the last one counts, and the host uses its count.",
    {{"broken", "waits for the count with cudaDeviceSynchronize"},
     {"fixed", "waits with cudaStreamSynchronize on the counting stream"}},
    {.size = 16384, .streams = 3, .steps = 8, .rounds = 900000, .host_us = 1200},
};

/* Returns the sum of the counts that the host saw. */
static uint64_t run_steps(const Lane *lanes, const Lane *counter, bool broken)
{
    uint64_t sum = 0;
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < counter; lane++)
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        launch_increment(counter->totals, counter->stream);
        CHECK(cudaMemcpyAsync(counter->result, counter->totals, WORDS(1), cudaMemcpyDeviceToHost,
                              counter->stream));
        if (broken) {
            /* [sync] Also waits for the background streams. */
            CHECK(cudaDeviceSynchronize());
        } else {
            CHECK(cudaStreamSynchronize(counter->stream));
        }
        sum += *counter->result;
        host_work(options.host_us);
    }
    lanes_wait(lanes);
    return sum;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    const Lane *counter = &lanes[options.streams - 1];

    uint64_t sum = 0;
    while (run_lap())
        sum += run_steps(lanes, counter, variant_is("broken"));

    const uint64_t count = (uint64_t)options.steps * options.repeat;
    bool right = sum == count * (count + 1) / 2;
    for (const Lane *lane = lanes; lane < counter; lane++)
        right &= lane_is_scrambled(lane, options.steps);
    return run_finish(right);
}

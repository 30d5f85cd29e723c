/* Correct. The default stream is no barrier to streams made with cudaStreamNonBlocking. */
#include "harness/harness.h"

static const Workload workload = {
    "Non-blocking streams scramble their data while the default stream works on other memory.",
    {{"correct", "has no stream mistake"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 900000},
};

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);

    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
                launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
                CHECK(cudaMemset(lane->totals, 0, TOTALS_BYTES));
                launch_increment(lane->totals, NULL);
            }
        }
        CHECK(cudaStreamSynchronize(NULL));
        lanes_wait(lanes);
    }

    bool right = lanes_are_scrambled(lanes, options.steps);
    for (unsigned i = 0; i < options.streams; i++)
        right &= lane_counter(&lanes[i]) == 1;
    return run_finish(right);
}

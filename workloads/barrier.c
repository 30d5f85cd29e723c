/* Four independent streams, and a cudaMemset that makes them take turns. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream clears its totals and adds up its own data, step after step.",
    {{"broken", "clears with cudaMemset, on the default stream"},
     {"fixed", "clears with cudaMemsetAsync, on the stream that uses the totals"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 700000},
};

static void add_up(const Lane *lanes, bool broken)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            if (broken) {
                /* [clear] Waits for every blocking stream, and then holds them all up. */
                CHECK(cudaMemset(lane->totals, 0, TOTALS_BYTES));
            } else {
                CHECK(cudaMemsetAsync(lane->totals, 0, TOTALS_BYTES, lane->stream));
            }
            launch_fold(lane->totals, lane->data, options.size, options.rounds, lane->stream);
        }
    }
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++)
        CHECK(cudaMemcpyAsync(lane->result, lane->totals, TOTALS_BYTES, cudaMemcpyDeviceToHost,
                              lane->stream));
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);
    while (run_lap())
        add_up(lanes, variant_is("broken"));
    return run_finish(lanes_are_folded(lanes));
}

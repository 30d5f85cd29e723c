/* cudaFree waits for the whole device, non-blocking streams included. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream scrambles its data into scratch memory and back, step after step.",
    {{"broken", "allocates and frees the scratch memory in the loop"},
     {"fixed", "allocates it once for each stream"}},
    {.size = 16384, .streams = 4, .steps = 3, .rounds = 450000},
};

static void scramble_twice(const Lane *lanes, bool broken)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            uint32_t *scratch = lane->spare;
            if (broken) {
                /* [allocate] */
                CHECK(cudaMalloc((void **)&scratch, WORDS(options.size)));
            }
            launch_scramble(scratch, lane->data, options.size, options.rounds, lane->stream);
            launch_scramble(lane->data, scratch, options.size, options.rounds, lane->stream);
            if (broken) {
                /* [free] The next stream gets no work until this one is idle. */
                CHECK(cudaFree(scratch));
            }
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_twice(lanes, variant_is("broken"));
    return run_finish(lanes_are_scrambled(lanes, 2 * options.steps));
}

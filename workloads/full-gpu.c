/* Correct. These streams barely overlap, and need not: each kernel alone fills the GPU. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream scrambles a large buffer with a thread for each word.",
    {{"correct", "has no stream mistake"}},
    {.size = 1 << 20, .streams = 3, .steps = 3, .rounds = 30000},
};

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);
    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            for (const Lane *lane = lanes; lane < lanes + options.streams; lane++)
                launch_scramble_wide(lane->data, options.size, options.rounds, lane->stream);
        }
        lanes_wait(lanes);
    }
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

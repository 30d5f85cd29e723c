/* Streams share the hardware's work queues, eight by default. A kernel that waits for its own
 * stream holds up whatever another stream has put behind it. */
#include "harness/harness.h"

#include <stdlib.h>

static const Workload workload = {
    "Many streams each scramble their data several times, issued stream by stream.",
    {{"broken", "runs with CUDA_DEVICE_MAX_CONNECTIONS=8, the default"},
     {"fixed", "runs with CUDA_DEVICE_MAX_CONNECTIONS=32"}},
    {.size = 4096, .streams = 16, .steps = 4, .rounds = 1200000},
};

static void scramble_all(const Lane *lanes)
{
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
        for (unsigned step = 0; step < options.steps; step++) {
            /* [launch] The ninth stream's kernels queue behind the first stream's. */
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", variant_is("broken") ? "8" : "32", 1);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_all(lanes);
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

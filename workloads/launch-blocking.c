/* CUDA_LAUNCH_BLOCKING=1 helps to find a faulting kernel, and is easily left in a job script. */
#include "harness/harness.h"

#include <stdlib.h>

static const Workload workload = {
    "Each stream scrambles its data, step after step.",
    {{"broken", "runs with CUDA_LAUNCH_BLOCKING=1"}, {"fixed", "runs without it"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 700000},
};

static void scramble_all(const Lane *lanes)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            /* [launch] With the setting on, this returns only when the kernel has ended. */
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    if (variant_is("broken"))
        setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
    else
        unsetenv("CUDA_LAUNCH_BLOCKING");
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_all(lanes);
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

/* CUDA loads a kernel's module when it is first launched, and may wait for the device to do so.
 * That happens once in a process: to time it again, run the program again. */
#include "harness/harness.h"

#include <stdlib.h>

static const Workload workload = {
    "Each stream scrambles its data. The last starts with a kernel that has not run before.",
    {{"broken", "lets that launch load its module while the other streams run"},
     {"fixed", "loads the module beforehand, with cudaFuncGetAttributes"}},
    {.size = 16384, .streams = 3, .steps = 12, .rounds = 900000},
};

static void scramble_all(const Lane *lanes, const Lane *last)
{
    for (const Lane *lane = lanes; lane <= last; lane++) {
        if (lane == last) {
            /* [first] If this loads the module, the stream's work starts when the others' ends. */
            launch_complement(lane->spare, lane->data, options.size, lane->stream);
        }
        for (unsigned step = 0; step < options.steps; step++)
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    options_require(options.repeat == 1, "a module loads once: repeat the whole program instead");
    setenv("CUDA_MODULE_LOADING", "LAZY", 1);
    run_start();
    if (variant_is("fixed"))
        CHECK(complement_load());
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    const Lane *last = &lanes[options.streams - 1];

    while (run_lap())
        scramble_all(lanes, last);

    bool right = lanes_are_scrambled(lanes, options.steps);
    const uint32_t *complement = lane_fetch(last, last->spare);
    for (unsigned i = 0; i < options.size; i++)
        right &= complement[i] == ~pattern_word(last->seed, i);
    return run_finish(right);
}

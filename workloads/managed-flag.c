/* A word of managed memory that host and device touch in turn: its page faults and moves both ways
 * at every step. In pinned memory the device reaches the word where it lies. */
#include "harness/harness.h"

static const Workload workload = {
    "After each step's kernel the device bumps a flag, and then the host does.",
    {{"broken", "keeps the flag in managed memory"}, {"fixed", "keeps it in pinned memory"}},
    {.size = 4096, .steps = 40, .rounds = 100000},
};

static void take_turns(const Lane *lane, uint32_t *flag)
{
    for (unsigned step = 0; step < options.steps; step++) {
        launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        /* [flag] Faults, and waits for the page to come from the host. */
        launch_increment(flag, lane->stream);
        CHECK(cudaStreamSynchronize(lane->stream));
        ++*flag;
    }
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *flag = NULL;
    if (variant_is("broken")) {
        /* [flag] */
        CHECK(cudaMallocManaged((void **)&flag, sizeof *flag, cudaMemAttachGlobal));
    } else {
        CHECK(cudaMallocHost((void **)&flag, sizeof *flag));
    }
    *flag = 0;
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);

    while (run_lap())
        take_turns(lane, flag);

    const bool counted = *flag == 2 * options.steps * options.repeat;
    return run_finish(lane_is_scrambled(lane, options.steps) && counted);
}

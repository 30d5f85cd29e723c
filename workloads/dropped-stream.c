/* One launch of two has lost its stream argument, as in kernel<<<blocks, threads>>>(...). */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream runs a short kernel that makes data, and a long one that scrambles it.",
    {{"broken", "launches the short kernel on the default stream"},
     {"fixed", "launches both on their own stream"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 700000},
};

static void fill_and_scramble(const Lane *lanes, bool broken)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            if (broken) {
                /* [dropped] However short the kernel, all other streams drain before it. */
                launch_fill(lane->spare, options.size, lane->seed + step, NULL);
            } else {
                launch_fill(lane->spare, options.size, lane->seed + step, lane->stream);
            }
            launch_scramble(lane->data, lane->spare, options.size, options.rounds, lane->stream);
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);

    while (run_lap())
        fill_and_scramble(lanes, variant_is("broken"));

    bool right = true;
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++)
        right &= is_scrambled(lane_fetch(lane, lane->data), options.size,
                              lane->seed + options.steps - 1, options.rounds, 1);
    return run_finish(right);
}

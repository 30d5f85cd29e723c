/* An upload by cudaMemcpy from pageable memory returns once the source has been staged; the device
 * may not have it yet. The window is small, so this program usually gets the right result. */
#include "harness/harness.h"

static const Workload workload = {
    "cudaMemcpy uploads each stream's data, and a kernel in a non-blocking stream scrambles it.",
    {{"broken", "launches as soon as cudaMemcpy returns"},
     {"fixed", "waits for the default stream first"}},
    {.size = 16384, .streams = 2, .rounds = 900000},
};

static void upload_and_scramble(const Lane *lanes, const uint32_t *inputs, bool broken)
{
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
        /* [upload] Ordered with blocking streams only. */
        CHECK(cudaMemcpy(lane->spare, inputs, WORDS(options.size), cudaMemcpyHostToDevice));
        if (!broken)
            CHECK(cudaStreamSynchronize(NULL));
        /* [read] */
        launch_scramble(lane->data, lane->spare, options.size, options.rounds, lane->stream);
        inputs += options.size;
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *inputs = host_alloc(WORDS(options.size) * options.streams, PAGEABLE);
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    for (unsigned i = 0; i < options.streams; i++)
        pattern_fill(inputs + i * options.size, options.size, lanes[i].seed);

    while (run_lap())
        upload_and_scramble(lanes, inputs, variant_is("broken"));

    bool right = true;
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++)
        right &=
            is_scrambled(lane_fetch(lane, lane->data), options.size, lane->seed, options.rounds, 1);
    return run_finish(right);
}

/* cudaMemcpy waits for blocking streams only. A kernel in a non-blocking stream, as most libraries
 * and frameworks make them, may still be writing what it copies. */
#include "harness/harness.h"

static const Workload workload = {
    "Non-blocking streams scramble their data, and cudaMemcpy fetches it.",
    {{"broken", "copies at once"}, {"fixed", "waits for the stream first"}},
    {.size = 16384, .streams = 2, .rounds = 900000},
};

static void scramble_and_read(const Lane *lanes, bool broken)
{
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
        /* [write] */
        launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
    }
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
        if (!broken)
            CHECK(cudaStreamSynchronize(lane->stream));
        /* [read] Nothing else orders this after the kernel. */
        CHECK(cudaMemcpy(lane->host, lane->data, WORDS(options.size), cudaMemcpyDeviceToHost));
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_and_read(lanes, variant_is("broken"));
    return run_finish(lanes_hold_scrambled(lanes, 1));
}

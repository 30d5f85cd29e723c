/* A pipeline that looks asynchronous and runs one thing at a time, for two reasons. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream uploads a batch, adds it up and downloads the totals, step after step.",
    {{"broken", "clears the totals on the default stream, and uploads from pageable memory"},
     {"fixed", "clears them on their own stream, and uploads from pinned memory"}},
    {.size = 1 << 20, .streams = 4, .steps = 8, .rounds = 400000},
};

static void process_batches(const Lane *lanes, bool broken)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            cudaStream_t stream = lane->stream;
            if (broken) {
                /* [clear] Waits for every blocking stream, and then holds them all up. */
                CHECK(cudaMemset(lane->totals, 0, TOTALS_BYTES));
            } else {
                CHECK(cudaMemsetAsync(lane->totals, 0, TOTALS_BYTES, stream));
            }
            /* [upload] From pageable memory this is slow, and the host waits for it. */
            CHECK(cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice, stream));
            launch_fold(lane->totals, lane->data, options.size, options.rounds, stream);
            CHECK(cudaMemcpyAsync(lane->result, lane->totals, TOTALS_BYTES, cudaMemcpyDeviceToHost,
                                  stream));
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const bool broken = variant_is("broken");
    const Lane *lanes =
        lanes_create(options.streams, cudaStreamDefault, broken ? PAGEABLE : PINNED);
    while (run_lap())
        process_batches(lanes, broken);
    return run_finish(lanes_are_folded(lanes));
}

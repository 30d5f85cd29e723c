/* Pinning the memory is half the job: cudaMemcpy still runs on the default stream, and returns only
 * when it is done. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream uploads a batch from pinned memory, scrambles it and downloads it.",
    {{"broken", "uploads with cudaMemcpy"},
     {"fixed", "uploads with cudaMemcpyAsync, on the stream that uses the batch"}},
    {.size = 1 << 18, .streams = 4, .steps = 4, .rounds = 700000},
};

static void process_batches(const Lane *lanes, bool broken)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            cudaStream_t stream = lane->stream;
            if (broken) {
                /* [upload] The host waits for the copy, and the copy for the other streams. */
                CHECK(cudaMemcpy(lane->data, lane->host, bytes, cudaMemcpyHostToDevice));
            } else {
                CHECK(
                    cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice, stream));
            }
            launch_scramble(lane->data, lane->data, options.size, options.rounds, stream);
            CHECK(cudaMemcpyAsync(lane->host, lane->data, bytes, cudaMemcpyDeviceToHost, stream));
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
        process_batches(lanes, variant_is("broken"));
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

/* An async upload from pinned memory reads its source when the stream gets to it, not when it is
 * called. Until then the host must leave the buffer alone. */
#include "harness/harness.h"

static const Workload workload = {
    "The host fills one pinned buffer with batch after batch; a stream uploads and scrambles each.",
    {{"broken", "refills the buffer as soon as cudaMemcpyAsync returns"},
     {"fixed", "waits for an event that follows the upload"}},
    {.size = 16384, .steps = 6, .rounds = 900000},
};

static void process_batches(const Lane *lane, uint32_t *staging, uint32_t *outputs,
                            cudaEvent_t uploaded, bool broken)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned step = 0; step < options.steps; step++) {
        pattern_fill(staging, options.size, step);
        /* [upload] Pending until the last batch's kernel has ended. */
        CHECK(cudaMemcpyAsync(lane->data, staging, bytes, cudaMemcpyHostToDevice, lane->stream));
        if (!broken)
            CHECK(cudaEventRecord(uploaded, lane->stream));
        launch_scramble(outputs + step * options.size, lane->data, options.size, options.rounds,
                        lane->stream);
        if (!broken)
            CHECK(cudaEventSynchronize(uploaded));
    }
    lanes_wait(lane);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *staging = host_alloc(WORDS(options.size), PINNED);
    uint32_t *outputs = device_alloc(WORDS(options.size) * options.steps);
    cudaEvent_t uploaded = event_create(cudaEventDisableTiming);
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);

    while (run_lap())
        process_batches(lane, staging, outputs, uploaded, variant_is("broken"));

    bool right = true;
    for (unsigned step = 0; step < options.steps; step++)
        right &= is_scrambled(lane_fetch(lane, outputs + step * options.size), options.size, step,
                              options.rounds, 1);
    return run_finish(right);
}

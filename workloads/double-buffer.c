/* Correct. In its first round, double buffering waits for events that are not yet recorded. Those
 * waits do nothing, and nothing is what they should do. */
#include "harness/harness.h"

static const Workload workload = {
    "One stream uploads into two buffers in turn, while another adds up the one that is full.",
    {{"correct", "has no stream mistake"}},
    {.size = 1 << 18, .steps = 8, .rounds = 200000},
};

static cudaEvent_t filled[2], drained[2];

static void stream_batches(const Lane *compute, cudaStream_t uploads)
{
    uint32_t *const buffers[2] = {compute->data, compute->spare};
    for (unsigned step = 0; step < options.steps; step++) {
        const unsigned turn = step % 2;
        CHECK(cudaStreamWaitEvent(uploads, drained[turn], 0));
        CHECK(cudaMemcpyAsync(buffers[turn], compute->host, WORDS(options.size),
                              cudaMemcpyHostToDevice, uploads));
        CHECK(cudaEventRecord(filled[turn], uploads));

        CHECK(cudaStreamWaitEvent(compute->stream, filled[turn], 0));
        CHECK(cudaMemsetAsync(compute->totals, 0, TOTALS_BYTES, compute->stream));
        launch_fold(compute->totals, buffers[turn], options.size, options.rounds, compute->stream);
        CHECK(cudaEventRecord(drained[turn], compute->stream));
    }
    CHECK(cudaMemcpyAsync(compute->result, compute->totals, TOTALS_BYTES, cudaMemcpyDeviceToHost,
                          compute->stream));
    CHECK(cudaStreamSynchronize(compute->stream));
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    for (int turn = 0; turn < 2; turn++) {
        filled[turn] = event_create(cudaEventDisableTiming);
        drained[turn] = event_create(cudaEventDisableTiming);
    }
    cudaStream_t uploads = stream_create(cudaStreamNonBlocking);
    const Lane *compute = lanes_create(1, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        stream_batches(compute, uploads);
    return run_finish(lanes_are_folded(compute));
}

/* cudaFreeHost waits for the whole device, just as cudaFree does. */
#include "harness/harness.h"

static const Workload workload = {
    "The host fills a pinned staging buffer for each batch; a stream uploads and scrambles it.",
    {{"broken", "allocates and frees a staging buffer for each batch"},
     {"fixed", "allocates them all beforehand"}},
    {.size = 16384, .streams = 4, .steps = 3, .rounds = 900000},
};

/* `buffers` has room for every batch, since none may be refilled while its upload is pending. */
static void process_batches(const Lane *lanes, uint32_t *buffers, bool broken)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            uint32_t *staging = buffers;
            buffers += options.size;
            if (broken) {
                /* [allocate] */
                CHECK(cudaMallocHost((void **)&staging, bytes));
            }
            pattern_fill(staging, options.size, lane->seed + step);
            CHECK(
                cudaMemcpyAsync(lane->data, staging, bytes, cudaMemcpyHostToDevice, lane->stream));
            launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
            if (broken) {
                /* [free] Waits for the kernel too, though only the upload used this memory. */
                CHECK(cudaFreeHost(staging));
            }
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *buffers = host_alloc(WORDS(options.size) * options.steps * options.streams, PINNED);
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);

    while (run_lap())
        process_batches(lanes, buffers, variant_is("broken"));

    bool right = true;
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++)
        right &= is_scrambled(lane_fetch(lane, lane->data), options.size,
                              lane->seed + options.steps - 1, options.rounds, 1);
    return run_finish(right);
}

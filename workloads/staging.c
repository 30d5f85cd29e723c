/* "Do my host-to-host copies run out of order?" No: they keep their place in the stream, and they
 * do so by making the host wait. No other stream gets its work until this one has finished. */
#include "harness/harness.h"

#include <string.h>

static const Workload workload = {
    "Each stream stages a chunk in pinned memory, uploads, scrambles, downloads and unstages it.",
    {{"broken", "unstages with an \"async\" host-to-host copy behind the kernel"},
     {"fixed", "unstages with memcpy once the stream has finished"}},
    {.size = 16384, .streams = 4, .steps = 3, .rounds = 900000},
};

static void process_chunks(const Lane *lanes, uint32_t *const *chunks, bool broken)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned i = 0; i < options.streams; i++) {
        const Lane *lane = &lanes[i];
        cudaStream_t stream = lane->stream;
        /* The stream is empty here, so this copy has nothing to wait for. */
        CHECK(cudaMemcpyAsync(lane->host, chunks[i], bytes, cudaMemcpyHostToHost, stream));
        CHECK(cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice, stream));
        launch_scramble(lane->data, lane->data, options.size, options.rounds, stream);
        CHECK(cudaMemcpyAsync(lane->host, lane->data, bytes, cudaMemcpyDeviceToHost, stream));
        if (broken) {
            /* [unstage] Returns only when all the work above has finished. */
            CHECK(cudaMemcpyAsync(chunks[i], lane->host, bytes, cudaMemcpyHostToHost, stream));
        }
    }

    for (unsigned i = 0; i < options.streams; i++) {
        cudaError_t state = cudaErrorNotReady;
        while (state == cudaErrorNotReady)
            state = cudaStreamQuery(lanes[i].stream);
        CHECK(state);
        if (!broken)
            memcpy(chunks[i], lanes[i].host, bytes);
    }
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t **chunks = host_alloc(options.streams * sizeof *chunks, PAGEABLE);
    for (unsigned i = 0; i < options.streams; i++) {
        chunks[i] = host_alloc(WORDS(options.size), PAGEABLE);
        pattern_fill(chunks[i], options.size, 100 + i);
    }
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);

    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++)
            process_chunks(lanes, chunks, variant_is("broken"));
    }

    bool right = true;
    for (unsigned i = 0; i < options.streams; i++)
        right &= is_scrambled(chunks[i], options.size, 100 + i, options.rounds,
                              options.steps * options.repeat);
    return run_finish(right);
}

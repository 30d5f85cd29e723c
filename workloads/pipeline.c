/* "Why do my upload, kernel and download not overlap?" The host memory is pageable, so each copy
 * holds the host until it is done. "And why does nothing arrive?" A copy that fails says so only
 * in its return value. */
#include "harness/harness.h"

enum { ROW_WORDS = 512 };

static const Workload workload = {
    "Uploads chunk n+2 while it scrambles chunk n+1 and downloads chunk n.",
    {{"broken", "keeps the chunks in pageable memory"},
     {"fixed", "keeps them in pinned memory"},
     {"unchecked", "pinned, but the upload has a bad pitch and nobody looks at its result"}},
    {.size = 1 << 20, .streams = 3, .steps = 12, .rounds = 200000},
};

/* The chunks take the lanes in turn, and each comes round again --steps times. */
static void pump_chunks(const Lane *lanes, bool unchecked)
{
    const size_t bytes = WORDS(options.size);
    const unsigned chunks = options.steps * options.streams;
    for (unsigned n = 0; n < chunks + 2; n++) {
        if (n < chunks) {
            const Lane *up = &lanes[n % options.streams];
            if (unchecked) {
                /* [unchecked] The first pitch is in words, not bytes: the call fails. */
                cudaMemcpy2DAsync(up->data, ROW_WORDS, up->host, WORDS(ROW_WORDS), WORDS(ROW_WORDS),
                                  options.size / ROW_WORDS, cudaMemcpyHostToDevice, up->stream);
            } else {
                /* [copy] From pageable memory, the host stages every byte before it goes on. */
                CHECK(
                    cudaMemcpyAsync(up->data, up->host, bytes, cudaMemcpyHostToDevice, up->stream));
            }
        }
        if (n >= 1 && n <= chunks) {
            const Lane *busy = &lanes[(n - 1) % options.streams];
            launch_scramble(busy->spare, busy->data, options.size, options.rounds, busy->stream);
        }
        if (n >= 2) {
            const Lane *down = &lanes[(n - 2) % options.streams];
            /* [copy] To pageable memory, the host waits for the kernel and then for the copy. */
            CHECK(cudaMemcpyAsync(down->host, down->spare, bytes, cudaMemcpyDeviceToHost,
                                  down->stream));
        }
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    options_require(options.streams >= 3, "three stages need --streams 3 or more");
    options_require(options.size >= 2 * ROW_WORDS, "--size must be 1024 or more");
    run_start();
    const Lane *lanes =
        lanes_create(options.streams, cudaStreamDefault, variant_is("broken") ? PAGEABLE : PINNED);
    while (run_lap())
        pump_chunks(lanes, variant_is("unchecked"));
    return run_finish(lanes_hold_scrambled(lanes, options.steps));
}

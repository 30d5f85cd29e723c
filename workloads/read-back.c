/* Reading one number back after every short kernel, to log it. The GPU idles from each kernel until
 * the next launch arrives, although the log is only read at the end. */
#include "harness/harness.h"

static const Workload workload = {
    "Scrambles a little data many times, and logs its first word after each kernel.",
    {{"broken", "downloads each word, and waits for it"},
     {"fixed", "leaves the results on the device, and downloads them once"}},
    {.size = 128, .steps = 1000, .rounds = 12000},
};

/* `results` and `log` have a row of options.size words for each step. */
static void scramble_and_log(const Lane *lane, uint32_t *results, uint32_t *log, bool broken)
{
    cudaStream_t stream = lane->stream;
    const size_t words = (size_t)options.steps * options.size;
    const uint32_t *last = lane->data;
    for (size_t row = 0; row < words; row += options.size) {
        launch_scramble(results + row, last, options.size, options.rounds, stream);
        last = results + row;
        if (broken) {
            CHECK(cudaMemcpyAsync(lane->result, last, WORDS(1), cudaMemcpyDeviceToHost, stream));
            /* [sync] Nothing needs this value yet. */
            CHECK(cudaStreamSynchronize(stream));
            log[row] = *lane->result;
        }
    }
    if (!broken) {
        CHECK(cudaMemcpyAsync(log, results, WORDS(words), cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}

static bool log_is_right(const Lane *lane, const uint32_t *log)
{
    const Scrambler once = scrambler_make(options.rounds, 1);
    uint32_t word = pattern_word(lane->seed, 0);
    for (size_t step = 0; step < options.steps; step++) {
        word = scrambler_apply(&once, word, 0);
        if (log[step * options.size] != word)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const size_t bytes = WORDS(options.size) * options.steps;
    uint32_t *results = device_alloc(bytes), *log = host_alloc(bytes, PINNED);
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_and_log(lane, results, log, variant_is("broken"));
    return run_finish(log_is_right(lane, log));
}

/* Logging one number after every short kernel, and waiting for it. The GPU idles from each sync
 * until the next launch arrives, although the log is only read at the end. */
#include "harness/harness.h"

static const Workload workload = {
    "Scrambles a little data many times, and logs its first word after each kernel.",
    {{"broken", "waits for each 4-byte download"}, {"fixed", "waits once, at the end"}},
    {.size = 128, .steps = 1000, .rounds = 12000},
};

static void scramble_and_log(const Lane *lane, uint32_t *log, bool broken)
{
    cudaStream_t stream = lane->stream;
    for (unsigned step = 0; step < options.steps; step++) {
        launch_scramble(lane->data, lane->data, options.size, options.rounds, stream);
        CHECK(cudaMemcpyAsync(&log[step], lane->data, WORDS(1), cudaMemcpyDeviceToHost, stream));
        if (broken) {
            /* [sync] Nothing needs this value yet. */
            CHECK(cudaStreamSynchronize(stream));
        }
    }
    CHECK(cudaStreamSynchronize(stream));
}

static bool last_log_is_right(const Lane *lane, const uint32_t *log)
{
    const Scrambler earlier_laps =
        scrambler_make(options.rounds, options.steps * (options.repeat - 1));
    const Scrambler once = scrambler_make(options.rounds, 1);
    uint32_t word = scrambler_apply(&earlier_laps, pattern_word(lane->seed, 0), 0);
    for (unsigned step = 0; step < options.steps; step++) {
        word = scrambler_apply(&once, word, 0);
        if (log[step] != word)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *log = host_alloc(WORDS(options.steps), PINNED);
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        scramble_and_log(lane, log, variant_is("broken"));
    return run_finish(last_log_is_right(lane, log));
}

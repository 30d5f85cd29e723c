/* Correct. This default-stream kernel waits for every stream because it needs every stream's
 * output, and they wait for it because they overwrite what it reads. */
#include "harness/harness.h"

static const Workload workload = {
    "Streams scramble their parts of the data; a default-stream kernel then combines the parts.",
    {{"slices", "the parts are slices of one allocation, which the kernel adds up"},
     {"buffers", "two streams have a buffer each, and the kernel adds the two"}},
    {.size = 16384, .streams = 2, .steps = 6, .rounds = 700000},
};

static bool join_slices(const Lane *lanes)
{
    const unsigned count = options.streams * options.size;
    uint32_t *whole = device_alloc(WORDS(count));
    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            for (unsigned i = 0; i < options.streams; i++)
                launch_scramble(whole + i * options.size, lanes[i].data, options.size,
                                options.rounds, lanes[i].stream);
            launch_fold(lanes->totals, whole, count, 0, NULL);
        }
        CHECK(cudaStreamSynchronize(NULL));
    }

    const Scrambler by_stream = scrambler_make(options.rounds, 1), by_fold = scrambler_make(0, 1);
    uint32_t first_total = 0;
    for (unsigned i = 0; i < count; i += KEY_COUNT) {
        const unsigned index = i % options.size;
        const uint32_t word = pattern_word(lanes[i / options.size].seed, index);
        first_total += scrambler_apply(&by_fold, scrambler_apply(&by_stream, word, index), i);
    }
    return lane_counter(lanes) == first_total * options.steps * options.repeat;
}

static bool join_buffers(const Lane *a, const Lane *b)
{
    uint32_t *sums = device_alloc(WORDS(options.size));
    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            launch_scramble(a->data, a->data, options.size, options.rounds, a->stream);
            launch_scramble(b->data, b->data, options.size, options.rounds, b->stream);
            launch_add(sums, a->data, b->data, options.size, NULL);
        }
        CHECK(cudaStreamSynchronize(NULL));
    }

    const Scrambler scrambler = scrambler_make(options.rounds, options.steps * options.repeat);
    const uint32_t *words = lane_fetch(a, sums);
    bool right = true;
    for (unsigned i = 0; i < options.size; i++)
        right &= words[i] == scrambler_apply(&scrambler, pattern_word(a->seed, i), i) +
                                 scrambler_apply(&scrambler, pattern_word(b->seed, i), i);
    return right;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    options_require(variant_is("slices") || options.streams == 2, "buffers needs --streams 2");
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);
    return run_finish(variant_is("slices") ? join_slices(lanes) : join_buffers(lanes, lanes + 1));
}

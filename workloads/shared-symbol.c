/* A __constant__ or __device__ variable exists once, however many streams copy to it. */
#include "harness/harness.h"

static const Workload workload = {
    "Each stream copies its addend to a constant table, scrambles its data, and adds the addend.",
    {{"broken", "uses the same slot of the table for every stream"},
     {"fixed", "gives each stream a slot of its own"}},
    {.size = 16384, .streams = 2, .rounds = 900000},
};

_Static_assert((int)MOST_STREAMS <= (int)TABLE_SLOTS, "each stream needs a slot");

static void scramble_and_add(const Lane *lanes, bool broken)
{
    for (unsigned i = 0; i < options.streams; i++) {
        const Lane *lane = &lanes[i];
        const unsigned slot = broken ? 0 : i;
        /* [copy] In a shared slot, the last copy to arrive wins for all streams. */
        CHECK(cudaMemcpyToSymbolAsync(table_symbol(), &lane->host[0], WORDS(1), WORDS(slot),
                                      cudaMemcpyHostToDevice, lane->stream));
        launch_scramble(lane->spare, lane->data, options.size, options.rounds, lane->stream);
        launch_add_table(lane->spare, options.size, slot, lane->stream);
    }
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);

    while (run_lap())
        scramble_and_add(lanes, variant_is("broken"));

    const Scrambler scrambler = scrambler_make(options.rounds, 1);
    bool right = true;
    for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
        const uint32_t addend = lane->host[0];
        const uint32_t *words = lane_fetch(lane, lane->spare);
        for (unsigned i = 0; i < options.size; i++)
            right &=
                words[i] == scrambler_apply(&scrambler, pattern_word(lane->seed, i), i) + addend;
    }
    return run_finish(right);
}

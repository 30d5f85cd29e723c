/* Correct. The same address holds one stream's data and then another's, in turn. */
#include "harness/harness.h"

static const Workload workload = {
    "Streams take turns to scramble their data by way of a temporary buffer.",
    {{"after-free", "cudaMalloc hands out the address that cudaFree took back"},
     {"pool", "cudaMallocAsync and cudaFreeAsync, with no waiting at all"},
     {"cached", "the program keeps the block and reuses it once an event says it is idle"},
     {"free-host", "a pinned buffer, freed while it is still in use: cudaFreeHost waits"}},
    {.size = 16384, .streams = 2, .steps = 3, .rounds = 450000},
};

static void scramble_by_way_of(uint32_t *temporary, const Lane *lane)
{
    const size_t bytes = WORDS(options.size);
    launch_scramble(lane->spare, lane->data, options.size, options.rounds, lane->stream);
    CHECK(cudaMemcpyAsync(temporary, lane->spare, bytes, cudaMemcpyDefault, lane->stream));
    CHECK(cudaMemcpyAsync(lane->data, temporary, bytes, cudaMemcpyDefault, lane->stream));
}

static void after_free(const Lane *lane)
{
    uint32_t *temporary = device_alloc(WORDS(options.size));
    scramble_by_way_of(temporary, lane);
    CHECK(cudaStreamSynchronize(lane->stream));
    CHECK(cudaFree(temporary));
}

static void from_pool(const Lane *lane)
{
    uint32_t *temporary = NULL;
    CHECK(cudaMallocAsync((void **)&temporary, WORDS(options.size), lane->stream));
    scramble_by_way_of(temporary, lane);
    CHECK(cudaFreeAsync(temporary, lane->stream));
}

/* What the caching allocators of frameworks do: CUDA sees no free and no second allocation. */
static void from_cache(const Lane *lane)
{
    static uint32_t *block;
    static cudaEvent_t released;
    if (block) {
        while (cudaEventQuery(released) == cudaErrorNotReady)
            continue;
    } else {
        block = device_alloc(WORDS(options.size));
        released = event_create(cudaEventDisableTiming);
    }
    scramble_by_way_of(block, lane);
    CHECK(cudaEventRecord(released, lane->stream));
}

static void free_host(const Lane *lane)
{
    uint32_t *temporary = host_alloc(WORDS(options.size), PINNED);
    scramble_by_way_of(temporary, lane);
    CHECK(cudaFreeHost(temporary));
}

int main(int argc, char **argv)
{
    void (*const take_turn[])(const Lane *) = {after_free, from_pool, from_cache, free_host};
    options_parse(&workload, argc, argv);
    run_start();
    pool_keep_memory();
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);

    while (run_lap()) {
        for (unsigned turn = 0; turn < options.steps * options.streams; turn++)
            take_turn[variant_index()](&lanes[turn % options.streams]);
        lanes_wait(lanes);
    }
    return run_finish(lanes_are_scrambled(lanes, options.steps));
}

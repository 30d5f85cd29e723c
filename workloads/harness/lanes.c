#include "lanes.h"

#include "expected.h"
#include "options.h"
#include "run.h"
#include "tally.h"

static Lane all_lanes[MOST_STREAMS];
static unsigned lane_count;

Lane *lanes_create(unsigned count, unsigned flags, HostMemory host_memory)
{
    lane_count = count;
    uint32_t *results = host_alloc((size_t)count * TOTALS_BYTES, PINNED);
    for (unsigned i = 0; i < count; i++) {
        Lane *lane = &all_lanes[i];
        lane->stream = stream_create(flags);
        lane->seed = i + 1;
        lane->data = device_alloc(WORDS(options.size));
        lane->spare = device_alloc(WORDS(options.size));
        lane->totals = device_alloc(TOTALS_BYTES);
        lane->host = host_alloc(WORDS(options.size), host_memory);
        lane->result = results + i * KEY_COUNT;
        pattern_fill(lane->host, options.size, lane->seed);
    }

    /* A stream's first memset, kernel and copy are slower than its later ones. */
    for (const Lane *lane = all_lanes; lane < all_lanes + count; lane++) {
        CHECK(cudaMemsetAsync(lane->totals, 0, TOTALS_BYTES, lane->stream));
        launch_fill(lane->data, options.size, lane->seed, lane->stream);
        CHECK(cudaMemcpyAsync(lane->result, lane->totals, TOTALS_BYTES, cudaMemcpyDeviceToHost,
                              lane->stream));
    }
    CHECK(cudaGetLastError());
    lanes_wait(all_lanes);
    return all_lanes;
}

void lanes_wait(const Lane *lanes)
{
    for (unsigned i = 0; i < lane_count; i++)
        CHECK(cudaStreamSynchronize(lanes[i].stream));
}

const uint32_t *lane_fetch(const Lane *lane, const uint32_t *device)
{
    CHECK(cudaMemcpyAsync(lane->host, device, WORDS(options.size), cudaMemcpyDeviceToHost,
                          lane->stream));
    CHECK(cudaStreamSynchronize(lane->stream));
    return lane->host;
}

uint32_t lane_counter(const Lane *lane)
{
    CHECK(cudaMemcpyAsync(lane->result, lane->totals, WORDS(1), cudaMemcpyDeviceToHost,
                          lane->stream));
    CHECK(cudaStreamSynchronize(lane->stream));
    return *lane->result;
}

bool lane_is_scrambled(const Lane *lane, unsigned passes)
{
    return is_scrambled(lane_fetch(lane, lane->data), options.size, lane->seed, options.rounds,
                        passes * options.repeat);
}

bool lanes_are_scrambled(const Lane *lanes, unsigned passes)
{
    bool right = true;
    for (unsigned i = 0; i < lane_count; i++)
        right &= lane_is_scrambled(&lanes[i], passes);
    return right;
}

bool lanes_hold_scrambled(const Lane *lanes, unsigned passes)
{
    bool right = true;
    for (unsigned i = 0; i < lane_count; i++)
        right &= is_scrambled(lanes[i].host, options.size, lanes[i].seed, options.rounds,
                              passes * options.repeat);
    return right;
}

bool lanes_are_folded(const Lane *lanes)
{
    bool right = true;
    for (unsigned i = 0; i < lane_count; i++)
        right &= is_folded(lanes[i].result, options.size, lanes[i].seed, options.rounds);
    return right;
}

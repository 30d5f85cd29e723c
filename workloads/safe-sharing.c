/* Correct. Memory that is shared, or looks shared, without a race. */
#include "harness/harness.h"

enum { TILE_ROWS = 16 };

static const Workload workload = {
    "Streams scramble data that lies close together, or that they all read.",
    {{"round-trip", "a download and then an upload of one buffer, in one stream"},
     {"column-tiles", "neighbouring column tiles of one pitched array, a stream a tile"},
     {"slices", "a slice of one allocation for each stream, with a pointer to the slice"},
     {"shared-input", "every stream reads one input, by copy and by kernel"},
     {"uploaded-twice", "one pinned buffer is uploaded twice, unchanged, while both are pending"}},
    {.size = 16384, .streams = 3, .rounds = 450000},
};

/* Memory for all lanes at once; the pitched array has a column of TILE_ROWS rows for each. */
static uint32_t *whole, *whole_host, *pitched;
static size_t pitch_bytes;

/* Each of these leaves the lane's `data` scrambled once more. */

static void round_trip(const Lane *lane, unsigned index)
{
    (void)index;
    const size_t bytes = WORDS(options.size);
    launch_scramble(lane->spare, lane->data, options.size, options.rounds, lane->stream);
    CHECK(cudaMemcpyAsync(lane->host, lane->spare, bytes, cudaMemcpyDeviceToHost, lane->stream));
    CHECK(cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice, lane->stream));
}

static void column_tile(const Lane *lane, unsigned index)
{
    const size_t width = WORDS(options.size / TILE_ROWS);
    uint32_t *tile = pitched + index * (options.size / TILE_ROWS);
    launch_scramble(lane->spare, lane->data, options.size, options.rounds, lane->stream);
    CHECK(cudaMemcpy2DAsync(tile, pitch_bytes, lane->spare, width, width, TILE_ROWS,
                            cudaMemcpyDeviceToDevice, lane->stream));
    CHECK(cudaMemcpy2DAsync(lane->data, width, tile, pitch_bytes, width, TILE_ROWS,
                            cudaMemcpyDeviceToDevice, lane->stream));
}

static void slice(const Lane *lane, unsigned index)
{
    const size_t bytes = WORDS(options.size);
    uint32_t *device = whole + index * options.size, *host = whole_host + index * options.size;
    CHECK(cudaMemcpyAsync(host, lane->data, bytes, cudaMemcpyDeviceToHost, lane->stream));
    CHECK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, lane->stream));
    launch_scramble(device, device, options.size, options.rounds, lane->stream);
    CHECK(cudaMemcpyAsync(lane->data, device, bytes, cudaMemcpyDeviceToDevice, lane->stream));
}

/* The input is all zeros. */
static void shared_input(const Lane *lane, unsigned index)
{
    (void)index;
    const size_t bytes = WORDS(options.size);
    CHECK(cudaMemcpyAsync(lane->spare, whole, bytes, cudaMemcpyDeviceToDevice, lane->stream));
    launch_add(lane->spare, lane->spare, whole, options.size, lane->stream);
    launch_add(lane->data, lane->data, lane->spare, options.size, lane->stream);
    launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
}

/* So is this one. */
static void uploaded_twice(const Lane *lane, unsigned index)
{
    (void)index;
    const size_t bytes = WORDS(options.size);
    launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
    for (int i = 0; i < 2; i++) {
        CHECK(
            cudaMemcpyAsync(lane->spare, whole_host, bytes, cudaMemcpyHostToDevice, lane->stream));
        launch_add(lane->data, lane->data, lane->spare, options.size, lane->stream);
    }
}

int main(int argc, char **argv)
{
    void (*const issue[])(const Lane *, unsigned) = {round_trip, column_tile, slice, shared_input,
                                                     uploaded_twice};
    options_parse(&workload, argc, argv);
    options_require(options.size % TILE_ROWS == 0, "--size must be a multiple of 16");
    run_start();
    const size_t bytes = WORDS(options.size) * options.streams;
    whole = device_alloc(bytes);
    whole_host = host_alloc(bytes, PINNED);
    CHECK(cudaMallocPitch((void **)&pitched, &pitch_bytes, bytes / TILE_ROWS, TILE_ROWS));
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);
    CHECK(cudaMemsetAsync(whole, 0, bytes, lanes->stream));
    lanes_wait(lanes);

    while (run_lap()) {
        for (unsigned i = 0; i < options.streams; i++)
            issue[variant_index()](&lanes[i], i);
        lanes_wait(lanes);
    }
    return run_finish(lanes_are_scrambled(lanes, 1));
}

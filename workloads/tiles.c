/* "Why are the rows of my tiles in the wrong place?" A pitch is the distance between the rows of
 * the whole array, not the width of the part being copied. CUDA cannot tell, and reports nothing.
 */
#include "harness/harness.h"

enum { ROWS = 256, SEED = 7 };

static const Workload workload = {
    "Computes a pitched image, then downloads it as tiles --size words wide, a stream a tile.",
    {{"broken", "passes the tile's width as the image's pitch"},
     {"fixed", "passes the pitch that cudaMallocPitch gave"}},
    {.size = 250, .streams = 4, .rounds = 200000},
};

typedef struct {
    uint32_t *words;
    size_t pitch_bytes;
} Image;

static void compute_and_download(Image host, Image device, const cudaStream_t *streams, bool broken)
{
    const unsigned count = (unsigned)(device.pitch_bytes / WORDS(1)) * ROWS;
    launch_fill(device.words, count, SEED, streams[0]);
    launch_scramble(device.words, device.words, count, options.rounds, streams[0]);
    CHECK(cudaStreamSynchronize(streams[0]));

    const size_t tile_bytes = WORDS(options.size);
    const size_t pitch = broken ? tile_bytes : device.pitch_bytes;
    for (unsigned tile = 0; tile < options.streams; tile++) {
        const unsigned left = tile * options.size;
        /* [download] With the tile's width as the pitch, only the first row is the right one. */
        CHECK(cudaMemcpy2DAsync(host.words + left, host.pitch_bytes, device.words + left, pitch,
                                tile_bytes, ROWS, cudaMemcpyDeviceToHost, streams[tile]));
    }
    for (unsigned tile = 0; tile < options.streams; tile++)
        CHECK(cudaStreamSynchronize(streams[tile]));
}

static bool rows_are_in_place(Image host, Image device)
{
    const Scrambler scrambler = scrambler_make(options.rounds, 1);
    const unsigned width = options.streams * options.size;
    for (unsigned row = 0; row < ROWS; row++) {
        for (unsigned column = 0; column < width; column++) {
            const unsigned i = row * (unsigned)(device.pitch_bytes / WORDS(1)) + column;
            if (host.words[row * width + column] !=
                scrambler_apply(&scrambler, pattern_word(SEED, i), i))
                return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    options_require(options.streams * options.size <= 1 << 20,
                    "--streams times --size must be at most 1048576");
    run_start();
    const size_t width_bytes = WORDS(options.streams * options.size);
    const Image host = {host_alloc(width_bytes * ROWS, PINNED), width_bytes};
    Image device = {0};
    CHECK(cudaMallocPitch((void **)&device.words, &device.pitch_bytes, width_bytes, ROWS));
    cudaStream_t streams[MOST_STREAMS] = {0};
    for (unsigned tile = 0; tile < options.streams; tile++)
        streams[tile] = stream_create(cudaStreamDefault);

    while (run_lap())
        compute_and_download(host, device, streams, variant_is("broken"));
    return run_finish(rows_are_in_place(host, device));
}

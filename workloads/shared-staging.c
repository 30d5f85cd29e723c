/* One pinned buffer serves one stream's upload and another's download, and nothing orders the two.
 */
#include "harness/harness.h"

static const Workload workload = {
    "A busy stream uploads from a pinned buffer; an idle one then downloads its own data.",
    {{"broken", "downloads into the buffer that is still to be uploaded"},
     {"fixed", "downloads into a buffer of its own"}},
    {.size = 16384, .rounds = 900000},
};

static void upload_and_download(const Lane *up, const Lane *down, uint32_t *target)
{
    const size_t bytes = WORDS(options.size);
    launch_scramble(up->data, up->data, options.size, options.rounds, up->stream);
    /* [upload] Pending behind the kernel. */
    CHECK(cudaMemcpyAsync(up->spare, up->host, bytes, cudaMemcpyHostToDevice, up->stream));
    /* [download] Runs at once. */
    CHECK(cudaMemcpyAsync(target, down->data, bytes, cudaMemcpyDeviceToHost, down->stream));
    CHECK(cudaStreamSynchronize(down->stream));
    CHECK(cudaStreamSynchronize(up->stream));
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *up = lanes_create(2, cudaStreamNonBlocking, PINNED), *down = up + 1;
    uint32_t *target = variant_is("broken") ? up->host : down->host;

    while (run_lap())
        upload_and_download(up, down, target);

    bool right = is_scrambled(target, options.size, down->seed, 0, 0);
    right &= is_scrambled(lane_fetch(up, up->spare), options.size, up->seed, 0, 0);
    right &= lane_is_scrambled(up, 1);
    return run_finish(right);
}

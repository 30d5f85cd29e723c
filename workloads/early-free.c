/* cudaFreeAsync frees in the order of its own stream alone. The data is lost only if the pool hands
 * the memory out again in time, so this program usually gets the right result. */
#include "harness/harness.h"

static const Workload workload = {
    "One stream allocates, fills and frees a buffer that a second, busy stream copies from.",
    {{"broken", "frees it without waiting for the second stream"},
     {"fixed", "makes the free wait for an event that follows the copy"}},
    {.size = 16384, .rounds = 900000},
};

static cudaEvent_t filled, copied;

static void lend_buffer(const Lane *owner, const Lane *user, bool broken)
{
    const size_t bytes = WORDS(options.size);
    uint32_t *buffer = NULL;
    CHECK(cudaMallocAsync((void **)&buffer, bytes, owner->stream));
    launch_fill(buffer, options.size, owner->seed, owner->stream);
    CHECK(cudaEventRecord(filled, owner->stream));

    launch_scramble(user->data, user->data, options.size, options.rounds, user->stream);
    CHECK(cudaStreamWaitEvent(user->stream, filled, 0));
    /* [use] */
    CHECK(cudaMemcpyAsync(user->spare, buffer, bytes, cudaMemcpyDeviceToDevice, user->stream));

    if (!broken) {
        CHECK(cudaEventRecord(copied, user->stream));
        CHECK(cudaStreamWaitEvent(owner->stream, copied, 0));
    }
    /* [free] Takes effect as soon as the owner's stream gets here. */
    CHECK(cudaFreeAsync(buffer, owner->stream));
    CHECK(cudaStreamSynchronize(user->stream));
    CHECK(cudaStreamSynchronize(owner->stream));
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    pool_keep_memory(); /* else the late copy could fault */
    filled = event_create(cudaEventDisableTiming);
    copied = event_create(cudaEventDisableTiming);
    const Lane *owner = lanes_create(2, cudaStreamNonBlocking, PINNED), *user = owner + 1;

    while (run_lap())
        lend_buffer(owner, user, variant_is("broken"));

    bool right = is_scrambled(lane_fetch(user, user->spare), options.size, owner->seed, 0, 0);
    right &= lane_is_scrambled(user, 1);
    return run_finish(right);
}

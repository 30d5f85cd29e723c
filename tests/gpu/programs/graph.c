/* Captures a fork, a join, a download and a host function, and launches the graph several times.
 * The capture is in the strictest mode, where a stray call from any thread would break it. */
#include "kernels.h"
#include "require.h"

#include <unistd.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(uint32_t), LAUNCHES = 5, ROUNDS = 100000 };

static uint32_t *result;

/* Words KEY_COUNT apart share a key, which cancels out of their difference. */
static void CUDART_CB count_if_right(void *count)
{
    *(int *)count +=
        result[KEY_COUNT] - result[0] == 2 * SCRAMBLE_FACTOR * KEY_COUNT * PATTERN_STRIDE;
    result[0] = result[KEY_COUNT] = 0;
}

int main(void)
{
    static int right_count;
    uint32_t *source, *left, *right;
    cudaStream_t trunk, branch;
    cudaEvent_t forked, joined;
    CHECK(kernels_load());
    CHECK(cudaMalloc((void **)&source, BYTES));
    CHECK(cudaMalloc((void **)&left, BYTES));
    CHECK(cudaMalloc((void **)&right, BYTES));
    CHECK(cudaMallocHost((void **)&result, BYTES));
    CHECK(cudaStreamCreate(&trunk));
    CHECK(cudaStreamCreate(&branch));
    CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));

    CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    launch_fill(source, WORDS, 1, trunk);
    CHECK(cudaEventRecord(forked, trunk));
    CHECK(cudaStreamWaitEvent(branch, forked, 0));
    launch_scramble(left, source, WORDS, ROUNDS, trunk);
    launch_scramble(right, source, WORDS, ROUNDS, branch);
    sleep(1); /* long enough for the recorder's own thread to wake */
    CHECK(cudaEventRecord(joined, branch));
    CHECK(cudaStreamWaitEvent(trunk, joined, 0));
    launch_add(source, left, right, WORDS, trunk);
    CHECK(cudaMemcpyAsync(result, source, BYTES, cudaMemcpyDeviceToHost, trunk));
    CHECK(cudaLaunchHostFunc(trunk, count_if_right, &right_count));
    cudaGraph_t graph;
    CHECK(cudaStreamEndCapture(trunk, &graph));

    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    /* Launches of one graph follow each other even on different streams. */
    for (int i = 0; i < LAUNCHES; i++) {
        /* [launch] */
        CHECK(cudaGraphLaunch(executable, i % 2 ? branch : trunk));
    }
    CHECK(cudaDeviceSynchronize());
    REQUIRE(right_count == LAUNCHES);
    return 0;
}

/* Correct. Two streams use the same memory, and something other than cudaStreamWaitEvent orders
 * them. */
#include "harness/harness.h"

static const Workload workload = {
    "One stream scrambles data and copies it out; a second then copies it back.",
    {{"host-sync", "the host waits for the first stream in between"},
     {"stream-query", "the host polls the first stream until it is no longer cudaErrorNotReady"},
     {"event-query", "the host polls an event"},
     {"hand-over", "another thread waits for the first stream, and the main thread for that one"},
     {"probe", "like host-sync, among calls that fail on purpose, as libraries' probes do"}},
    {.size = 16384, .steps = 3, .rounds = 450000},
};

static cudaEvent_t written;

static void host_sync(cudaStream_t writer)
{
    CHECK(cudaStreamSynchronize(writer));
}

static void stream_query(cudaStream_t writer)
{
    cudaError_t state = cudaErrorNotReady;
    while (state == cudaErrorNotReady)
        state = cudaStreamQuery(writer);
    CHECK(state);
}

static void event_query(cudaStream_t writer)
{
    CHECK(cudaEventRecord(written, writer));
    cudaError_t state = cudaErrorNotReady;
    while (state == cudaErrorNotReady)
        state = cudaEventQuery(written);
    CHECK(state);
}

static void *sync_and_end(void *writer)
{
    host_sync(writer);
    return NULL;
}

static void hand_over(cudaStream_t writer)
{
    pthread_join(run_thread(sync_and_end, writer), NULL);
}

static void probe(cudaStream_t writer)
{
    int answer = 0;
    unsigned flags = 0;
    void *memory = NULL;
    const bool all_refused =
        cudaHostGetFlags(&flags, &answer) != cudaSuccess &&         /* is this memory pinned? */
        cudaDeviceCanAccessPeer(&answer, 0, 9999) != cudaSuccess && /* is there such a device? */
        cudaMalloc(&memory, (size_t)1 << 50) != cudaSuccess;        /* is there this much room? */
    if (!all_refused)
        run_fail(STATUS_FAILED, "a probe that should fail succeeded");
    cudaGetLastError();
    host_sync(writer);
}

int main(int argc, char **argv)
{
    void (*const wait_for[])(cudaStream_t) = {host_sync, stream_query, event_query, hand_over,
                                              probe};
    options_parse(&workload, argc, argv);
    run_start();
    written = event_create(cudaEventDisableTiming);
    const Lane *lane = lanes_create(2, cudaStreamNonBlocking, PINNED), *other = lane + 1;
    const size_t bytes = WORDS(options.size);

    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            launch_scramble(lane->spare, lane->data, options.size, options.rounds, lane->stream);
            CHECK(cudaMemcpyAsync(lane->host, lane->spare, bytes, cudaMemcpyDeviceToHost,
                                  lane->stream));
            wait_for[variant_index()](lane->stream);
            CHECK(cudaMemcpyAsync(lane->data, lane->host, bytes, cudaMemcpyHostToDevice,
                                  other->stream));
            CHECK(cudaStreamSynchronize(other->stream));
        }
    }
    return run_finish(lane_is_scrambled(lane, options.steps));
}

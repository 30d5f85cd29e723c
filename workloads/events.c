/* Three waits that look like ordering and are none. cudaStreamWaitEvent waits for the work that
 * preceded the event's latest record, in the stream of that record; if there is none, for nothing.
 */
#include "harness/harness.h"

static const Workload workload = {
    "Producer streams scramble their parts and gather them; a consumer stream downloads the whole.",
    {{"wrong-stream", "records each producer's event on the consumer's stream"},
     {"shared-event", "records one event on every producer, and waits for it once"},
     {"never-recorded", "waits for events that nobody records"},
     {"fixed", "records an event on each producer, and waits for each"}},
    {.size = 16384, .streams = 2, .rounds = 450000},
};

static cudaEvent_t done[MOST_STREAMS];

/* Earlier producers take longer, so a wait for the last alone is too short. */
static unsigned producer_rounds(unsigned producer)
{
    return options.rounds * (options.streams - producer);
}

static void order_consumer(const Lane *lanes, cudaStream_t consumer)
{
    const bool shared = variant_is("shared-event");
    for (unsigned i = 0; i < options.streams; i++) {
        if (variant_is("wrong-stream"))
            CHECK(cudaEventRecord(done[i], consumer));
        else if (shared)
            CHECK(cudaEventRecord(done[0], lanes[i].stream)); /* replaces the record before */
        else if (variant_is("fixed"))
            CHECK(cudaEventRecord(done[i], lanes[i].stream));
    }
    for (unsigned i = 0; i < (shared ? 1 : options.streams); i++) {
        /* [wait] Succeeds even if the event was never recorded. */
        CHECK(cudaStreamWaitEvent(consumer, done[i], 0));
    }
}

static void gather(const Lane *lanes, cudaStream_t consumer, uint32_t *whole, uint32_t *host)
{
    const size_t bytes = WORDS(options.size);
    for (unsigned i = 0; i < options.streams; i++) {
        const Lane *lane = &lanes[i];
        uint32_t *part = whole + i * options.size;
        launch_scramble(lane->data, lane->data, options.size, producer_rounds(i), lane->stream);
        /* [produce] */
        CHECK(cudaMemcpyAsync(part, lane->data, bytes, cudaMemcpyDeviceToDevice, lane->stream));
    }
    order_consumer(lanes, consumer);
    /* [consume] */
    CHECK(cudaMemcpyAsync(host, whole, bytes * options.streams, cudaMemcpyDeviceToHost, consumer));
    CHECK(cudaStreamSynchronize(consumer));
    lanes_wait(lanes);
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    uint32_t *host = host_alloc(WORDS(options.size) * options.streams, PINNED);
    uint32_t *whole = device_alloc(WORDS(options.size) * options.streams);
    cudaStream_t consumer = stream_create(cudaStreamNonBlocking);
    for (unsigned i = 0; i < options.streams; i++)
        done[i] = event_create(cudaEventDisableTiming);
    const Lane *lanes = lanes_create(options.streams, cudaStreamNonBlocking, PINNED);

    while (run_lap())
        gather(lanes, consumer, whole, host);

    bool right = true;
    for (unsigned i = 0; i < options.streams; i++)
        right &= is_scrambled(host + i * options.size, options.size, lanes[i].seed,
                              producer_rounds(i), options.repeat);
    return run_finish(right);
}

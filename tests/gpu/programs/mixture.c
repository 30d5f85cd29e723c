/* A pipeline drawn from a seed, with one to three mistakes: mixture SEED broken|fixed|both.
 * It prints the tags of its mistakes, and the median lap of each variant that it ran. Both
 * variants may use the default stream rightly, to fork and to join. */
#include "kernels.h"
#include "require.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

/* More lanes would share the four queues that downloads have by default. */
enum { LAPS = 3, MOST_LANES = 4, MOST_CHUNKS = 16, MOST_WORDS = 1 << 19, KERNEL_WORDS = 4096 };

typedef enum { DEPTH_FIRST, BREADTH_FIRST, SKEWED, COPY_STREAMS, RING, THREADS, SHAPES } Shape;
typedef enum { NO_FORK, SHARED_INPUT, START_EVENT, FORKS } Fork;
typedef enum { NO_JOIN, SUM, STOP_EVENT, EXCHANGE, JOINS } Join;

/* From CLEAR on, each is a step that a program may also have without the mistake. */
typedef enum {
    PAGEABLE_UP,
    BLOCKING_UP,
    DEFAULT_UP,
    PAGEABLE_DOWN,
    BLOCKING_DOWN,
    DEFAULT_DOWN,
    DEFAULT_KERNEL,
    SCRATCH,
    STAGING,
    CLEAR,
    ADD,
    EVENT,
    SAVE,
    FLAG,
    MISTAKES,
} Mistake;

static const char *const tags[MISTAKES] = {
    "upload",   "blocking-upload", "upload",  "download", "blocking-download",
    "download", "kernel",          "scratch", "staging",  "clear",
    "add",      "event",           "save",    "flag"};

static struct {
    Shape shape;
    Fork fork;
    Join join;
    unsigned lanes, chunks, rounds, host_us;
    size_t bytes;
    bool reuses, slices;
    bool has[MISTAKES], wrong[MISTAKES];
} plan;

static bool broken;
static cudaStream_t lanes[MOST_LANES], uploads, downloads;
static cudaEvent_t uploaded[MOST_CHUNKS], computed[MOST_CHUNKS], downloaded[MOST_CHUNKS];
static cudaEvent_t marks[MOST_CHUNKS + 1];
static uint32_t *inputs[MOST_CHUNKS], *outputs[MOST_CHUNKS], *saved, *shared, *sum;
static uint32_t *sources[2], *results[2], *flags[2]; /* pinned, then pageable */

static unsigned draw(unsigned limit)
{
    return (unsigned)random() % limit;
}

static bool suits_shape(Mistake mistake)
{
    bool whole_chunks = plan.shape != BREADTH_FIRST && plan.shape != SKEWED;
    return whole_chunks || (mistake != SCRATCH && mistake != STAGING);
}

static void draw_plan(unsigned seed)
{
    srandom(seed);
    plan.shape = draw(SHAPES);
    plan.fork = draw(FORKS);
    plan.join = draw(JOINS);
    plan.lanes = 2 + draw(MOST_LANES - 1);
    plan.chunks = plan.lanes * (2 + draw(3));
    plan.rounds = 400000 + draw(600000);
    plan.host_us = draw(4) ? 0 : 50 + draw(200);
    plan.bytes = MOST_WORDS * sizeof(uint32_t) >> 2 * draw(3);
    plan.reuses = draw(2);
    plan.slices = draw(2);
    for (Mistake step = CLEAR; step < MISTAKES; step++)
        plan.has[step] = draw(4) == 0;
    for (unsigned count = 1 + draw(3); count;) {
        Mistake mistake = draw(MISTAKES);
        if (suits_shape(mistake)) {
            plan.has[mistake] = plan.wrong[mistake] = true;
            count--;
        }
    }
    plan.wrong[STAGING] &= !plan.wrong[PAGEABLE_UP];
}

static bool makes(Mistake mistake)
{
    return broken && plan.wrong[mistake];
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef struct {
    unsigned number;
    cudaStream_t stream;
    uint32_t *source, *input, *output;
} Chunk;

static Chunk chunk_at(unsigned number)
{
    unsigned lane = number % plan.lanes, slot = plan.reuses ? lane : number;
    return (Chunk){number, lanes[lane], sources[makes(PAGEABLE_UP)] + (size_t)number * MOST_WORDS,
                   inputs[slot], outputs[slot]};
}

static void link_streams(cudaStream_t from, cudaEvent_t event, cudaStream_t to)
{
    if (from != to) {
        CHECK(cudaEventRecord(event, from));
        CHECK(cudaStreamWaitEvent(to, event, 0));
    }
}

static void upload(Chunk chunk)
{
    cudaStream_t stream = plan.shape == COPY_STREAMS ? uploads : chunk.stream;
    if (chunk.number >= plan.lanes && plan.shape == RING)
        CHECK(cudaStreamSynchronize(stream));
    if (chunk.number >= plan.lanes && plan.shape == COPY_STREAMS)
        CHECK(cudaStreamWaitEvent(stream, downloaded[chunk.number - plan.lanes], 0));
    for (int64_t until_ns = now_ns() + (int64_t)plan.host_us * 1000; now_ns() < until_ns;)
        continue;
    if (makes(BLOCKING_UP)) {
        /* [blocking-upload] */
        CHECK(cudaMemcpy(chunk.input, chunk.source, plan.bytes, cudaMemcpyHostToDevice));
    } else {
        /* [upload] */
        CHECK(cudaMemcpyAsync(chunk.input, chunk.source, plan.bytes, cudaMemcpyHostToDevice,
                              makes(DEFAULT_UP) ? NULL : stream));
    }
    link_streams(stream, uploaded[chunk.number], chunk.stream);
}

static void compute(Chunk chunk)
{
    cudaStream_t stream = chunk.stream;
    uint32_t *output = chunk.output;
    if (plan.has[CLEAR]) {
        /* [clear] */
        CHECK(cudaMemsetAsync(output, 0, plan.bytes, makes(CLEAR) ? NULL : stream));
    }
    /* [kernel] */
    launch_scramble(output, chunk.input, KERNEL_WORDS, plan.rounds,
                    makes(DEFAULT_KERNEL) ? NULL : stream);
    if (plan.has[ADD]) {
        /* [add] */
        launch_add(output, output, shared, KERNEL_WORDS, makes(ADD) ? NULL : stream);
    }
    if (plan.has[EVENT]) {
        /* [event] */
        CHECK(cudaEventRecord(marks[chunk.number], makes(EVENT) ? NULL : stream));
    }
    if (plan.has[SAVE]) {
        /* [save] */
        CHECK(cudaMemcpyAsync(saved + (size_t)chunk.number * MOST_WORDS, output, plan.bytes,
                              cudaMemcpyDeviceToDevice, makes(SAVE) ? NULL : stream));
    }
    if (plan.has[FLAG]) {
        /* [flag] */
        CHECK(cudaMemcpyAsync(flags[makes(FLAG)] + chunk.number, output, sizeof *output,
                              cudaMemcpyDeviceToHost, stream));
    }
}

static void download(Chunk chunk)
{
    cudaStream_t stream = plan.shape == COPY_STREAMS ? downloads : chunk.stream;
    uint32_t *result = results[makes(PAGEABLE_DOWN)] + (size_t)chunk.number * MOST_WORDS;
    link_streams(chunk.stream, computed[chunk.number], stream);
    if (makes(BLOCKING_DOWN)) {
        /* [blocking-download] */
        CHECK(cudaMemcpy(result, chunk.output, plan.bytes, cudaMemcpyDeviceToHost));
    } else {
        /* [download] */
        CHECK(cudaMemcpyAsync(result, chunk.output, plan.bytes, cudaMemcpyDeviceToHost,
                              makes(DEFAULT_DOWN) ? NULL : stream));
    }
    if (plan.shape == COPY_STREAMS)
        CHECK(cudaEventRecord(downloaded[chunk.number], stream));
}

static void process(Chunk chunk)
{
    if (makes(SCRATCH))
        CHECK(cudaMalloc((void **)&chunk.output, plan.bytes));
    if (makes(STAGING))
        CHECK(cudaMallocHost((void **)&chunk.source, plan.bytes));
    upload(chunk);
    compute(chunk);
    download(chunk);
    if (makes(STAGING)) {
        /* [staging] */
        CHECK(cudaFreeHost(chunk.source));
    }
    if (makes(SCRATCH)) {
        /* [scratch] */
        CHECK(cudaFree(chunk.output));
    }
}

static void *feed_lane(void *stream)
{
    unsigned lane = (unsigned)((cudaStream_t *)stream - lanes);
    for (unsigned number = lane; number < plan.chunks; number += plan.lanes)
        process(chunk_at(number));
    CHECK(cudaStreamSynchronize(lanes[lane]));
    return NULL;
}

static void issue_chunks(void)
{
    static void (*const stages[])(Chunk) = {upload, compute, download};
    pthread_t threads[MOST_LANES];
    unsigned count = plan.lanes;
    if (plan.shape == THREADS) {
        for (unsigned lane = 0; lane < count; lane++)
            CHECK(pthread_create(&threads[lane], NULL, feed_lane, &lanes[lane]));
        for (unsigned lane = 0; lane < count; lane++)
            CHECK(pthread_join(threads[lane], NULL));
    } else if (plan.shape == BREADTH_FIRST) {
        for (unsigned i = 0; i < 3 * plan.chunks; i++)
            stages[i / count % 3](chunk_at(i / count / 3 * count + i % count));
    } else if (plan.shape == SKEWED) {
        for (unsigned number = 0; number <= plan.chunks; number++) {
            for (unsigned stage = 0; number < plan.chunks && stage < 2; stage++)
                stages[stage](chunk_at(number));
            if (number)
                download(chunk_at(number - 1));
        }
    } else {
        for (unsigned number = 0; number < plan.chunks; number++)
            process(chunk_at(number));
    }
}

static void fork_lanes(void)
{
    if (plan.fork == START_EVENT)
        CHECK(cudaEventRecord(marks[MOST_CHUNKS], NULL));
    if (plan.fork == SHARED_INPUT)
        CHECK(cudaMemcpy(shared, sources[0], KERNEL_WORDS, cudaMemcpyHostToDevice));
}

static void join_lanes(void)
{
    uint32_t total;
    for (unsigned lane = 0; plan.join == SUM && lane < plan.lanes; lane++)
        launch_add(sum, sum, outputs[lane], KERNEL_WORDS, NULL);
    if (plan.join == SUM)
        CHECK(cudaMemcpy(&total, sum, sizeof total, cudaMemcpyDeviceToHost));
    for (unsigned lane = 1; plan.join == EXCHANGE && lane < plan.lanes; lane++)
        CHECK(cudaMemcpy(inputs[lane], outputs[lane - 1], KERNEL_WORDS, cudaMemcpyDeviceToDevice));
    if (plan.join == STOP_EVENT) {
        CHECK(cudaEventRecord(marks[MOST_CHUNKS], NULL));
        CHECK(cudaEventSynchronize(marks[MOST_CHUNKS]));
    }
    CHECK(cudaDeviceSynchronize());
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void run_laps(bool with_mistakes)
{
    int64_t laps_ns[LAPS];
    broken = with_mistakes;
    for (int lap = 0; lap < LAPS; lap++) {
        int64_t start_ns = now_ns();
        fork_lanes();
        issue_chunks();
        join_lanes();
        laps_ns[lap] = now_ns() - start_ns;
    }
    CHECK(cudaGetLastError());
    qsort(laps_ns, LAPS, sizeof *laps_ns, compare_times);
    printf("%s_ns %lld\n", broken ? "broken" : "fixed", (long long)laps_ns[LAPS / 2]);
}

static uint32_t *device_chunks(size_t count)
{
    void *memory;
    CHECK(cudaMalloc(&memory, count * MOST_WORDS * sizeof(uint32_t)));
    return memory;
}

static void make_host_buffers(uint32_t *pair[2], size_t bytes)
{
    CHECK(cudaMallocHost((void **)&pair[0], bytes));
    REQUIRE((pair[1] = malloc(bytes)));
    memset(pair[1], 1, bytes);
}

static void set_up(void)
{
    CHECK(kernels_load());
    for (unsigned lane = 0; lane < plan.lanes; lane++)
        CHECK(cudaStreamCreate(&lanes[lane]));
    CHECK(cudaStreamCreate(&uploads));
    CHECK(cudaStreamCreate(&downloads));
    for (unsigned i = 0; i < plan.chunks; i++) {
        size_t count = plan.slices ? plan.chunks : 1;
        inputs[i] = i && plan.slices ? inputs[i - 1] + MOST_WORDS : device_chunks(count);
        outputs[i] = i && plan.slices ? outputs[i - 1] + MOST_WORDS : device_chunks(count);
        CHECK(cudaEventCreate(&uploaded[i]));
        CHECK(cudaEventCreate(&computed[i]));
        CHECK(cudaEventCreate(&downloaded[i]));
    }
    for (unsigned i = 0; i <= MOST_CHUNKS; i++)
        CHECK(cudaEventCreate(&marks[i]));
    saved = device_chunks(plan.chunks);
    shared = device_chunks(1);
    sum = device_chunks(1);
    make_host_buffers(sources, (size_t)plan.chunks * MOST_WORDS * sizeof(uint32_t));
    make_host_buffers(results, (size_t)plan.chunks * MOST_WORDS * sizeof(uint32_t));
    make_host_buffers(flags, MOST_CHUNKS * sizeof(uint32_t));
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    draw_plan((unsigned)strtoul(argv[1], NULL, 10));
    set_up();
    printf("laps %d\nthreads %u\nmistakes", LAPS, plan.shape == THREADS ? plan.lanes : 1);
    for (Mistake mistake = 0; mistake < MISTAKES; mistake++)
        if (plan.wrong[mistake])
            printf(" %s", tags[mistake]);
    printf("\n");
    if (strcmp(argv[2], "broken") != 0)
        run_laps(false);
    if (strcmp(argv[2], "fixed") != 0)
        run_laps(true);
    return 0;
}

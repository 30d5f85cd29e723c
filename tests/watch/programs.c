#include "programs.h"

#include <pthread.h>
#include <stdio.h>

typedef struct {
    const char *label;
    int index;
    int count;
} Job;

static void read_only(void *data)
{
    (void)data;
}

static void count_up(void *data)
{
    ++*(int *)data;
}

static void reused(const FakeStream *stream)
{
    Job job = {.label = "job"};
    for (int i = 0; i < 3; i++) {
        job.index = i;
        stream->queue(read_only, &job);
    }
    stream->sync();
}

static inline __attribute__((always_inline)) void queue_twice(const FakeStream *stream)
{
    int step = 1;
    stream->queue(read_only, &step);
    step = 2;
    stream->queue(read_only, &step);
    stream->sync();
}

static void reused_when_inlined(const FakeStream *stream)
{
    queue_twice(stream);
}

static void reused_in_aligned_frame(const FakeStream *stream)
{
    _Alignas(128) Job job = {0};
    stream->queue(read_only, &job);
    job.count = 1;
    stream->sync();
}

static void reused_string(const FakeStream *stream)
{
    char message[40];
    for (int i = 0; i < 2; i++) {
        snprintf(message, sizeof message, "finished part %d", i);
        stream->queue(read_only, message);
    }
    stream->sync();
}

static void reused_element(const FakeStream *stream)
{
    Job jobs[2][3] = {0};
    stream->queue(read_only, &jobs[1][2]);
    jobs[1][2].count = 1;
    stream->sync();
}

static __attribute__((noinline)) void queue_local(const FakeStream *stream)
{
    Job local = {0};
    stream->queue(read_only, &local);
}

static void returned(const FakeStream *stream)
{
    queue_local(stream);
    stream->sync();
    stream->sync(); /* so that the first is not a tail call */
}

static void beside_a_counter(const FakeStream *stream)
{
    int before = 0;
    int data = 7;
    int after = 0;
    for (; after < 3; before++, after++) {
        __asm__("" : : "r"(&before), "r"(&after) : "memory");
        stream->queue(read_only, &data);
    }
    stream->sync();
}

static void an_element_each(const FakeStream *stream)
{
    Job jobs[3];
    int grid[2][2];
    char labels[3][16];
    struct {
        Job jobs[3];
        int used;
    } batch;
    for (int i = 0; i < 3; i++) {
        jobs[i] = batch.jobs[i] = (Job){.index = i + 1};
        grid[i / 2][i % 2] = batch.used = i + 1;
        snprintf(labels[i], sizeof labels[i], "part %d", i);
        stream->queue(read_only, labels[i]);
        stream->queue(read_only, &jobs[i]);
        stream->queue(read_only, &grid[i / 2][i % 2]);
        stream->queue(read_only, &batch.jobs[i]);
    }
    stream->sync();
}

static void one_member(const FakeStream *stream)
{
    Job job = {0};
    stream->queue(read_only, &job.index);
    job.count = 1;
    stream->sync();
}

static void counted_by_callbacks(const FakeStream *stream)
{
    int count = 0;
    for (int i = 0; i < 3; i++)
        stream->queue(count_up, &count);
    stream->queue(read_only, &count);
    stream->sync();
}

static void behind_a_lock(const FakeStream *stream)
{
    struct {
        int pending;
        pthread_mutex_t lock;
    } shared = {0, PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < 2; i++) {
        shared.pending++;
        stream->queue(read_only, &shared);
    }
    stream->sync();
}

const Program programs[] = {
    {"reused", reused, "changed job 16;changed job 16;"},
    {"reused_when_inlined", reused_when_inlined, "changed step 4;"},
    {"reused_in_aligned_frame", reused_in_aligned_frame, "changed job 16;"},
    {"reused_string", reused_string, "changed message 40;"},
    {"reused_element", reused_element, "changed jobs[1][2] 16;"},
    {"returned", returned, "gone local 16;"},
    {"beside_a_counter", beside_a_counter, ""},
    {"an_element_each", an_element_each, ""},
    {"one_member", one_member, ""},
    {"counted_by_callbacks", counted_by_callbacks, ""},
    {"behind_a_lock", behind_a_lock, ""},
    {NULL, NULL, NULL},
};

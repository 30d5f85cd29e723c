/* Correct. A callback's data may live on the stack if it stays there, unchanged, until the sync.
 * Here the loop counter beside it changes all the while. */
#include "harness/harness.h"

static const Workload workload = {
    "After each kernel a callback counts the step, through data on the stack.",
    {{"host-function", "queues it with cudaLaunchHostFunc"},
     {"stream-callback", "queues it with cudaStreamAddCallback"}},
    {.size = 16384, .steps = 4, .rounds = 450000},
};

typedef struct {
    unsigned *total;
    unsigned amount;
} Job;

static void CUDART_CB count_step(void *data)
{
    const Job *job = data;
    *job->total += job->amount;
}

static void CUDART_CB count_step_if_well(cudaStream_t stream, cudaError_t status, void *data)
{
    (void)stream;
    if (status == cudaSuccess)
        count_step(data);
}

static unsigned total;

static void run_steps(const Lane *lane)
{
    Job job = {&total, 3};
    /* Volatile keeps the counter on the stack beside `job`, as an unoptimised build would. */
    for (volatile unsigned step = 0; step < options.steps; step++) {
        launch_scramble(lane->data, lane->data, options.size, options.rounds, lane->stream);
        if (variant_is("host-function"))
            CHECK(cudaLaunchHostFunc(lane->stream, count_step, &job));
        else
            CHECK(cudaStreamAddCallback(lane->stream, count_step_if_well, &job, 0));
    }
    CHECK(cudaStreamSynchronize(lane->stream));
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);
    while (run_lap())
        run_steps(lane);
    return run_finish(lane_is_scrambled(lane, options.steps) &&
                      total == 3 * options.steps * options.repeat);
}

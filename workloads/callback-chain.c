/* "Why does every callback see the last step's data?" cudaLaunchHostFunc keeps the pointer, not
 * what it points to, and the loop has moved on long before the callback runs. */
#include "harness/harness.h"

static const Workload workload = {
    "Kernels scramble pinned host memory in place; after each, a host function adds the step.",
    {{"broken", "hands every callback the same stack variable"},
     {"fixed", "gives each callback data of its own"}},
    {.size = 4096, .streams = 2, .steps = 6, .rounds = 700000},
};

typedef struct {
    uint32_t *words;
    uint32_t addend;
} Job;

static void CUDART_CB add_on_host(void *data)
{
    const Job job = *(const Job *)data;
    for (unsigned i = 0; i < options.size; i++)
        job.words[i] += job.addend;
}

static void run_chains(const Lane *lanes, Job *jobs, bool broken)
{
    Job job;
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            launch_scramble(lane->host, lane->host, options.size, options.rounds, lane->stream);
            job = (Job){lane->host, step + 1};
            if (broken) {
                /* [callback] The next turn of the loop overwrites `job`. */
                CHECK(cudaLaunchHostFunc(lane->stream, add_on_host, &job));
            } else {
                *jobs = job;
                CHECK(cudaLaunchHostFunc(lane->stream, add_on_host, jobs++));
            }
        }
    }
    lanes_wait(lanes);
}

static bool chain_is_right(const Lane *lane)
{
    const Scrambler scrambler = scrambler_make(options.rounds, 1);
    for (unsigned i = 0; i < options.size; i++) {
        uint32_t word = pattern_word(lane->seed, i);
        for (unsigned n = 0; n < options.steps * options.repeat; n++)
            word = scrambler_apply(&scrambler, word, i) + n % options.steps + 1;
        if (lane->host[i] != word)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    Job *jobs = host_alloc(sizeof *jobs * options.steps * options.streams, PAGEABLE);
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);

    while (run_lap())
        run_chains(lanes, jobs, variant_is("broken"));

    bool right = true;
    for (unsigned i = 0; i < options.streams; i++)
        right &= chain_is_right(&lanes[i]);
    return run_finish(right);
}

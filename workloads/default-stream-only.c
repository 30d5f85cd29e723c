/* Correct. A program with one chain of work loses nothing by using the default stream, pageable
 * memory and plain cudaMemcpy. */
#include "harness/harness.h"

enum { SEED = 7 };

static const Workload workload = {
    "Uploads data, scrambles it step after step and downloads it, all on the default stream.",
    {{"read-at-end", "reads nothing until the end"},
     {"convergence", "reads a count back at each step, to learn whether to go on"}},
    {.size = 16384, .steps = 12, .rounds = 700000},
};

static void scramble_until_converged(uint32_t *data, uint32_t *progress)
{
    CHECK(cudaMemset(progress, 0, sizeof *progress));
    uint32_t steps_done = 0;
    while (steps_done < options.steps) {
        launch_scramble(data, data, options.size, options.rounds, NULL);
        launch_increment(progress, NULL);
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(&steps_done, progress, sizeof steps_done, cudaMemcpyDeviceToHost));
    }
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const size_t bytes = WORDS(options.size);
    uint32_t *host = host_alloc(bytes, PAGEABLE);
    uint32_t *data = device_alloc(bytes);
    uint32_t *progress = device_alloc(sizeof *progress);
    pattern_fill(host, options.size, SEED);

    while (run_lap()) {
        CHECK(cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice));
        if (variant_is("convergence")) {
            scramble_until_converged(data, progress);
        } else {
            for (unsigned step = 0; step < options.steps; step++)
                launch_scramble(data, data, options.size, options.rounds, NULL);
        }
        CHECK(cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost));
    }
    return run_finish(
        is_scrambled(host, options.size, SEED, options.rounds, options.steps * options.repeat));
}

/* When a kernel is shorter than its launch, the GPU waits for the host. A graph launches many
 * kernels for the price of one. */
#include "harness/harness.h"

static const Workload workload = {
    "Runs --steps steps of --launches tiny kernels each.",
    {{"broken", "launches them one by one"}, {"fixed", "launches each step as a graph"}},
    {.size = 1, .steps = 40, .launches = 100},
};

static void launch_step(const Lane *lane)
{
    for (unsigned i = 0; i < options.launches; i++) {
        /* [launch] Costs the host more than it costs the GPU. */
        launch_increment(lane->totals, lane->stream);
    }
    CHECK(cudaGetLastError());
}

static cudaGraphExec_t capture_step(const Lane *lane)
{
    cudaGraph_t graph = NULL;
    CHECK(cudaStreamBeginCapture(lane->stream, cudaStreamCaptureModeGlobal));
    launch_step(lane);
    CHECK(cudaStreamEndCapture(lane->stream, &graph));
    tally_kernels(-(long)options.launches);

    cudaGraphExec_t step = NULL;
    CHECK(cudaGraphInstantiate(&step, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphUpload(step, lane->stream));
    CHECK(cudaStreamSynchronize(lane->stream));
    return step;
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    const Lane *lane = lanes_create(1, cudaStreamNonBlocking, PINNED);
    cudaGraphExec_t graph = variant_is("fixed") ? capture_step(lane) : NULL;

    while (run_lap()) {
        for (unsigned step = 0; step < options.steps; step++) {
            if (graph) {
                CHECK(cudaGraphLaunch(graph, lane->stream));
                tally_kernels(options.launches);
            } else {
                launch_step(lane);
            }
        }
        lanes_wait(lane);
    }
    return run_finish(lane_counter(lane) == options.steps * options.launches * options.repeat);
}

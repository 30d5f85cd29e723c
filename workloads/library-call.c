/* A cuBLAS handle works on the default stream until it is told otherwise. */
#include "harness/harness.h"

#include <cublas_v2.h>

static const Workload workload = {
    "Each stream saves its data with cuBLAS and scrambles the saved copy, step after step.",
    {{"broken", "sets no stream on the cuBLAS handle"},
     {"fixed", "calls cublasSetStream before each cuBLAS call"}},
    {.size = 16384, .streams = 4, .steps = 4, .rounds = 700000},
};

static void check_cublas(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        run_fail(STATUS_FAILED, "cuBLAS: %s", cublasGetStatusString(status));
}

static void save_and_scramble(const Lane *lanes, cublasHandle_t cublas, bool broken)
{
    for (unsigned step = 0; step < options.steps; step++) {
        for (const Lane *lane = lanes; lane < lanes + options.streams; lane++) {
            if (!broken)
                check_cublas(cublasSetStream(cublas, lane->stream));
            const float *data = (const float *)lane->data;
            /* [library] With no stream set, its kernel runs on the default stream. */
            check_cublas(cublasScopy(cublas, (int)options.size, data, 1, (float *)lane->spare, 1));
            launch_scramble(lane->data, lane->spare, options.size, options.rounds, lane->stream);
        }
    }
    lanes_wait(lanes);
}

/* The first call loads cuBLAS's kernels, which is not what this workload times. */
static void warm_up(cublasHandle_t cublas, const Lane *lane)
{
    check_cublas(cublasSetStream(cublas, lane->stream));
    check_cublas(cublasScopy(cublas, (int)options.size, (const float *)lane->data, 1,
                             (float *)lane->spare, 1));
    CHECK(cudaStreamSynchronize(lane->stream));
    check_cublas(cublasSetStream(cublas, NULL));
}

int main(int argc, char **argv)
{
    options_parse(&workload, argc, argv);
    run_start();
    tally_kernels_unknown();
    cublasHandle_t cublas = NULL;
    check_cublas(cublasCreate(&cublas));
    const Lane *lanes = lanes_create(options.streams, cudaStreamDefault, PINNED);
    warm_up(cublas, lanes);

    while (run_lap())
        save_and_scramble(lanes, cublas, variant_is("broken"));

    const bool right = lanes_are_scrambled(lanes, options.steps);
    check_cublas(cublasDestroy(cublas));
    return run_finish(right);
}

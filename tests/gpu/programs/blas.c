/* Multiplies matrices with cuBLAS, which carries a runtime of its own. */
#include "require.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

enum { N = 128, WORDS = N * N, PRODUCTS = 5 };

int main(void)
{
    static float ones[WORDS];
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;

    float *a, *c;
    cublasHandle_t blas;
    CHECK(cudaMalloc((void **)&a, sizeof ones));
    CHECK(cudaMalloc((void **)&c, sizeof ones));
    CHECK(cublasCreate(&blas));
    /* [upload] */
    CHECK(cublasSetVector(WORDS, sizeof *ones, ones, 1, a, 1));
    CHECK(cudaMemset(c, 0, sizeof ones));

    const float one = 1;
    const cublasOperation_t plain = CUBLAS_OP_N;
    for (int i = 0; i < PRODUCTS; i++) {
        /* [product] */
        CHECK(cublasSgemm(blas, plain, plain, N, N, N, &one, a, N, a, N, &one, c, N));
    }
    float sum;
    CHECK(cublasSasum(blas, WORDS, c, 1, &sum));
    REQUIRE(sum == (float)(PRODUCTS * N * WORDS));
    CHECK(cublasDestroy(blas));
    return 0;
}

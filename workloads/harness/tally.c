#include "tally.h"

#include <stdbool.h>
#include <stdio.h>

static _Atomic long kernels, copies, memsets, callbacks;
static _Atomic size_t copy_bytes, memset_bytes;
static bool kernels_unknown;

cudaError_t tally_copy(cudaError_t result, size_t bytes)
{
    if (result == cudaSuccess) {
        copies++;
        copy_bytes += bytes;
    }
    return result;
}

cudaError_t tally_memset(cudaError_t result, size_t bytes)
{
    if (result == cudaSuccess) {
        memsets++;
        memset_bytes += bytes;
    }
    return result;
}

cudaError_t tally_callback(cudaError_t result)
{
    if (result == cudaSuccess)
        callbacks++;
    return result;
}

void tally_kernels(long count)
{
    kernels += count;
}

void tally_kernels_unknown(void)
{
    kernels_unknown = true;
}

void tally_print(void)
{
    if (kernels_unknown)
        printf("issued: kernels=unknown");
    else
        printf("issued: kernels=%ld", kernels);
    printf(" copies=%ld copy_bytes=%zu memsets=%ld memset_bytes=%zu callbacks=%ld\n", copies,
           copy_bytes, memsets, memset_bytes, callbacks);
}

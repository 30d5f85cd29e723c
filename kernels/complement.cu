/* A second module, which stays unloaded until its kernel is first wanted. */
#include "kernels.h"

#include "grid.cuh"

__global__ void complement(uint32_t *out, const uint32_t *in, unsigned count)
{
    FOR_EACH_WORD(i, count)
    {
        out[i] = ~in[i];
    }
}

cudaError_t complement_load(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, complement);
}

void launch_complement(uint32_t *out, const uint32_t *in, unsigned count, cudaStream_t stream)
{
    complement<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(out, in, count);
}

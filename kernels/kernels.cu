#include "kernels.h"

#include "grid.cuh"

__constant__ uint32_t table[TABLE_SLOTS];

/* In memory, not literals: the compiler would merge steps whose constants it knew. */
__constant__ uint32_t key_factor = KEY_FACTOR, key_increment = KEY_INCREMENT;

/* The key of all this thread's words. */
static __device__ uint32_t thread_key(unsigned rounds)
{
    const uint32_t a = key_factor, c = key_increment;
    uint32_t key = threadIdx.x % KEY_COUNT;
#pragma unroll 32
    for (unsigned round = 0; round < rounds; round++)
        asm volatile("mad.lo.u32 %0, %0, %1, %2;" : "+r"(key) : "r"(a), "r"(c));
    return key;
}

__global__ void fill(uint32_t *out, unsigned count, uint32_t seed)
{
    FOR_EACH_WORD(i, count)
    {
        out[i] = seed + i * PATTERN_STRIDE;
    }
}

__global__ void scramble(uint32_t *out, const uint32_t *in, unsigned count, unsigned rounds)
{
    const uint32_t key = thread_key(rounds);
    FOR_EACH_WORD(i, count)
    {
        out[i] = in[i] * SCRAMBLE_FACTOR + key;
    }
}

__global__ void fold(uint32_t *totals, const uint32_t *in, unsigned count, unsigned rounds)
{
    const uint32_t key = thread_key(rounds);
    uint32_t total = 0;
    FOR_EACH_WORD(i, count)
    {
        total += in[i] * SCRAMBLE_FACTOR + key;
    }
    atomicAdd(&totals[threadIdx.x % KEY_COUNT], total);
}

__global__ void add(uint32_t *out, const uint32_t *a, const uint32_t *b, unsigned count)
{
    FOR_EACH_WORD(i, count)
    {
        out[i] = a[i] + b[i];
    }
}

__global__ void increment(uint32_t *counter)
{
    ++*counter;
}

__global__ void add_table(uint32_t *data, unsigned count, unsigned slot)
{
    FOR_EACH_WORD(i, count)
    {
        data[i] += table[slot];
    }
}

cudaError_t kernels_load(void)
{
    const void *const kernels[] = {(const void *)fill,      (const void *)scramble,
                                   (const void *)fold,      (const void *)add,
                                   (const void *)increment, (const void *)add_table};
    for (const void *kernel : kernels) {
        cudaFuncAttributes attributes;
        const cudaError_t result = cudaFuncGetAttributes(&attributes, kernel);
        if (result != cudaSuccess)
            return result;
    }
    return cudaSuccess;
}

const void *table_symbol(void)
{
    return table;
}

void launch_fill(uint32_t *out, unsigned count, uint32_t seed, cudaStream_t stream)
{
    fill<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(out, count, seed);
}

void launch_scramble(uint32_t *out, const uint32_t *in, unsigned count, unsigned rounds,
                     cudaStream_t stream)
{
    scramble<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(out, in, count, rounds);
}

void launch_scramble_wide(uint32_t *data, unsigned count, unsigned rounds, cudaStream_t stream)
{
    const unsigned blocks = (count + BLOCK_THREADS - 1) / BLOCK_THREADS;
    scramble<<<blocks, BLOCK_THREADS, 0, stream>>>(data, data, count, rounds);
}

void launch_fold(uint32_t *totals, const uint32_t *in, unsigned count, unsigned rounds,
                 cudaStream_t stream)
{
    fold<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(totals, in, count, rounds);
}

void launch_add(uint32_t *out, const uint32_t *a, const uint32_t *b, unsigned count,
                cudaStream_t stream)
{
    add<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(out, a, b, count);
}

void launch_increment(uint32_t *counter, cudaStream_t stream)
{
    increment<<<1, 1, 0, stream>>>(counter);
}

void launch_add_table(uint32_t *data, unsigned count, unsigned slot, cudaStream_t stream)
{
    add_table<<<few_blocks(count), BLOCK_THREADS, 0, stream>>>(data, count, slot);
}

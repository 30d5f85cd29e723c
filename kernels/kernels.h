/* The workloads' kernels, behind C functions that launch one kernel each and return at once.
 * A launch that fails shows in cudaGetLastError. Counts are in 32-bit words. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* To scramble word i is to multiply it by SCRAMBLE_FACTOR and add key i % KEY_COUNT. Key k is k
 * after `rounds` steps of a linear congruential generator. The GPU takes every step, about 2 ns
 * each, so `rounds` sets a kernel's length; the CPU jumps ahead, so checking costs little. */
enum {
    KEY_COUNT = 32,
    KEY_FACTOR = 1664525,
    KEY_INCREMENT = 1013904223,
    SCRAMBLE_FACTOR = 5,
    PATTERN_STRIDE = 40503,
    TABLE_SLOTS = 64,
};

/* Loads the kernels below, so that no launch has to. */
cudaError_t kernels_load(void);

/* out[i] = seed + i * PATTERN_STRIDE */
void launch_fill(uint32_t *out, unsigned count, uint32_t seed, cudaStream_t stream);

/* out[i] = scrambled in[i]; `out` may be `in`. Uses few blocks, so that many can overlap. */
void launch_scramble(uint32_t *out, const uint32_t *in, unsigned count, unsigned rounds,
                     cudaStream_t stream);

/* The same in place with a thread for each word: a million words fill any GPU. */
void launch_scramble_wide(uint32_t *data, unsigned count, unsigned rounds, cudaStream_t stream);

/* totals[i % KEY_COUNT] += scrambled in[i] */
void launch_fold(uint32_t *totals, const uint32_t *in, unsigned count, unsigned rounds,
                 cudaStream_t stream);

/* out[i] = a[i] + b[i] */
void launch_add(uint32_t *out, const uint32_t *a, const uint32_t *b, unsigned count,
                cudaStream_t stream);

/* ++*counter, in one thread: as near to an empty kernel as can be checked. */
void launch_increment(uint32_t *counter, cudaStream_t stream);

/* The symbol of a constant table of TABLE_SLOTS words, for cudaMemcpyToSymbol. */
const void *table_symbol(void);

/* data[i] += table[slot] */
void launch_add_table(uint32_t *data, unsigned count, unsigned slot, cudaStream_t stream);

/* out[i] = ~in[i]. This kernel has a module of its own, which kernels_load leaves alone. */
void launch_complement(uint32_t *out, const uint32_t *in, unsigned count, cudaStream_t stream);
cudaError_t complement_load(void);

#ifdef __cplusplus
}
#endif

#endif

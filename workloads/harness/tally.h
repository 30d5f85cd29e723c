/* Counts the GPU work that a workload issues, for comparison with its trace. The macros have the
 * names of the calls that they count, so a workload reads like any CUDA program and each call is
 * still made from its own line. They evaluate size arguments twice. */
#ifndef HARNESS_TALLY_H
#define HARNESS_TALLY_H

#include "kernels.h"

#include <stddef.h>

/* Each counts a call that succeeded, and returns `result`. Any thread may call them. */
cudaError_t tally_copy(cudaError_t result, size_t bytes);
cudaError_t tally_memset(cudaError_t result, size_t bytes);
cudaError_t tally_callback(cudaError_t result);

/* A negative count takes back launches that were only captured. */
void tally_kernels(long count);
/* For a workload whose library launches kernels of its own. */
void tally_kernels_unknown(void);

void tally_print(void);

#define cudaMemcpy(to, from, bytes, kind) tally_copy(cudaMemcpy(to, from, bytes, kind), bytes)
#define cudaMemcpyAsync(to, from, bytes, ...) \
    tally_copy(cudaMemcpyAsync(to, from, bytes, __VA_ARGS__), bytes)
#define cudaMemcpyToSymbolAsync(to, from, bytes, ...) \
    tally_copy(cudaMemcpyToSymbolAsync(to, from, bytes, __VA_ARGS__), bytes)
#define cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, ...)                 \
    tally_copy(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, __VA_ARGS__), \
               (size_t)(width) * (height))
#define cudaMemset(to, value, bytes) tally_memset(cudaMemset(to, value, bytes), bytes)
#define cudaMemsetAsync(to, value, bytes, stream) \
    tally_memset(cudaMemsetAsync(to, value, bytes, stream), bytes)
#define cudaLaunchHostFunc(...) tally_callback(cudaLaunchHostFunc(__VA_ARGS__))
#define cudaStreamAddCallback(...) tally_callback(cudaStreamAddCallback(__VA_ARGS__))

#define launch_add(...) (launch_add(__VA_ARGS__), tally_kernels(1))
#define launch_add_table(...) (launch_add_table(__VA_ARGS__), tally_kernels(1))
#define launch_complement(...) (launch_complement(__VA_ARGS__), tally_kernels(1))
#define launch_fill(...) (launch_fill(__VA_ARGS__), tally_kernels(1))
#define launch_fold(...) (launch_fold(__VA_ARGS__), tally_kernels(1))
#define launch_increment(...) (launch_increment(__VA_ARGS__), tally_kernels(1))
#define launch_scramble(...) (launch_scramble(__VA_ARGS__), tally_kernels(1))
#define launch_scramble_wide(...) (launch_scramble_wide(__VA_ARGS__), tally_kernels(1))

#endif

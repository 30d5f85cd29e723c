/* One run of a workload: starting CUDA, checking calls, timing, and the closing lines. */
#ifndef HARNESS_RUN_H
#define HARNESS_RUN_H

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_WRONG_RESULT = 3, STATUS_NO_GPU = 77 };

/* Ends the program if a CUDA call failed. */
#define CHECK(call) run_check(call, __FILE__, __LINE__)
void run_check(cudaError_t result, const char *file, int line);

_Noreturn void run_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Starts CUDA and loads the kernels. Exits with STATUS_NO_GPU if there is no GPU. */
void run_start(void);

/* `while (run_lap()) { ... }` runs its body --repeat times, and times each. */
bool run_lap(void);
int64_t run_median_ns(void);

/* Prints the time, what was issued and the verdict. Returns the status for main. */
int run_finish(bool result_is_right);

pthread_t run_thread(void *(*body)(void *), void *argument);

int64_t clock_ns(void);

/* Keeps this thread busy, as a program's own host code would, but for an exact time. */
void host_work(unsigned duration_us);

#endif

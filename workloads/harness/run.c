#include "run.h"

#include "memory.h"
#include "options.h"
#include "tally.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t lap_ns[MOST_LAPS];
static int64_t lap_start_ns;
static unsigned laps_started;

void run_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

void run_check(cudaError_t result, const char *file, int line)
{
    if (result != cudaSuccess)
        run_fail(STATUS_FAILED, "%s:%d: %s", file, line, cudaGetErrorString(result));
}

void run_start(void)
{
    int devices = 0;
    const cudaError_t result = cudaGetDeviceCount(&devices);
    if (result != cudaSuccess)
        run_fail(STATUS_NO_GPU, "needs an NVIDIA GPU and its driver: %s",
                 cudaGetErrorString(result));
    CHECK(cudaSetDevice(0));
    CHECK(kernels_load());
}

bool run_lap(void)
{
    const int64_t now_ns = clock_ns();
    if (laps_started > 0)
        lap_ns[laps_started - 1] = now_ns - lap_start_ns;
    lap_start_ns = now_ns;
    return laps_started++ < options.repeat;
}

static int compare_times(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

int64_t run_median_ns(void)
{
    qsort(lap_ns, options.repeat, sizeof *lap_ns, compare_times);
    return (lap_ns[(options.repeat - 1) / 2] + lap_ns[options.repeat / 2]) / 2;
}

int run_finish(bool result_is_right)
{
    const int64_t median_ns = run_median_ns();
    printf("%s %s: %.3f ms, %s\n", program_invocation_short_name, variant_name(),
           (double)median_ns / 1e6,
           result_is_right ? "and the result matches the CPU's" : "and the result is WRONG");
    printf("timed: median_ns=%" PRId64 " laps=%u host_allocation_ns=%" PRId64 "\n", median_ns,
           options.repeat, host_allocation_ns());
    tally_print();
    return result_is_right ? EXIT_SUCCESS : STATUS_WRONG_RESULT;
}

pthread_t run_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, body, argument);
    if (error)
        run_fail(STATUS_FAILED, "cannot start a thread: %s", strerror(error));
    return thread;
}

int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void host_work(unsigned duration_us)
{
    const int64_t end_ns = clock_ns() + (int64_t)duration_us * 1000;
    while (clock_ns() < end_ns)
        continue;
}

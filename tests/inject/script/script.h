/* A program on the fake CUDA stack. Each argument is a step, NAME or NAME=NUMBER. */
#ifndef SCRIPT_SCRIPT_H
#define SCRIPT_SCRIPT_H

#include "inject/fake/fake.h"

typedef struct {
    const char *name;
    void (*run)(long number);
} Step;

/* Each ends in a row with no name. */
extern const Step work_steps[], form_steps[], range_steps[];

#define STEP(name) static void name(long number __attribute__((unused)))
#define ROW(name)   \
    {               \
#name, name \
    }
#define REQUIRE(condition) fake_require(condition, #condition)

/* Kernels by name. `fill` takes a pointer to write to, a size, and a struct that holds a pointer.
 */
extern const FakeKernel plain_kernel, fill_kernel;

/* Launches a kernel with no parameters that runs for `us` microseconds. */
#define LAUNCH(us, stream) \
    cudaLaunchKernel(&plain_kernel, (dim3){(unsigned)(us), 1, 1}, (dim3){32, 1, 1}, NULL, 0, stream)

cudaStream_t script_stream(unsigned flags);

#endif

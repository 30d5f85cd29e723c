#include "memory.h"

#include "run.h"

#include <stdlib.h>
#include <string.h>

static int64_t allocation_ns;

void *host_alloc(size_t bytes, HostMemory kind)
{
    const int64_t start_ns = clock_ns();
    void *memory = NULL;
    if (kind == PINNED)
        CHECK(cudaMallocHost(&memory, bytes));
    else
        memory = malloc(bytes);
    if (!memory)
        run_fail(STATUS_FAILED, "no memory for %zu bytes; try a smaller --size", bytes);
    explicit_bzero(memory,
                   bytes); /* with memset, the compiler would call calloc and touch nothing */
    allocation_ns += clock_ns() - start_ns;
    return memory;
}

void *device_alloc(size_t bytes)
{
    void *memory = NULL;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}

int64_t host_allocation_ns(void)
{
    return allocation_ns;
}

void pool_keep_memory(void)
{
    cudaMemPool_t pool = NULL;
    uint64_t threshold = UINT64_MAX;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
}

cudaStream_t stream_create(unsigned flags)
{
    cudaStream_t stream = NULL;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

cudaEvent_t event_create(unsigned flags)
{
    cudaEvent_t event = NULL;
    CHECK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

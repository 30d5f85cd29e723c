/* Buffers, streams and events that last until the process ends. Failure ends the program. */
#ifndef HARNESS_MEMORY_H
#define HARNESS_MEMORY_H

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>

#define WORDS(count) ((size_t)(count) * sizeof(uint32_t))

typedef enum { PAGEABLE, PINNED } HostMemory;

/* Zeroed, with every page touched. */
void *host_alloc(size_t bytes, HostMemory kind);
void *device_alloc(size_t bytes);

/* The time spent in host_alloc. Pinning has a price, which a fix pays once. */
int64_t host_allocation_ns(void);

/* Keeps the pool of cudaMallocAsync from giving freed memory back at a sync. */
void pool_keep_memory(void);

cudaStream_t stream_create(unsigned flags);
cudaEvent_t event_create(unsigned flags);

#endif

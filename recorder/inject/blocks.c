#include "inject/blocks.h"

#include <string.h>

#include "inject/activity.h"
#include "inject/vendor.h"
#include "inject/watch/uploads.h"

static void add_block(Thread *thread, MemoryKind memory, uint64_t address, uint64_t size_bytes)
{
    pending_add_access(&thread->pending,
                       (Access){address, size_bytes, 1, 1, .kind = ACCESS_BLOCK, .memory = memory});
}

static void add_pinned(Thread *thread, const void *address, uint64_t size_bytes, bool fragile)
{
    add_block(thread, MEMORY_PINNED, (uintptr_t)address, size_bytes);
    uploads_pinned((uintptr_t)address, size_bytes, fragile);
}

void blocks_allocated(Thread *thread, const void *parameters)
{
    const cuMemAlloc_v2_params *p = parameters;
    add_block(thread, MEMORY_DEVICE, *p->dptr, p->bytesize);
}

void blocks_allocated_pitch(Thread *thread, const void *parameters)
{
    const cuMemAllocPitch_v2_params *p = parameters;
    pending_add_access(&thread->pending,
                       (Access){*p->dptr, p->WidthInBytes, p->Height, 1, *p->pPitch,
                                .kind = ACCESS_BLOCK, .memory = MEMORY_DEVICE});
}

void blocks_allocated_managed(Thread *thread, const void *parameters)
{
    const cuMemAllocManaged_params *p = parameters;
    add_block(thread, MEMORY_MANAGED, *p->dptr, p->bytesize);
    activity_note_managed_memory();
}

void blocks_allocated_host(Thread *thread, const void *parameters)
{
    const cuMemAllocHost_v2_params *p = parameters;
    add_pinned(thread, *p->pp, p->bytesize, false);
}

void blocks_allocated_host_with_flags(Thread *thread, const void *parameters)
{
    const cuMemHostAlloc_params *p = parameters;
    add_pinned(thread, *p->pp, p->bytesize, p->Flags & CU_MEMHOSTALLOC_WRITECOMBINED);
}

void blocks_registered(Thread *thread, const void *parameters)
{
    const cuMemHostRegister_v2_params *p = parameters;
    if (p->Flags & CU_MEMHOSTREGISTER_IOMEMORY) /* reading a device's registers could change them */
        add_block(thread, MEMORY_PINNED, (uintptr_t)p->p, p->bytesize);
    else
        add_pinned(thread, p->p, p->bytesize, true);
}

void blocks_mapped(Thread *thread, const void *parameters)
{
    const cuMemMap_params *p = parameters;
    add_block(thread, MEMORY_DEVICE, p->ptr, p->size);
}

void blocks_releasing(Thread *thread, const void *parameters)
{
    uint64_t address;
    memcpy(&address, parameters, sizeof address);
    add_block(thread, MEMORY_UNKNOWN, address, 0);
    uploads_unpinning(address);
}

#include "inject/footprints.h"

#include "inject/vendor.h"

_Static_assert(offsetof(CUDA_MEMCPY3D, dstPitch) == offsetof(CUDA_MEMCPY3D_PEER, dstPitch) &&
                   sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER),
               "a 3D copy between peers is read as a plain one");

static void add_rows(Thread *thread, AccessKind kind, MemoryKind memory, uint64_t address,
                     uint64_t width_bytes, uint64_t height, uint64_t pitch_bytes)
{
    /* The runtime sends host-to-host copies as one row, with a pitch that the user never gave. */
    if (height == 1 && pitch_bytes == width_bytes)
        pitch_bytes = 0;
    pending_add_access(&thread->pending, (Access){address, width_bytes, height, 1, pitch_bytes,
                                                  .kind = kind, .memory = memory});
}

/* MEMORY_PAGEABLE stands for any host memory: the collector knows what is pinned. */
static void add_copy(Thread *thread, MemoryKind from, uint64_t source, MemoryKind to,
                     uint64_t destination, uint64_t size_bytes)
{
    add_rows(thread, ACCESS_READ, from, source, size_bytes, 1, 0);
    add_rows(thread, ACCESS_WRITE, to, destination, size_bytes, 1, 0);
}

void footprints_copy(Thread *thread, const void *parameters)
{
    const cuMemcpy_params *p = parameters;
    add_copy(thread, MEMORY_UNKNOWN, p->src, MEMORY_UNKNOWN, p->dst, p->ByteCount);
}

void footprints_upload(Thread *thread, const void *parameters)
{
    const cuMemcpyHtoD_v2_params *p = parameters;
    add_copy(thread, MEMORY_PAGEABLE, (uintptr_t)p->srcHost, MEMORY_DEVICE, p->dstDevice,
             p->ByteCount);
}

void footprints_download(Thread *thread, const void *parameters)
{
    const cuMemcpyDtoH_v2_params *p = parameters;
    add_copy(thread, MEMORY_DEVICE, p->srcDevice, MEMORY_PAGEABLE, (uintptr_t)p->dstHost,
             p->ByteCount);
}

void footprints_device_copy(Thread *thread, const void *parameters)
{
    const cuMemcpyDtoD_v2_params *p = parameters;
    add_copy(thread, MEMORY_DEVICE, p->srcDevice, MEMORY_DEVICE, p->dstDevice, p->ByteCount);
}

void footprints_peer_copy(Thread *thread, const void *parameters)
{
    const cuMemcpyPeer_params *p = parameters;
    add_copy(thread, MEMORY_DEVICE, p->srcDevice, MEMORY_DEVICE, p->dstDevice, p->ByteCount);
}

void footprints_host_to_array(Thread *thread, const void *parameters)
{
    const cuMemcpyHtoA_v2_params *p = parameters;
    add_copy(thread, MEMORY_PAGEABLE, (uintptr_t)p->srcHost, MEMORY_ARRAY, 0, p->ByteCount);
}

void footprints_array_to_host(Thread *thread, const void *parameters)
{
    const cuMemcpyAtoH_v2_params *p = parameters;
    add_copy(thread, MEMORY_ARRAY, 0, MEMORY_PAGEABLE, (uintptr_t)p->dstHost, p->ByteCount);
}

static MemoryKind memory_of(CUmemorytype type)
{
    return type == CU_MEMORYTYPE_HOST     ? MEMORY_PAGEABLE
           : type == CU_MEMORYTYPE_DEVICE ? MEMORY_DEVICE
           : type == CU_MEMORYTYPE_ARRAY  ? MEMORY_ARRAY
                                          : MEMORY_UNKNOWN;
}

static uint64_t address_of(CUmemorytype type, const void *host, CUdeviceptr device, uint64_t offset)
{
    if (type == CU_MEMORYTYPE_ARRAY)
        return 0;
    return (type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset;
}

void footprints_copy_2d(Thread *thread, const void *parameters)
{
    const CUDA_MEMCPY2D *p = ((const cuMemcpy2D_v2_params *)parameters)->pCopy;
    if (!p)
        return;
    add_rows(thread, ACCESS_READ, memory_of(p->srcMemoryType),
             address_of(p->srcMemoryType, p->srcHost, p->srcDevice,
                        p->srcY * p->srcPitch + p->srcXInBytes),
             p->WidthInBytes, p->Height, p->srcPitch);
    add_rows(thread, ACCESS_WRITE, memory_of(p->dstMemoryType),
             address_of(p->dstMemoryType, p->dstHost, p->dstDevice,
                        p->dstY * p->dstPitch + p->dstXInBytes),
             p->WidthInBytes, p->Height, p->dstPitch);
}

void footprints_copy_3d(Thread *thread, const void *parameters)
{
    const CUDA_MEMCPY3D *p = ((const cuMemcpy3D_v2_params *)parameters)->pCopy;
    if (!p)
        return;
    uint64_t from = (p->srcZ * p->srcHeight + p->srcY) * p->srcPitch + p->srcXInBytes;
    uint64_t to = (p->dstZ * p->dstHeight + p->dstY) * p->dstPitch + p->dstXInBytes;
    pending_add_access(&thread->pending,
                       (Access){address_of(p->srcMemoryType, p->srcHost, p->srcDevice, from),
                                p->WidthInBytes, p->Height, p->Depth, p->srcPitch,
                                p->Depth > 1 ? p->srcPitch * p->srcHeight : 0, .kind = ACCESS_READ,
                                .memory = memory_of(p->srcMemoryType)});
    pending_add_access(&thread->pending,
                       (Access){address_of(p->dstMemoryType, p->dstHost, p->dstDevice, to),
                                p->WidthInBytes, p->Height, p->Depth, p->dstPitch,
                                p->Depth > 1 ? p->dstPitch * p->dstHeight : 0, .kind = ACCESS_WRITE,
                                .memory = memory_of(p->dstMemoryType)});
}

/* The memsets differ only in the size of the value, which is never read. */
#define DEFINE_SETS(bits)                                                                     \
    void footprints_set_##bits(Thread *thread, const void *parameters)                        \
    {                                                                                         \
        const cuMemsetD##bits##_v2_params *p = parameters;                                    \
        add_rows(thread, ACCESS_WRITE, MEMORY_DEVICE, p->dstDevice, (bits) / 8 * p->N, 1, 0); \
    }                                                                                         \
    void footprints_set_2d_##bits(Thread *thread, const void *parameters)                     \
    {                                                                                         \
        const cuMemsetD2D##bits##_v2_params *p = parameters;                                  \
        add_rows(thread, ACCESS_WRITE, MEMORY_DEVICE, p->dstDevice, (bits) / 8 * p->Width,    \
                 p->Height, p->dstPitch);                                                     \
    }

DEFINE_SETS(8)
DEFINE_SETS(16)
DEFINE_SETS(32)

void footprints_runtime_copy(Thread *thread, const void *parameters)
{
    const cudaMemcpy_v3020_params *p = parameters;
    add_copy(thread, MEMORY_UNKNOWN, (uintptr_t)p->src, MEMORY_UNKNOWN, (uintptr_t)p->dst,
             p->count);
}

void footprints_runtime_copy_2d(Thread *thread, const void *parameters)
{
    const cudaMemcpy2D_v3020_params *p = parameters;
    add_rows(thread, ACCESS_READ, MEMORY_UNKNOWN, (uintptr_t)p->src, p->width, p->height,
             p->spitch);
    add_rows(thread, ACCESS_WRITE, MEMORY_UNKNOWN, (uintptr_t)p->dst, p->width, p->height,
             p->dpitch);
}

void footprints_runtime_set(Thread *thread, const void *parameters)
{
    const cudaMemset_v3020_params *p = parameters;
    add_rows(thread, ACCESS_WRITE, MEMORY_UNKNOWN, (uintptr_t)p->devPtr, p->count, 1, 0);
}

void footprints_runtime_set_2d(Thread *thread, const void *parameters)
{
    const cudaMemset2D_v3020_params *p = parameters;
    add_rows(thread, ACCESS_WRITE, MEMORY_UNKNOWN, (uintptr_t)p->devPtr, p->width, p->height,
             p->pitch);
}

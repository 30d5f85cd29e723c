/* Every form of the driver's copies, memsets, allocations and launches, as a program that uses the
 * driver API would make them. Each `...Async` form follows its plain one, in a stream of its own.
 */
#include "inject/script/script.h"

enum { BYTES = 4096, WIDTH = 16, HEIGHT = 3, DEPTH = 2, PITCH = 64, ROWS = 8, N = 96 };

static CUdeviceptr device, other;
static char *pinned, pageable[BYTES];
static CUstream stream;

#define HOST(pointer) ((uintptr_t)(pointer))
#define COPY(plain, async, to, from, ...)                            \
    DRIVER(plain, fake_copy(NULL, to, from, N, false), __VA_ARGS__); \
    DRIVER(async, fake_copy(stream, to, from, N, true), __VA_ARGS__, stream)
#define SET(plain, async, ...)                                     \
    DRIVER(plain, fake_set(NULL, device, N), device, __VA_ARGS__); \
    DRIVER(async, fake_set(stream, device, N), device, __VA_ARGS__, stream)
#define ALLOCATE(name, address, memory, ...)                                                  \
    DRIVER(name, fake_allocate(address, BYTES, CUPTI_ACTIVITY_MEMORY_KIND_##memory), address, \
           __VA_ARGS__)

static void prepare(void)
{
    ALLOCATE(cuMemAlloc_v2, &device, DEVICE, BYTES);
    ALLOCATE(cuMemAlloc_v2, &other, DEVICE, BYTES);
    ALLOCATE(cuMemAllocHost_v2, (void **)&pinned, PINNED, BYTES);
    stream = script_stream(cudaStreamDefault);
}

/* Each moves N bytes. */
STEP(copies)
{
    prepare();
    COPY(cuMemcpy, cuMemcpyAsync, device, HOST(pinned), device, HOST(pinned), N);
    COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, device, HOST(pageable), device, pageable, N);
    COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, HOST(pinned), device, pinned, device, N);
    COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, other, device, other, device, N);
    COPY(cuMemcpyPeer, cuMemcpyPeerAsync, other, device, other, NULL, device, NULL, N);
    COPY(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, FAKE_ARRAY, HOST(pinned), NULL, 0, pinned, N);
    COPY(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, HOST(pageable), FAKE_ARRAY, pageable, NULL, 0, N);
    DRIVER(cuMemcpyDtoA_v2, fake_copy(NULL, FAKE_ARRAY, device, N, false), NULL, 0, device, N);
    DRIVER(cuMemcpyAtoD_v2, fake_copy(NULL, device, FAKE_ARRAY, N, false), device, NULL, 0, N);
    DRIVER(cuMemcpyAtoA_v2, fake_copy(NULL, FAKE_ARRAY, FAKE_ARRAY, N, false), .ByteCount = N);

#define TILE                                                                             \
    .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = device, .dstPitch = PITCH,       \
    .dstXInBytes = 8, .dstY = 1, .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = pinned, \
    .srcPitch = 2 * WIDTH, .WidthInBytes = WIDTH
#define BOX \
    TILE, .Height = HEIGHT, .Depth = DEPTH, .srcHeight = HEIGHT, .dstHeight = ROWS, .dstZ = 1
    const CUDA_MEMCPY2D tile = {TILE, .Height = HEIGHT * DEPTH};
    const CUDA_MEMCPY3D box = {BOX};
    const CUDA_MEMCPY3D_PEER peer_box = {BOX};
    COPY(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, device, HOST(pinned), &tile);
    DRIVER(cuMemcpy2DUnaligned_v2, fake_copy(NULL, device, HOST(pinned), N, false), &tile);
    COPY(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, device, HOST(pinned), &box);
    COPY(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, device, HOST(pinned), &peer_box);
#if CUDA_VERSION >= 13000
    DRIVER(cuMemcpyBatchAsync, fake_copy(stream, other, device, N, true), .hStream = stream);
    DRIVER(cuMemcpyBatchAsync_v2, fake_copy(stream, other, device, N, true), .hStream = stream);
    DRIVER(cuMemcpy3DBatchAsync, fake_copy(stream, other, device, N, true), .hStream = stream);
    DRIVER(cuMemcpy3DBatchAsync_v2, fake_copy(stream, other, device, N, true), .hStream = stream);
#endif
    cudaDeviceSynchronize();
}

/* Each sets N bytes. */
STEP(memsets)
{
    prepare();
    SET(cuMemsetD8_v2, cuMemsetD8Async, 0, N);
    SET(cuMemsetD16_v2, cuMemsetD16Async, 0, N / 2);
    SET(cuMemsetD32_v2, cuMemsetD32Async, 0, N / 4);
    SET(cuMemsetD2D8_v2, cuMemsetD2D8Async, PITCH, 0, WIDTH, N / WIDTH);
    SET(cuMemsetD2D16_v2, cuMemsetD2D16Async, PITCH, 0, WIDTH / 2, N / WIDTH);
    SET(cuMemsetD2D32_v2, cuMemsetD2D32Async, PITCH, 0, WIDTH / 4, N / WIDTH);
    DRIVER(cuMemsetD8_v2_ptds, fake_set(CU_STREAM_PER_THREAD, other, N), other, 0, N);
    cudaDeviceSynchronize();
}

STEP(allocations)
{
    size_t pitch = BYTES / ROWS;
    stream = script_stream(cudaStreamDefault);
    ALLOCATE(cuMemAllocPitch_v2, &device, DEVICE, &pitch, WIDTH, ROWS, 4);
    DRIVER(cuMemFree_v2, CUDA_SUCCESS, device);
    ALLOCATE(cuMemAllocManaged, &device, MANAGED, BYTES, 0);
    DRIVER(cuMemFree_v2, CUDA_SUCCESS, device);
    ALLOCATE(cuMemAllocAsync, &device, DEVICE, BYTES, stream);
    DRIVER(cuMemFreeAsync, CUDA_SUCCESS, device, stream);
    ALLOCATE(cuMemHostAlloc, (void **)&pinned, PINNED, BYTES, 0);
    DRIVER(cuMemFreeHost, CUDA_SUCCESS, pinned);
    DRIVER(cuMemHostRegister_v2, CUDA_SUCCESS, pageable, BYTES, 0);
    DRIVER(cuMemHostUnregister, CUDA_SUCCESS, pageable);
    DRIVER(cuMemAlloc_v2, CUDA_ERROR_OUT_OF_MEMORY, NULL, SIZE_MAX);
}

/* Each passes `device` as the first parameter, in its own way. */
STEP(launch_forms)
{
    prepare();
    CUfunction fill = (CUfunction)&fill_kernel;
    CUdeviceptr packed[4] = {device};
    size_t packed_bytes = sizeof packed;
    void *values[] = {packed, packed + 1, packed + 2};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &packed_bytes, CU_LAUNCH_PARAM_END};
    CUlaunchConfig config = {.hStream = stream};
    DRIVER(cuLaunchKernel, fake_launch(stream, fill, 1), fill, .hStream = stream, .extra = extra);
    DRIVER(cuLaunchKernelEx, fake_launch(stream, fill, 1), &config, fill, values, NULL);
    DRIVER(cuLaunchCooperativeKernel, fake_launch(stream, fill, 1), fill, .hStream = stream,
           .kernelParams = values);
    cudaDeviceSynchronize();
}

/* The driver refuses these, and so the recorder must not follow their pointers. */
STEP(null_parameters)
{
    DRIVER(cuLaunchKernel, CUDA_ERROR_INVALID_HANDLE, .f = NULL);
    DRIVER(cuLaunchKernelEx, CUDA_ERROR_INVALID_VALUE, .config = NULL);
    DRIVER(cuMemcpy2D_v2, CUDA_ERROR_INVALID_VALUE, NULL);
    DRIVER(cuMemcpy3D_v2, CUDA_ERROR_INVALID_VALUE, NULL);
    DRIVER(cuLaunchHostFunc, CUDA_ERROR_INVALID_VALUE, .fn = NULL);
    DRIVER(cuStreamCreate, CUDA_ERROR_INVALID_VALUE, NULL, 0);
    DRIVER(cuStreamSynchronize, CUDA_ERROR_INVALID_HANDLE, (CUstream)0xbad0);
}

#define REPORT(Type, which, ...)                                                            \
    fake.record(&(FakeWork){CUPTI_ACTIVITY_KIND_##which,                                    \
                            .record = &(Type){CUPTI_ACTIVITY_KIND_##which, .start = now_ns, \
                                              .end = now_ns + 500, __VA_ARGS__}})
#define PAGES(what)                                                                             \
    REPORT(CUpti_ActivityUnifiedMemoryCounter2, UNIFIED_MEMORY_COUNTER,                         \
           .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##what, .address = device, \
           .value = BYTES)

/* Records that the fake GPU does not make by itself. */
STEP(rare_records)
{
    prepare();
    uint64_t now_ns = (uint64_t)fake_now_ns();
    DRIVER(cuMemcpyPeerAsync, CUDA_SUCCESS, other, NULL, device, NULL, N, stream);
    REPORT(CUpti_ActivityMemcpyPtoP4, MEMCPY2, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
           .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
           .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, .bytes = N, .contextId = FAKE_CONTEXT_ID,
           .streamId = stream->id, .correlationId = fake.correlation);
    REPORT(CUpti_ActivityOverhead, OVERHEAD,
           .overheadKind = CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
           .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD, .objectId.pt.threadId = 77);
    PAGES(BYTES_TRANSFER_HTOD);
    PAGES(BYTES_TRANSFER_DTOH);
    PAGES(GPU_PAGE_FAULT);
    PAGES(CPU_PAGE_FAULT_COUNT);
}

const Step form_steps[] = {
    ROW(rare_records), ROW(copies),          ROW(memsets), ROW(allocations),
    ROW(launch_forms), ROW(null_parameters), {0},
};

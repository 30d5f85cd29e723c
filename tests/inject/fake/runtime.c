/* The few calls of the CUDA runtime that the scripts and nvcc's launch stubs make. */
#include "inject/fake/fake.h"

#define RUNTIME(name, work, ...)                                                          \
    (cudaError_t) FAKE_CALL(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name, \
                            name##_params, work, __VA_ARGS__)
#define ADDRESS(pointer) ((CUdeviceptr)(pointer))

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return RUNTIME(cudaMalloc_v3020,
                   DRIVER(cuMemAlloc_v2,
                          fake_allocate(devPtr, size, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE),
                          (CUdeviceptr *)devPtr, size),
                   devPtr, size);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return RUNTIME(cudaMallocHost_v3020,
                   DRIVER(cuMemHostAlloc,
                          fake_allocate(ptr, size, CUPTI_ACTIVITY_MEMORY_KIND_PINNED), ptr, size,
                          0),
                   ptr, size);
}

cudaError_t cudaFree(void *devPtr)
{
    return RUNTIME(cudaFree_v3020,
                   devPtr ? DRIVER(cuMemFree_v2, fake_sync_all(), ADDRESS(devPtr)) : CUDA_SUCCESS,
                   devPtr);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return RUNTIME(cudaStreamCreateWithFlags_v5000,
                   DRIVER(cuStreamCreate, fake_create_stream(pStream, flags, 0), pStream, flags),
                   pStream, flags);
}

static CUresult launch(const void *kernel, unsigned blocks, void **args, CUstream stream)
{
    return DRIVER(cuLaunchKernel, fake_launch(stream, kernel, blocks), .f = (CUfunction)kernel,
                  .gridDimX = blocks, .hStream = stream, .kernelParams = args);
}

/* What nvcc's code registers; any other address is a FakeKernel. */
static struct Registered {
    const void *stub;
    FakeKernel kernel;
} registered[32];

static const void *kernel_at(const void *function)
{
    for (const struct Registered *row = registered; row->stub; row++)
        if (row->stub == function)
            return &row->kernel;
    return function;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    return RUNTIME(cudaLaunchKernel_v7000, launch(kernel_at(func), gridDim.x, args, stream), func,
                   gridDim, blockDim, args, sharedMem, stream);
}

static CUresult copy_rows(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                          size_t height, CUstream stream)
{
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = ADDRESS(src),
                          .srcPitch = spitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = ADDRESS(dst),
                          .dstPitch = dpitch,
                          .WidthInBytes = width,
                          .Height = height};
    if (width > spitch || width > dpitch)
        return (CUresult)cudaErrorInvalidPitchValue; /* with no driver call */
    return DRIVER(cuMemcpy2DAsync_v2,
                  fake_copy(stream, ADDRESS(dst), ADDRESS(src), width * height, true), &copy,
                  stream);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return RUNTIME(cudaMemcpy2DAsync_v3020,
                   copy_rows(dst, dpitch, src, spitch, width, height, stream), dst, dpitch, src,
                   spitch, width, height, kind, stream);
}

static CUresult copy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                     CUstream stream)
{
    if (count == 0)
        return CUDA_SUCCESS;
    if (kind == cudaMemcpyHostToHost)
        return copy_rows(dst, count, src, count, count, 1, stream) || fake_sync(stream);
    return DRIVER(cuMemcpyAsync, fake_copy(stream, ADDRESS(dst), ADDRESS(src), count, true),
                  ADDRESS(dst), ADDRESS(src), count, stream);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return RUNTIME(cudaMemcpyAsync_v3020, copy(dst, src, count, kind, stream), dst, src, count,
                   kind, stream);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return RUNTIME(cudaMemset_v3020,
                   DRIVER(cuMemsetD8_v2, fake_set(NULL, ADDRESS(devPtr), count), ADDRESS(devPtr),
                          (unsigned char)value, count),
                   devPtr, value, count);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    return RUNTIME(cudaLaunchHostFunc_v10000,
                   DRIVER(cuLaunchHostFunc, fake_host_function(), stream, fn, userData), stream, fn,
                   userData);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return RUNTIME(cudaEventRecord_v3020,
                   DRIVER(cuEventRecord, fake_record_event(event, stream), event, stream), event,
                   stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return RUNTIME(cudaStreamWaitEvent_v3020,
                   DRIVER(cuStreamWaitEvent, fake_wait_event(stream, event), stream, event, flags),
                   stream, event, flags);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return RUNTIME(cudaStreamQuery_v3020, DRIVER(cuStreamQuery, fake_query(stream), stream),
                   stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return RUNTIME(cudaStreamSynchronize_v3020,
                   DRIVER(cuStreamSynchronize, fake_sync(stream), stream), stream);
}

/* Neither call has a struct of parameters. */
cudaError_t cudaDeviceSynchronize(void)
{
    fake_enter(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020,
               NULL);
    fake_enter(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, NULL);
    return (cudaError_t)fake_leave(fake_leave(fake_sync_all()));
}

/* The rest is what nvcc's code calls, and only its C++ headers declare. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(bugprone-reserved-identifier)

static _Thread_local struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} chevrons;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    chevrons = (__typeof__(chevrons)){grid, block, shared_bytes, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream)
{
    *grid = chevrons.grid;
    *block = chevrons.block;
    *shared_bytes = chevrons.shared_bytes;
    *stream = chevrons.stream;
    return cudaSuccess;
}

void __cudaRegisterFunction(void **module, const void *stub, const char *name, ...)
{
    static size_t count;
    (void)module;
    registered[count++] = (struct Registered){stub, {.name = name}};
}

void **__cudaRegisterFatBinary(void **binary)
{
    return binary;
}

char __cudaInitModule(void)
{
    return 1;
}

void __cudaRegisterFatBinaryEnd(void)
{
}

void __cudaUnregisterFatBinary(void)
{
}

#if CUDART_VERSION >= 13000
cudaError_t __cudaGetKernel(const void **kernel, const void *stub)
{
    *kernel = kernel_at(stub);
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args,
                               size_t shared_bytes, cudaStream_t stream)
{
    (void)block, (void)shared_bytes;
    fake_enter(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000,
               NULL);
    return (cudaError_t)fake_leave(launch(kernel, grid.x, args, stream));
}
#endif
// NOLINTEND(bugprone-reserved-identifier)

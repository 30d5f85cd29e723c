/* The runtime's calls give a record its name and its times. The rest comes from the driver call
 * that each makes, whose parameters have one form however the runtime was linked. */
#include "inject/apis.h"
#include "inject/footprints.h"
#include "inject/vendor.h"

static void name_host_function(Thread *thread, const void *parameters)
{
    const cudaLaunchHostFunc_v10000_params *p = parameters;
    thread->pending.host_function = (uintptr_t)p->fn;
    thread->pending.host_data = p->userData;
}

static void name_callback(Thread *thread, const void *parameters)
{
    const cudaStreamAddCallback_v5000_params *p = parameters;
    thread->pending.host_function = (uintptr_t)p->callback;
    thread->pending.host_data = p->userData;
}

const Api runtime_apis[] = {
    {"cudaLaunchKernel", CALL_LAUNCH, .flags = 0},
    {"cudaLaunchKernelExC", CALL_LAUNCH, .flags = 0},
    {"cudaLaunchCooperativeKernel", CALL_LAUNCH, .flags = 0},
    {"cudaMemcpy", CALL_COPY, .flags = 0, .leave = footprints_runtime_copy},
    {"cudaMemcpyAsync", CALL_COPY, .flags = CALL_ASYNC, .leave = footprints_runtime_copy},
    {"cudaMemcpy2D", CALL_COPY, .flags = 0, .leave = footprints_runtime_copy_2d},
    {"cudaMemcpy2DAsync", CALL_COPY, .flags = CALL_ASYNC, .leave = footprints_runtime_copy_2d},
    {"cudaMemcpy3D", CALL_COPY, .flags = 0},
    {"cudaMemcpy3DAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyPeer", CALL_COPY, .flags = 0},
    {"cudaMemcpyPeerAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpy3DPeer", CALL_COPY, .flags = 0},
    {"cudaMemcpy3DPeerAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyToSymbol", CALL_COPY, .flags = 0},
    {"cudaMemcpyToSymbolAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyFromSymbol", CALL_COPY, .flags = 0},
    {"cudaMemcpyFromSymbolAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyToArray", CALL_COPY, .flags = 0},
    {"cudaMemcpyToArrayAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyFromArray", CALL_COPY, .flags = 0},
    {"cudaMemcpyFromArrayAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpy2DToArray", CALL_COPY, .flags = 0},
    {"cudaMemcpy2DToArrayAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpy2DFromArray", CALL_COPY, .flags = 0},
    {"cudaMemcpy2DFromArrayAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpyArrayToArray", CALL_COPY, .flags = 0},
    {"cudaMemcpy2DArrayToArray", CALL_COPY, .flags = 0},
    {"cudaMemcpyBatchAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemcpy3DBatchAsync", CALL_COPY, .flags = CALL_ASYNC},
    {"cudaMemset", CALL_MEMSET, .flags = 0, .leave = footprints_runtime_set},
    {"cudaMemsetAsync", CALL_MEMSET, .flags = CALL_ASYNC, .leave = footprints_runtime_set},
    {"cudaMemset2D", CALL_MEMSET, .flags = 0, .leave = footprints_runtime_set_2d},
    {"cudaMemset2DAsync", CALL_MEMSET, .flags = CALL_ASYNC, .leave = footprints_runtime_set_2d},
    {"cudaMemset3D", CALL_MEMSET, .flags = 0},
    {"cudaMemset3DAsync", CALL_MEMSET, .flags = CALL_ASYNC},
    {"cudaLaunchHostFunc", CALL_HOST_FUNCTION, .flags = 0, .enter = name_host_function},
    {"cudaStreamAddCallback", CALL_HOST_FUNCTION, .flags = 0, .enter = name_callback},
    {"cudaGraphLaunch", CALL_GRAPH_LAUNCH, .flags = 0},
    {"cudaMemPrefetchAsync", CALL_PREFETCH, .flags = CALL_ASYNC},
    {"cudaEventRecord", CALL_EVENT_RECORD, .flags = 0},
    {"cudaEventRecordWithFlags", CALL_EVENT_RECORD, .flags = 0},
    {"cudaStreamWaitEvent", CALL_STREAM_WAIT, .flags = 0},
    {"cudaWaitExternalSemaphoresAsync", CALL_STREAM_VALUE, .flags = 0},
    {"cudaSignalExternalSemaphoresAsync", CALL_STREAM_VALUE, .flags = 0},
    {"cudaStreamSynchronize", CALL_STREAM_SYNC, .flags = 0},
    {"cudaEventSynchronize", CALL_EVENT_SYNC, .flags = 0},
    {"cudaDeviceSynchronize", CALL_DEVICE_SYNC, .flags = 0},
    {"cudaThreadSynchronize", CALL_DEVICE_SYNC, .flags = 0},
    {"cudaStreamQuery", CALL_STREAM_QUERY, .flags = 0},
    {"cudaEventQuery", CALL_EVENT_QUERY, .flags = 0},
    {"cudaEventElapsedTime", CALL_EVENT_QUERY, .flags = 0},
    {"cudaMalloc", CALL_ALLOC, .flags = 0},
    {"cudaMallocPitch", CALL_ALLOC, .flags = 0},
    {"cudaMalloc3D", CALL_ALLOC, .flags = 0},
    {"cudaMallocHost", CALL_ALLOC, .flags = 0},
    {"cudaHostAlloc", CALL_ALLOC, .flags = 0},
    {"cudaMallocManaged", CALL_ALLOC, .flags = 0},
    {"cudaMallocArray", CALL_ALLOC, .flags = 0},
    {"cudaMalloc3DArray", CALL_ALLOC, .flags = 0},
    {"cudaMallocAsync", CALL_ALLOC, .flags = CALL_ASYNC},
    {"cudaMallocFromPoolAsync", CALL_ALLOC, .flags = CALL_ASYNC},
    {"cudaFree", CALL_FREE, .flags = 0},
    {"cudaFreeHost", CALL_FREE, .flags = 0},
    {"cudaFreeArray", CALL_FREE, .flags = 0},
    {"cudaFreeAsync", CALL_FREE, .flags = CALL_ASYNC},
    {"cudaHostRegister", CALL_HOST_REGISTER, .flags = 0},
    {"cudaHostUnregister", CALL_HOST_UNREGISTER, .flags = 0},
    {"cudaStreamCreate", CALL_STREAM_CREATE, .flags = 0},
    {"cudaStreamCreateWithFlags", CALL_STREAM_CREATE, .flags = 0},
    {"cudaStreamCreateWithPriority", CALL_STREAM_CREATE, .flags = 0},
    {"cudaStreamDestroy", CALL_STREAM_DESTROY, .flags = 0},
    {0},
};

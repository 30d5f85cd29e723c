/* The driver's calls, with the hooks that are too small for a file of their own. */
#include <string.h>

#include "inject/activity.h"
#include "inject/apis.h"
#include "inject/blocks.h"
#include "inject/footprints.h"
#include "inject/graphs.h"
#include "inject/host_functions.h"
#include "inject/parameters.h"
#include "inject/session.h"
#include "inject/streams.h"
#include "inject/vendor.h"
#include "inject/watch/uploads.h"

#define HOOK(name)                                           \
    static void name(Thread *thread __attribute__((unused)), \
                     const void *parameters __attribute__((unused)))

/* The handle that is a call's parameter at `index`, where all before it are handles too. */
static void *handle_at(const void *parameters, size_t index)
{
    void *handle;
    memcpy(&handle, (const char *)parameters + index * sizeof handle, sizeof handle);
    return handle;
}

static void note_event(Thread *thread, const void *event, bool created, bool external)
{
    SpoolEvent record = {.time_ns = clock_now_ns(&thread->clock),
                         .handle = (uintptr_t)event,
                         .created = created,
                         .external = external};
    if (!session.control->closed_ns)
        spool_write(&thread->lane, SPOOL_EVENT, &record, sizeof record, NULL, 0);
}

static void read_pointers(Thread *thread, void *function, void **values, void **extra)
{
    if (thread->pending.recorded && !(thread->pending.call.flags & CALL_CAPTURED))
        parameters_read(thread, function, values, extra);
}

HOOK(launched)
{
    const cuLaunchKernel_params *p = parameters;
    read_pointers(thread, p->f, p->kernelParams, p->extra);
}

HOOK(launched_cooperative)
{
    const cuLaunchCooperativeKernel_params *p = parameters;
    read_pointers(thread, p->f, p->kernelParams, NULL);
}

HOOK(launching_with_config)
{
    const CUlaunchConfig *config = ((const cuLaunchKernelEx_params *)parameters)->config;
    if (config)
        streams_choose(thread, config->hStream);
}

HOOK(launched_with_config)
{
    enum { LAUNCH_COMPLETION_EVENT = 12 }; /* an attribute that CUDA 12.2 has no name for */
    const cuLaunchKernelEx_params *p = parameters;
    read_pointers(thread, p->f, p->kernelParams, p->extra);
    for (unsigned i = 0; i < p->config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &p->config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            attribute->value.programmaticStreamSerializationAllowed)
            thread->pending.call.flags |= CALL_EARLY_START;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            (int)attribute->id == LAUNCH_COMPLETION_EVENT)
            note_event(thread, attribute->value.programmaticEvent.event, false, true);
    }
}

HOOK(target_first)
{
    thread->pending.call.target = (uintptr_t)handle_at(parameters, 0);
}

HOOK(target_second)
{
    thread->pending.call.target = (uintptr_t)handle_at(parameters, 1);
}

HOOK(target_third)
{
    thread->pending.call.target = (uintptr_t)handle_at(parameters, 2);
}

/* With the "external" flag, a captured record happens at each launch of the graph. */
HOOK(recorded_with_flags)
{
    const cuEventRecordWithFlags_params *p = parameters;
    if (p->flags & CU_EVENT_RECORD_EXTERNAL)
        note_event(thread, p->hEvent, false, true);
}

HOOK(event_created)
{
    const cuEventCreate_params *p = parameters;
    note_event(thread, *p->phEvent, true, p->Flags & CU_EVENT_INTERPROCESS);
}

HOOK(event_opened)
{
    note_event(thread, *((const cuIpcOpenEventHandle_params *)parameters)->phEvent, true, true);
}

HOOK(second_event_escapes)
{
    note_event(thread, handle_at(parameters, 1), false, true);
}

HOOK(node_event_escapes)
{
    note_event(thread, ((const cuGraphAddEventRecordNode_params *)parameters)->event, false, true);
}

static void declare_stream(Thread *thread, CUstream stream, unsigned flags, int priority)
{
    streams_choose(thread, stream);
    streams_declare(thread, streams_resolve(thread, true),
                    flags & CU_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING,
                    priority);
}

HOOK(stream_created)
{
    const cuStreamCreate_params *p = parameters;
    declare_stream(thread, *p->phStream, p->Flags, 0);
}

HOOK(stream_created_with_priority)
{
    const cuStreamCreateWithPriority_params *p = parameters;
    declare_stream(thread, *p->phStream, p->flags, p->priority);
}

/* Afterwards the handle means nothing. */
HOOK(destroying_stream)
{
    streams_choose(thread, handle_at(parameters, 0));
    thread->pending.call.stream = streams_resolve(thread, false);
    thread->pending.has_stream = false;
}

HOOK(syncing_context)
{
    if (handle_at(parameters, 0) && handle_at(parameters, 0) != thread->pending.context) {
        thread->pending.context = handle_at(parameters, 0);
        thread->pending.context_uid = (uint32_t)(uintptr_t)thread->pending.context;
    }
}

HOOK(capture_began)
{
    streams_count_capture(1);
}

/* An end that fails leaves the count too high, which only costs a question on each call. */
HOOK(capture_ended)
{
    streams_count_capture(-1);
}

HOOK(unloading)
{
    parameters_invalidate();
}

HOOK(ending_context)
{
    uploads_unpinning_all();
    activity_flush(false);
}

HOOK(profiler_started)
{
    session_trigger(TRIGGER_PROFILER, true);
}

HOOK(profiler_stopping)
{
    session_trigger(TRIGGER_PROFILER, false);
}

#define AT(offset) (uint16_t)(STREAM_PARAMETER + (offset))
/* A call with a stream parameter, and one that works in the default stream. */
#define IN_STREAM(call, call_kind, field) \
#call, call_kind, .stream = AT(offsetof(call##_params, field))
#define ASYNC(call, call_kind) IN_STREAM(call, call_kind, hStream), .flags = CALL_ASYNC
#define PLAIN(call, call_kind) #call, call_kind, .stream = STREAM_DEFAULT

const Api driver_apis[] = {
    {IN_STREAM(cuLaunchKernel, CALL_LAUNCH, hStream), .leave = launched},
    {IN_STREAM(cuLaunchCooperativeKernel, CALL_LAUNCH, hStream), .leave = launched_cooperative},
    {"cuLaunchKernelEx", CALL_LAUNCH, .enter = launching_with_config,
     .leave = launched_with_config},
    {IN_STREAM(cuGraphLaunch, CALL_GRAPH_LAUNCH, hStream), .enter = target_first},
    {IN_STREAM(cuLaunchHostFunc, CALL_HOST_FUNCTION, hStream), .enter = host_functions_wrap},
    /* Since CUDA 13.2; it adds a last parameter. */
    {"cuLaunchHostFunc_v2", CALL_HOST_FUNCTION, .stream = AT(0), .enter = host_functions_wrap},
    {IN_STREAM(cuStreamAddCallback, CALL_HOST_FUNCTION, hStream),
     .enter = host_functions_wrap_callback},

    {PLAIN(cuMemcpy, CALL_COPY), .enter = footprints_copy},
    {ASYNC(cuMemcpyAsync, CALL_COPY), .enter = footprints_copy},
    {PLAIN(cuMemcpyHtoD_v2, CALL_COPY), .enter = footprints_upload},
    {ASYNC(cuMemcpyHtoDAsync_v2, CALL_COPY), .enter = footprints_upload},
    {PLAIN(cuMemcpyDtoH_v2, CALL_COPY), .enter = footprints_download},
    {ASYNC(cuMemcpyDtoHAsync_v2, CALL_COPY), .enter = footprints_download},
    {PLAIN(cuMemcpyDtoD_v2, CALL_COPY), .enter = footprints_device_copy},
    {ASYNC(cuMemcpyDtoDAsync_v2, CALL_COPY), .enter = footprints_device_copy},
    {PLAIN(cuMemcpyPeer, CALL_COPY), .enter = footprints_peer_copy},
    {ASYNC(cuMemcpyPeerAsync, CALL_COPY), .enter = footprints_peer_copy},
    {PLAIN(cuMemcpyHtoA_v2, CALL_COPY), .enter = footprints_host_to_array},
    {ASYNC(cuMemcpyHtoAAsync_v2, CALL_COPY), .enter = footprints_host_to_array},
    {PLAIN(cuMemcpyAtoH_v2, CALL_COPY), .enter = footprints_array_to_host},
    {ASYNC(cuMemcpyAtoHAsync_v2, CALL_COPY), .enter = footprints_array_to_host},
    {PLAIN(cuMemcpyDtoA_v2, CALL_COPY)},
    {PLAIN(cuMemcpyAtoD_v2, CALL_COPY)},
    {PLAIN(cuMemcpyAtoA_v2, CALL_COPY)},
    {PLAIN(cuMemcpy2D_v2, CALL_COPY), .enter = footprints_copy_2d},
    {PLAIN(cuMemcpy2DUnaligned_v2, CALL_COPY), .enter = footprints_copy_2d},
    {ASYNC(cuMemcpy2DAsync_v2, CALL_COPY), .enter = footprints_copy_2d},
    {PLAIN(cuMemcpy3D_v2, CALL_COPY), .enter = footprints_copy_3d},
    {ASYNC(cuMemcpy3DAsync_v2, CALL_COPY), .enter = footprints_copy_3d},
    {PLAIN(cuMemcpy3DPeer, CALL_COPY), .enter = footprints_copy_3d},
    {ASYNC(cuMemcpy3DPeerAsync, CALL_COPY), .enter = footprints_copy_3d},
    /* A batch may read its sources outside stream order, so it gets no footprint. The offsets are
     * spelled out since older headers lack these calls; every parameter takes 8 bytes. */
    {"cuMemcpyBatchAsync", CALL_COPY, .flags = CALL_ASYNC, .stream = AT(8 * 8)},
    {"cuMemcpyBatchAsync_v2", CALL_COPY, .flags = CALL_ASYNC, .stream = AT(7 * 8)},
    {"cuMemcpy3DBatchAsync", CALL_COPY, .flags = CALL_ASYNC, .stream = AT(4 * 8)},
    {"cuMemcpy3DBatchAsync_v2", CALL_COPY, .flags = CALL_ASYNC, .stream = AT(3 * 8)},
    {ASYNC(cuMemPrefetchAsync, CALL_PREFETCH)},
    {ASYNC(cuMemPrefetchAsync_v2, CALL_PREFETCH)},

    {PLAIN(cuMemsetD8_v2, CALL_MEMSET), .enter = footprints_set_8},
    {ASYNC(cuMemsetD8Async, CALL_MEMSET), .enter = footprints_set_8},
    {PLAIN(cuMemsetD16_v2, CALL_MEMSET), .enter = footprints_set_16},
    {ASYNC(cuMemsetD16Async, CALL_MEMSET), .enter = footprints_set_16},
    {PLAIN(cuMemsetD32_v2, CALL_MEMSET), .enter = footprints_set_32},
    {ASYNC(cuMemsetD32Async, CALL_MEMSET), .enter = footprints_set_32},
    {PLAIN(cuMemsetD2D8_v2, CALL_MEMSET), .enter = footprints_set_2d_8},
    {ASYNC(cuMemsetD2D8Async, CALL_MEMSET), .enter = footprints_set_2d_8},
    {PLAIN(cuMemsetD2D16_v2, CALL_MEMSET), .enter = footprints_set_2d_16},
    {ASYNC(cuMemsetD2D16Async, CALL_MEMSET), .enter = footprints_set_2d_16},
    {PLAIN(cuMemsetD2D32_v2, CALL_MEMSET), .enter = footprints_set_2d_32},
    {ASYNC(cuMemsetD2D32Async, CALL_MEMSET), .enter = footprints_set_2d_32},

    {IN_STREAM(cuEventRecord, CALL_EVENT_RECORD, hStream), .enter = target_first},
    {IN_STREAM(cuEventRecordWithFlags, CALL_EVENT_RECORD, hStream), .enter = target_first,
     .leave = recorded_with_flags},
    {IN_STREAM(cuStreamWaitEvent, CALL_STREAM_WAIT, hStream), .enter = target_second},
    {IN_STREAM(cuStreamSynchronize, CALL_STREAM_SYNC, hStream)},
    {IN_STREAM(cuStreamQuery, CALL_STREAM_QUERY, hStream)},
    {"cuEventSynchronize", CALL_EVENT_SYNC, .enter = target_first},
    {"cuEventQuery", CALL_EVENT_QUERY, .enter = target_first},
    /* It succeeds only once its end event has happened, and some programs poll with it. */
    {"cuEventElapsedTime", CALL_EVENT_QUERY, .enter = target_third},
    {"cuEventElapsedTime_v2", CALL_EVENT_QUERY, .enter = target_third},
    {"cuCtxSynchronize", CALL_DEVICE_SYNC, .stream = STREAM_CONTEXT},
    {"cuCtxSynchronize_v2", CALL_DEVICE_SYNC, .stream = STREAM_CONTEXT, .enter = syncing_context},
    {IN_STREAM(cuStreamWaitValue32_v2, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuStreamWaitValue64_v2, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuStreamWriteValue32_v2, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuStreamWriteValue64_v2, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuStreamBatchMemOp_v2, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuWaitExternalSemaphoresAsync, CALL_STREAM_VALUE, stream)},
    {IN_STREAM(cuSignalExternalSemaphoresAsync, CALL_STREAM_VALUE, stream)},
    {"cuCtxWaitEvent", .kind = CALL_STREAM_VALUE},
    {"cuGreenCtxWaitEvent", .kind = CALL_STREAM_VALUE},

    {"cuMemAlloc_v2", CALL_ALLOC, .leave = blocks_allocated},
    {ASYNC(cuMemAllocAsync, CALL_ALLOC), .leave = blocks_allocated},
    {ASYNC(cuMemAllocFromPoolAsync, CALL_ALLOC), .leave = blocks_allocated},
    {"cuMemAllocPitch_v2", CALL_ALLOC, .leave = blocks_allocated_pitch},
    {"cuMemAllocManaged", CALL_ALLOC, .leave = blocks_allocated_managed},
    {"cuMemAllocHost_v2", CALL_ALLOC, .leave = blocks_allocated_host},
    {"cuMemHostAlloc", CALL_ALLOC, .leave = blocks_allocated_host_with_flags},
    {"cuMemMap", CALL_ALLOC, .leave = blocks_mapped},
    {"cuArrayCreate_v2", .kind = CALL_ALLOC},
    {"cuArray3DCreate_v2", .kind = CALL_ALLOC},
    {"cuMemHostRegister_v2", CALL_HOST_REGISTER, .leave = blocks_registered},
    {"cuMemFree_v2", CALL_FREE, .stream = STREAM_CONTEXT, .enter = blocks_releasing},
    {ASYNC(cuMemFreeAsync, CALL_FREE), .enter = blocks_releasing},
    {"cuMemFreeHost", CALL_FREE, .stream = STREAM_CONTEXT, .enter = blocks_releasing},
    {"cuMemUnmap", CALL_FREE, .stream = STREAM_CONTEXT, .enter = blocks_releasing},
    {"cuArrayDestroy", CALL_FREE, .stream = STREAM_CONTEXT},
    {"cuMemHostUnregister", CALL_HOST_UNREGISTER, .stream = STREAM_CONTEXT,
     .enter = blocks_releasing},

    {"cuStreamCreate", CALL_STREAM_CREATE, .leave = stream_created},
    {"cuStreamCreateWithPriority", CALL_STREAM_CREATE, .leave = stream_created_with_priority},
    {"cuStreamDestroy_v2", CALL_STREAM_DESTROY, .enter = destroying_stream},
    {"cuModuleLoad", CALL_MODULE_LOAD, .stream = STREAM_CONTEXT},
    {"cuModuleLoadData", CALL_MODULE_LOAD, .stream = STREAM_CONTEXT},
    {"cuModuleLoadDataEx", CALL_MODULE_LOAD, .stream = STREAM_CONTEXT},
    {"cuModuleLoadFatBinary", CALL_MODULE_LOAD, .stream = STREAM_CONTEXT},

    {"cuEventCreate", .leave = event_created},
    {"cuIpcOpenEventHandle", .leave = event_opened},
    {"cuCtxRecordEvent", .leave = second_event_escapes},
    {"cuGreenCtxRecordEvent", .leave = second_event_escapes},
    {"cuGraphEventRecordNodeSetEvent", .leave = second_event_escapes},
    {"cuGraphAddEventRecordNode", .leave = node_event_escapes},
    {"cuStreamBeginCapture_v2", .leave = capture_began},
    {"cuStreamBeginCaptureToGraph", .leave = capture_began},
    {"cuStreamEndCapture", .leave = capture_ended},
    {"cuGraphInstantiate_v2", .leave = graphs_instantiated},
    {"cuGraphInstantiateWithFlags", .leave = graphs_instantiated},
    {"cuGraphInstantiateWithParams", .leave = graphs_instantiated},
    {"cuModuleUnload", .enter = unloading},
    {"cuLibraryUnload", .enter = unloading},
    {"cuCtxDestroy_v2", .enter = ending_context},
    {"cuDevicePrimaryCtxReset", .enter = ending_context},
    {"cuDevicePrimaryCtxReset_v2", .enter = ending_context},
    {"cuProfilerStart", .leave = profiler_started},
    {"cuProfilerStop", .enter = profiler_stopping},
    {0},
};

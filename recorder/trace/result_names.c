#include "trace/result_names.h"

#include <stdio.h>

static const struct {
    uint32_t result;
    const char *runtime;
    const char *driver;
} names[] = {
    {1, "InvalidValue", "INVALID_VALUE"},
    {2, "MemoryAllocation", "OUT_OF_MEMORY"},
    {3, "InitializationError", "NOT_INITIALIZED"},
    {4, "CudartUnloading", "DEINITIALIZED"},
    {9, "InvalidConfiguration", NULL},
    {12, "InvalidPitchValue", NULL},
    {13, "InvalidSymbol", NULL},
    {17, "InvalidDevicePointer", NULL},
    {21, "InvalidMemcpyDirection", NULL},
    {35, "InsufficientDriver", NULL},
    {52, "MissingConfiguration", NULL},
    {98, "InvalidDeviceFunction", NULL},
    {100, "NoDevice", "NO_DEVICE"},
    {101, "InvalidDevice", "INVALID_DEVICE"},
    {201, "DeviceUninitialized", "INVALID_CONTEXT"},
    {209, "NoKernelImageForDevice", "NO_BINARY_FOR_GPU"},
    {218, "InvalidPtx", "INVALID_PTX"},
    {222, "UnsupportedPtxVersion", "UNSUPPORTED_PTX_VERSION"},
    {400, "InvalidResourceHandle", "INVALID_HANDLE"},
    {401, "IllegalState", "ILLEGAL_STATE"},
    {500, "SymbolNotFound", "NOT_FOUND"},
    {600, "NotReady", "NOT_READY"},
    {700, "IllegalAddress", "ILLEGAL_ADDRESS"},
    {701, "LaunchOutOfResources", "LAUNCH_OUT_OF_RESOURCES"},
    {702, "LaunchTimeout", "LAUNCH_TIMEOUT"},
    {709, "ContextIsDestroyed", "CONTEXT_IS_DESTROYED"},
    {710, "Assert", "ASSERT"},
    {712, "HostMemoryAlreadyRegistered", "HOST_MEMORY_ALREADY_REGISTERED"},
    {713, "HostMemoryNotRegistered", "HOST_MEMORY_NOT_REGISTERED"},
    {715, "IllegalInstruction", "ILLEGAL_INSTRUCTION"},
    {716, "MisalignedAddress", "MISALIGNED_ADDRESS"},
    {719, "LaunchFailure", "LAUNCH_FAILED"},
    {720, "CooperativeLaunchTooLarge", "COOPERATIVE_LAUNCH_TOO_LARGE"},
    {800, "NotPermitted", "NOT_PERMITTED"},
    {801, "NotSupported", "NOT_SUPPORTED"},
    {900, "StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED"},
    {901, "StreamCaptureInvalidated", "STREAM_CAPTURE_INVALIDATED"},
    {905, "StreamCaptureIsolation", "STREAM_CAPTURE_ISOLATION"},
    {906, "StreamCaptureImplicit", "STREAM_CAPTURE_IMPLICIT"},
    {907, "CapturedEvent", "CAPTURED_EVENT"},
    {912, "InvalidClusterSize", "INVALID_CLUSTER_SIZE"},
    {999, "Unknown", "UNKNOWN"},
};

TextId result_names_find(Trace *trace, uint32_t result, bool from_driver)
{
    if (result == 0)
        return 0;
    char name[64];
    snprintf(name, sizeof name, "error %u", result);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *known = from_driver ? names[i].driver : names[i].runtime;
        if (names[i].result == result && known)
            snprintf(name, sizeof name, "%s%s", from_driver ? "CUDA_ERROR_" : "cudaError", known);
    }
    return trace_intern_text(trace, name);
}

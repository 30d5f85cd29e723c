/* CUPTI and the driver, found at run time: linking either could bring a second, different copy into
 * the program. */
#ifndef INJECT_VENDOR_H
#define INJECT_VENDOR_H

#include <stdbool.h>

#include <cupti.h>

// clang-format off
#define VENDOR_CUPTI_FUNCTIONS(F)                                                                  \
    F(cuptiGetVersion) F(cuptiGetResultString) F(cuptiSubscribe) F(cuptiEnableCallback)            \
    F(cuptiGetCallbackName) F(cuptiSetThreadIdType) F(cuptiGetContextId) F(cuptiGetDeviceId)       \
    F(cuptiGetStreamIdEx) F(cuptiGetGraphNodeId) F(cuptiActivityEnable)                            \
    F(cuptiActivityRegisterCallbacks) F(cuptiActivityFlushAll) F(cuptiActivityGetNextRecord)       \
    F(cuptiActivityGetNumDroppedRecords) F(cuptiActivityConfigureUnifiedMemoryCounter)             \
    F(cuptiActivitySetAttribute)
// clang-format on

typedef CUresult ParameterQuery(void *function, size_t index, size_t *offset, size_t *size_bytes);

typedef struct {
#define F(name) __typeof__(name) *name;
    VENDOR_CUPTI_FUNCTIONS(F)
#undef F
    uint32_t cupti_version;

    /* The driver's. Any may be NULL. None makes GPU work, waits, or disturbs a capture. */
    CUresult (*device_attribute)(int *value, CUdevice_attribute attribute, CUdevice device);
    CUresult (*device_name)(char *name, int length, CUdevice device);
    CUresult (*device_uuid)(CUuuid *uuid, CUdevice device);
    CUresult (*stream_context)(CUstream stream, CUcontext *context);
    CUresult (*stream_is_capturing)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*stream_capture)(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                               CUgraph *graph, const CUgraphNode **last_nodes, size_t *count);
    CUresult (*graph_nodes)(CUgraph graph, CUgraphNode *nodes, size_t *count);
    CUresult (*node_type)(CUgraphNode node, CUgraphNodeType *type);
    ParameterQuery *function_parameter;
    ParameterQuery *kernel_parameter;
} Vendor;

extern Vendor vendor;

/* Fills `vendor`, or reports a problem and returns false. */
bool vendor_load(void);

/* Reports a problem and returns false unless `result` is success. */
bool vendor_check(CUptiResult result, const char *what);

/* Stores the address of `name` in the function pointer at `slot`; returns whether there is one. */
bool vendor_bind(void *library, const char *name, void *slot);

#endif

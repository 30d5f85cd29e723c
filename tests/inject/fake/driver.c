/* The fake driver's callbacks, its memory, and the questions that the recorder asks it. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "inject/fake/fake.h"

Fake fake = {.driver_version = 13000};

static _Thread_local struct Call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CUpti_CallbackData data;
} calls[2];
static _Thread_local size_t depth;

void fake_require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "fake CUDA: %s\n", complaint);
        abort();
    }
}

int64_t fake_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    errno = EDOM;
    if (fake.call_back)
        fake.call_back(domain, id, data);
    fake_require(errno == EDOM, "a callback changed errno");
}

void fake_resource(CUpti_CallbackId id, CUstream stream, CUpti_GraphData *graph)
{
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){FAKE_CONTEXT, {stream}, graph});
}

static void initialize(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path)
        return;
    void *library = dlopen(path, RTLD_NOW);
    fake_require(library, dlerror());
    int (*inject)(void);
    *(void **)&inject = dlsym(library, "InitializeInjection");
    errno = EDOM;
    fake_require(inject() && errno == EDOM, "the injection failed, or changed errno");
    fake_require(!dlerror(), "the injection left an error for dlerror()");
    fake_resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL, NULL);
}

void fake_enter(CUpti_CallbackDomain domain, CUpti_CallbackId id, void *parameters)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    /* A driver call inside a runtime call has its correlation id. */
    uint32_t correlation = depth ? fake_correlation() : ++fake.correlation;
    struct Call *call = &calls[depth++];
    *call = (struct Call){domain,
                          id,
                          {.callbackSite = CUPTI_API_ENTER,
                           .functionParams = parameters,
                           .context = FAKE_CONTEXT,
                           .contextUid = FAKE_CONTEXT_ID,
                           .correlationId = correlation}};
    call_back(domain, id, &call->data);
}

CUresult fake_leave(CUresult result)
{
    struct Call *call = &calls[depth - 1];
    call->data.callbackSite = CUPTI_API_EXIT;
    call->data.functionReturnValue = &result;
    call_back(call->domain, call->id, &call->data);
    call->data = (CUpti_CallbackData){0};
    depth--;
    return result;
}

uint32_t fake_correlation(void)
{
    return calls[0].data.correlationId;
}

const void *fake_parameters(void)
{
    return calls[depth - 1].data.functionParams;
}

/* Never freed. */
static struct Block {
    void *start;
    size_t size_bytes;
    CUpti_ActivityMemoryKind kind;
} blocks[64];
static _Atomic size_t block_count;

/* Only pinned memory is real, so that reading any other crashes. */
CUresult fake_allocate(void *address, size_t size_bytes, CUpti_ActivityMemoryKind kind)
{
    size_t index = block_count++;
    void *start = kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED ? calloc(1, size_bytes)
                                                            : (void *)((0x3000 + index) << 32);
    blocks[index] = (struct Block){start, size_bytes, kind};
    memcpy(address, &start, sizeof start);
    return CUDA_SUCCESS;
}

CUpti_ActivityMemoryKind fake_memory_at(uint64_t address)
{
    for (size_t i = 0; i < block_count; i++)
        if (address - (uintptr_t)blocks[i].start < blocks[i].size_bytes)
            return blocks[i].kind;
    return address == FAKE_ARRAY ? CUPTI_ACTIVITY_MEMORY_KIND_ARRAY
                                 : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = fake.driver_version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "Fake GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus = fake_stream(hStream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                   : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION < 12040 /* the driver is newer than these headers */
CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t *, size_t *);
CUresult cuKernelGetParamInfo(CUkernel, size_t, size_t *, size_t *);
#endif

/* The runtime's handles are kernels, and not functions. */
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize)
{
    (void)func, (void)paramIndex;
    *paramOffset = *paramSize = 0;
    return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset,
                              size_t *paramSize)
{
    const size_t *sizes = ((const FakeKernel *)kernel)->parameter_bytes;
    *paramOffset = 0;
    for (size_t i = 0; i < paramIndex; i++)
        *paramOffset += (sizes[i] + 7) / 8 * 8;
    *paramSize = sizes[paramIndex];
    return *paramSize ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    *pctx = fake_stream(hStream) ? FAKE_CONTEXT : NULL;
    return CUDA_SUCCESS;
}

#include "formats/draft/api.h"

#include <string.h>

#include "base/text.h"

/* By what follows "cuda" or "cu". A stem that ends in '*' is a prefix. The first match counts. */
static const struct {
    const char *stem;
    CallKind kind;
    uint32_t flags;
} apis[] = {
    {"LaunchHostFunc", CALL_HOST_FUNCTION, 0},
    {"StreamAddCallback", CALL_HOST_FUNCTION, 0},
    {"LaunchKernelEx*", CALL_LAUNCH, API_ALLOWS_EARLY_START},
    {"Launch*", CALL_LAUNCH, 0},
    {"Memcpy*", CALL_COPY, 0},
    {"Memset*", CALL_MEMSET, 0},
    {"GraphLaunch", CALL_GRAPH_LAUNCH, 0},
    {"MemPrefetch*", CALL_PREFETCH, 0},
    {"StreamWaitValue*", CALL_STREAM_VALUE, 0},
    {"StreamWriteValue*", CALL_STREAM_VALUE, 0},
    {"StreamBatchMemOp", CALL_STREAM_VALUE, 0},
    {"EventRecord*", CALL_EVENT_RECORD, 0},
    {"StreamWaitEvent", CALL_STREAM_WAIT, 0},
    {"StreamSynchronize", CALL_STREAM_SYNC, 0},
    {"EventSynchronize", CALL_EVENT_SYNC, 0},
    {"DeviceSynchronize", CALL_DEVICE_SYNC, 0},
    {"ThreadSynchronize", CALL_DEVICE_SYNC, 0},
    {"CtxSynchronize", CALL_DEVICE_SYNC, 0},
    {"StreamQuery", CALL_STREAM_QUERY, 0},
    {"EventQuery", CALL_EVENT_QUERY, 0},
    {"Malloc*", CALL_ALLOC, 0},
    {"MemAlloc*", CALL_ALLOC, 0},
    {"HostAlloc", CALL_ALLOC, 0},
    {"MemHostAlloc", CALL_ALLOC, 0},
    {"ArrayCreate", CALL_ALLOC, 0},
    {"Array3DCreate", CALL_ALLOC, 0},
    {"Free*", CALL_FREE, 0},
    {"MemFree*", CALL_FREE, 0},
    {"ArrayDestroy", CALL_FREE, 0},
    {"HostRegister", CALL_HOST_REGISTER, 0},
    {"MemHostRegister", CALL_HOST_REGISTER, 0},
    {"HostUnregister", CALL_HOST_UNREGISTER, 0},
    {"MemHostUnregister", CALL_HOST_UNREGISTER, 0},
    {"StreamCreate*", CALL_STREAM_CREATE, 0},
    {"StreamDestroy", CALL_STREAM_DESTROY, 0},
    {"ModuleLoad*", CALL_MODULE_LOAD, 0},
    {"LibraryLoad*", CALL_MODULE_LOAD, 0},
    {"StreamBeginCapture*", CALL_OTHER, API_BEGINS_CAPTURE},
    {"StreamEndCapture", CALL_OTHER, API_ENDS_CAPTURE},
};

static bool matches(const char *stem, const char *name)
{
    size_t length = strlen(stem) - 1;
    return stem[length] == '*' ? strncmp(stem, name, length) == 0 : strcmp(stem, name) == 0;
}

CallForm api_describe(Trace *trace, const char *name)
{
    /* As in __cudaLaunchKernel_ptsz_v13000. No API has an underscore of its own. */
    name += strspn(name, "_");
    bool is_cuda = text_starts_with(name, "cu");
    CallForm form = {
        .name = trace_intern_bytes(trace, name, is_cuda ? strcspn(name, "_") : strlen(name))};
    if (!is_cuda)
        return form;
    name = trace_text(trace, form.name);
    bool is_runtime = text_starts_with(name, "cuda");
    for (size_t i = 0; i < COUNT_OF(apis); i++) {
        if (matches(apis[i].stem, name + strlen(is_runtime ? "cuda" : "cu"))) {
            form.kind = apis[i].kind;
            form.flags = apis[i].flags;
            break;
        }
    }
    bool has_async_form = form.kind == CALL_COPY || form.kind == CALL_MEMSET ||
                          form.kind == CALL_ALLOC || form.kind == CALL_FREE;
    form.flags |= has_async_form && text_ends_with(name, "Async") ? CALL_ASYNC : 0;
    form.flags |= is_runtime ? 0 : API_DRIVER;
    return form;
}

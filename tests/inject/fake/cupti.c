/* The fake CUPTI of version MAJOR. Every function spoils errno, as a real one may. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "inject/fake/fake.h"

#if MAJOR >= 13 && CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 Kernel;
typedef CUpti_ActivityMemcpy6 Copy;
#else
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy5 Copy;
#endif

enum { ID_LIMIT = 2048, DOMAIN_LIMIT = 16, BUFFER_LIMIT = 4096 };

static const char *const names[][ID_LIMIT] = {
#define DRIVER_NAME(name) [CUPTI_CB_DOMAIN_DRIVER_API][CUPTI_DRIVER_TRACE_CBID_##name] = #name,
#define RUNTIME_NAME(name) [CUPTI_CB_DOMAIN_RUNTIME_API][CUPTI_RUNTIME_TRACE_CBID_##name] = #name,
#include "callback_names.h"
};

static CUpti_CallbackFunc subscribed;
static bool refused, times_on_host, enabled_callbacks[DOMAIN_LIMIT][ID_LIMIT];
static bool enabled_kinds[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static _Atomic size_t dropped_count;
static _Thread_local bool may_not_flush;

/* Recursive, so that a buffer callback may ask questions. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct Buffer {
    uint8_t *bytes;
    size_t size_bytes;
    size_t used_bytes;
    int64_t done_ns;
} buffers[BUFFER_LIMIT];
static size_t buffer_count;

static CUptiResult answer(CUptiResult result)
{
    fake_require(!refused, "CUPTI was called after it refused the subscriber");
    errno = ENOTTY;
    return result;
}

static const size_t sizes[CUPTI_ACTIVITY_KIND_COUNT] = {
    [CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] = sizeof(Kernel),
    [CUPTI_ACTIVITY_KIND_MEMCPY] = sizeof(Copy),
    [CUPTI_ACTIVITY_KIND_MEMCPY2] = sizeof(CUpti_ActivityMemcpyPtoP4),
    [CUPTI_ACTIVITY_KIND_MEMSET] = sizeof(CUpti_ActivityMemset4),
    [CUPTI_ACTIVITY_KIND_STREAM] = sizeof(CUpti_ActivityStream),
    [CUPTI_ACTIVITY_KIND_OVERHEAD] = sizeof(CUpti_ActivityOverhead),
    [CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER] = sizeof(CUpti_ActivityUnifiedMemoryCounter2),
};

static uint8_t copy_kind(const FakeWork *work)
{
    static const uint8_t kinds[3][3] = {
#define KIND(name) CUPTI_ACTIVITY_MEMCPY_KIND_##name
        {KIND(HTOH), KIND(HTOD), KIND(HTOA)},
        {KIND(DTOH), KIND(DTOD), KIND(DTOA)},
        {KIND(ATOH), KIND(ATOD), KIND(ATOA)}};
    static const uint8_t sides[] = {[CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = 1,
                                    [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = 2,
                                    [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = 1};
    return kinds[sides[work->from]][sides[work->to]];
}

static void write_record(void *at, const FakeWork *work)
{
#define IN_STREAM                                                               \
    .kind = work->kind, .contextId = FAKE_CONTEXT_ID, .streamId = work->stream, \
    .correlationId = work->correlation
#define TIMED                                                                    \
    IN_STREAM, .start = (uint64_t)work->start_ns, .end = (uint64_t)work->end_ns, \
               .graphNodeId = work->graph_node, .channelID = work->stream
    if (work->record)
        memcpy(at, work->record, sizes[work->kind]);
    else if (work->kind == CUPTI_ACTIVITY_KIND_STREAM)
        *(CUpti_ActivityStream *)at = (CUpti_ActivityStream){IN_STREAM, .flag = work->stream_flag,
                                                             .priority = (uint32_t)work->priority};
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        *(CUpti_ActivityMemset4 *)at =
            (CUpti_ActivityMemset4){TIMED, .bytes = work->bytes, .memoryKind = (uint16_t)work->to};
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        *(Copy *)at = (Copy){TIMED, .bytes = work->bytes, .copyKind = copy_kind(work),
                             .srcKind = (uint8_t)work->from, .dstKind = (uint8_t)work->to};
    else if (work->kernel)
        *(Kernel *)at = (Kernel){TIMED,
                                 .name = work->kernel->name,
                                 .gridX = work->blocks,
                                 .gridY = 1,
                                 .gridZ = 1,
                                 .blockX = 32,
                                 .blockY = 1,
                                 .blockZ = 1,
                                 .registersPerThread = 16};
}

static void take_work(const FakeWork *work)
{
    if (!enabled_kinds[work->kind])
        return;
    if (work->kernel && fake.records_to_drop) {
        fake.records_to_drop--;
        dropped_count++;
        return;
    }
    pthread_mutex_lock(&lock);
    struct Buffer *buffer = buffer_count ? &buffers[buffer_count - 1] : NULL;
    if (!buffer || buffer->used_bytes + sizes[work->kind] > buffer->size_bytes) {
        fake_require(buffer_count < BUFFER_LIMIT, "nobody flushes");
        buffer = memset(&buffers[buffer_count++], 0, sizeof *buffer);
        size_t record_limit;
        request_buffer(&buffer->bytes, &buffer->size_bytes, &record_limit);
        fake_require(buffer->bytes && (uintptr_t)buffer->bytes % 8 == 0, "a bad buffer");
    }
    write_record(buffer->bytes + buffer->used_bytes, work);
    fake.unflushed = true;
    buffer->used_bytes += sizes[work->kind];
    buffer->done_ns = work->end_ns > buffer->done_ns ? work->end_ns : buffer->done_ns;
    pthread_mutex_unlock(&lock);
}

static void take_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    may_not_flush = domain == CUPTI_CB_DOMAIN_RESOURCE;
    if (enabled_callbacks[domain][id])
        subscribed(NULL, domain, id, data);
    may_not_flush = false;
}

/* Unfinished kernels have no times when they are forced out. */
static void deliver(const struct Buffer *buffer, int64_t now_ns)
{
    for (size_t at = 0; at < buffer->used_bytes;) {
        Kernel *record = (Kernel *)(buffer->bytes + at);
        CUpti_ActivityKind kind = ((CUpti_Activity *)record)->kind;
        if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && (int64_t)record->end > now_ns)
            record->start = record->end = 0;
        at += sizes[kind];
    }
    may_not_flush = true;
    complete_buffer(NULL, 0, buffer->bytes, buffer->size_bytes, buffer->used_bytes);
    may_not_flush = false;
}

/* One unfinished record holds back its whole buffer. */
CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    fake_require(!may_not_flush, "a flush inside a buffer or resource callback");
    pthread_mutex_lock(&lock);
    int64_t now_ns = fake_now_ns();
    size_t kept = 0;
    for (size_t i = 0; i < buffer_count; i++) {
        if (buffers[i].done_ns <= now_ns || flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
            deliver(&buffers[i], now_ns);
        else
            buffers[kept++] = buffers[i];
    }
    buffer_count = kept;
    fake.unflushed = kept > 0;
    pthread_mutex_unlock(&lock);
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizes[(*record)->kind] : buffer;
    *record = (CUpti_Activity *)next;
    return answer(next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS
                                                       : CUPTI_ERROR_MAX_LIMIT_REACHED);
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = dropped_count;
    dropped_count -= *dropped;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)userdata;
    refused = fake.other_tool;
    if (refused)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = (CUpti_SubscriberHandle)&subscribed;
    subscribed = callback;
    fake.cupti_major = MAJOR;
    fake.call_back = take_callback;
    fake.record = take_work;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    enabled_callbacks[domain][cbid] = enable;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = cbid < ID_LIMIT ? names[domain][cbid] : NULL;
    return answer(*name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUPTI's
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
    if (attr == CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED && *valueSize == 1)
        times_on_host = *(const uint8_t *)value;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    fake_require(times_on_host, "a flush would queue behind the program's copies");
    fake_require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "kernels would run one at a time");
    enabled_kinds[kind] = true;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request_buffer = funcBufferRequested;
    complete_buffer = funcBufferCompleted;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = MAJOR >= 13 ? 130001 : 20;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result ? "CUPTI_ERROR_UNKNOWN" : "CUPTI_SUCCESS";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    (void)type;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *contextId)
{
    *contextId = FAKE_CONTEXT_ID;
    return answer(context == FAKE_CONTEXT ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT);
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    (void)context;
    *deviceId = 0;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                               uint32_t *streamId)
{
    (void)context;
    *streamId = fake_stream(!stream && perThreadStream ? CU_STREAM_PER_THREAD : stream)->id;
    return answer(CUPTI_SUCCESS);
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId)
{
    *nodeId = node->work.graph_node;
    return answer(CUPTI_SUCCESS);
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                           uint32_t count)
{
    (void)config, (void)count;
    return answer(CUPTI_SUCCESS);
}

/* Records are read through their CUPTI 12.2 layouts, which later versions only add to. */
#include "inject/records.h"

#include "base/hash.h"
#include "inject/session.h"
#include "inject/streams.h"

/* Shorter delays are part of the ordinary cost of a call. */
enum { NOTED_TRACING_NS = 20000 };

static uint8_t memory_of(unsigned kind)
{
    static const uint8_t kinds[] = {
        [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = MEMORY_PAGEABLE,
        [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = MEMORY_PINNED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = MEMORY_ARRAY,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = MEMORY_MANAGED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = MEMORY_MANAGED,
    };
    return kind < sizeof kinds ? kinds[kind] : MEMORY_UNKNOWN;
}

static uint8_t direction_of(unsigned kind)
{
    static const uint8_t directions[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = DIRECTION_UPLOAD,
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = DIRECTION_UPLOAD,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = DIRECTION_DOWNLOAD,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = DIRECTION_DOWNLOAD,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = DIRECTION_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = DIRECTION_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = DIRECTION_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = DIRECTION_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = DIRECTION_HOST,
        [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = DIRECTION_PEER,
    };
    return kind < sizeof directions ? directions[kind] : DIRECTION_NONE;
}

static void write_op(Thread *thread, SpoolOpForm *form, const char *name, SpoolOp op)
{
    if (!session_takes_work(op.correlation, op.start_ns))
        return;
    form->name = thread_text(thread, 0, name);
    op.form = form->key = hash_bytes(form, sizeof *form);
    if (thread_lacks(thread, form->key))
        spool_write(&thread->lane, SPOOL_OP_FORM, form, sizeof *form, NULL, 0);
    spool_write(&thread->lane, SPOOL_OP, &op, sizeof op, NULL, 0);
}

/* The fields that all four kinds of GPU record have, at different places. */
#define FORM_OF(r)                                                             \
    .graph_node = (r)->graphNodeId, .stream = {(r)->contextId, (r)->streamId}, \
    .channel = (r)->channelID + 1
#define COPY_FORM_OF(r)                                                                         \
    FORM_OF(r), .kind = OP_COPY, .bytes = (r)->bytes, .direction = direction_of((r)->copyKind), \
                .src_memory = memory_of((r)->srcKind), .dst_memory = memory_of((r)->dstKind)
#define OP_OF(r)                                                      \
    (SpoolOp)                                                         \
    {                                                                 \
        .start_ns = (int64_t)(r)->start, .end_ns = (int64_t)(r)->end, \
        .correlation = (r)->correlationId                             \
    }

static void take_kernel(Thread *thread, const CUpti_ActivityKernel9 *kernel)
{
    SpoolOpForm form = {
        FORM_OF(kernel),
        .kind = OP_KERNEL,
        .grid = {(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
        .block = {(uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ},
        .registers = kernel->registersPerThread,
        .shared_bytes =
            (uint32_t)kernel->staticSharedMemory + (uint32_t)kernel->dynamicSharedMemory,
    };
    write_op(thread, &form, kernel->name, OP_OF(kernel));
}

static void take_memset(Thread *thread, const CUpti_ActivityMemset4 *set)
{
    SpoolOpForm form = {FORM_OF(set), .kind = OP_MEMSET, .bytes = set->bytes,
                        .dst_memory = memory_of(set->memoryKind)};
    write_op(thread, &form, NULL, OP_OF(set));
}

/* Tells of streams that no call we follow has made. */
static void take_stream(Thread *thread, const CUpti_ActivityStream *stream)
{
    StreamKind kind = stream->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL ? STREAM_LEGACY
                      : stream->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING
                          ? STREAM_NON_BLOCKING
                      : stream->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT ? STREAM_BLOCKING
                                                                                  : STREAM_UNKNOWN;
    streams_declare(thread, (SpoolStreamId){stream->contextId, stream->streamId}, kind,
                    (int32_t)stream->priority);
}

static void take_overhead(Thread *thread, const CUpti_ActivityOverhead *overhead)
{
    /* By number, since older headers lack the names. */
    static const struct {
        uint32_t overhead;
        RangeKind kind;
        const char *name;
    } kinds[] = {
        {1, RANGE_MODULE_LOAD, "compile PTX"},
        {1 << 16, RANGE_TRACING, "CUPTI flush"},
        {2 << 16, RANGE_TRACING, "CUPTI instrumentation"},
        {3 << 16, RANGE_TRACING, "CUPTI resources"},
        {4 << 16, RANGE_MODULE_LOAD, "load module"},
        {5 << 16, RANGE_MODULE_LOAD, "load function"},
        {6 << 16, RANGE_QUEUE_FULL, "launch queue full"},
        {7 << 16, RANGE_TRACING, "CUPTI buffer"},
    };
    SpoolRange range = {.start_ns = (int64_t)overhead->start, .end_ns = (int64_t)overhead->end};
    if (overhead->objectKind != CUPTI_ACTIVITY_OBJECT_THREAD ||
        !control_covers(session.control, range.start_ns))
        return;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].overhead != (uint32_t)overhead->overheadKind ||
            (kinds[i].kind == RANGE_TRACING && range.end_ns - range.start_ns < NOTED_TRACING_NS))
            continue;
        range.kind = kinds[i].kind;
        range.name = thread_text(thread, 0, kinds[i].name);
        spool_write_for(&thread->lane, overhead->objectId.pt.threadId, SPOOL_RANGE, &range,
                        sizeof range);
    }
}

static void take_pages(Thread *thread, const CUpti_ActivityUnifiedMemoryCounter2 *counter)
{
    SpoolPages pages = {.start_ns = (int64_t)counter->start,
                        .end_ns = (int64_t)counter->end,
                        .address = counter->address,
                        .bytes = counter->value,
                        .ordinal = counter->dstId};
    switch (counter->counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        pages.direction = DIRECTION_UPLOAD;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        pages.direction = DIRECTION_DOWNLOAD;
        pages.ordinal = counter->srcId;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
        pages.direction = DIRECTION_PEER;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        pages.on_gpu = true;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
        pages.end_ns = pages.start_ns; /* it has no end */
        break;
    default:
        return;
    }
    if (control_covers(session.control, pages.start_ns))
        spool_write(&thread->lane, SPOOL_PAGES, &pages, sizeof pages, NULL, 0);
}

void records_take(Thread *thread, const CUpti_Activity *record)
{
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        take_kernel(thread, (const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        write_op(thread, &(SpoolOpForm){COPY_FORM_OF(copy)}, NULL, OP_OF(copy));
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        write_op(thread, &(SpoolOpForm){COPY_FORM_OF(peer_copy)}, NULL, OP_OF(peer_copy));
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        take_memset(thread, (const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        take_stream(thread, (const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        take_overhead(thread, (const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        take_pages(thread, (const void *)record);
        break;
    default:
        break;
    }
}

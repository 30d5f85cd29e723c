#include "support/rehearsal.h"

#include "analysis/analysis.h"

enum {
    CALL_NS = 4 * MICROSECOND,
    LATENCY_NS = 2 * MICROSECOND,
    ALLOCATION_NS = 50 * MICROSECOND,
    STAGED_BYTES = 2 * MIB,
};

Rehearsal rehearsal;

static Id add_call(const char *name, uint32_t line, CallForm form, int64_t until_ns)
{
    int64_t start_ns = rehearsal.now_ns;
    rehearsal.now_ns = MAX(MAX(start_ns, rehearsal.locked_ns) + CALL_NS, until_ns);
    if (form.kind == CALL_COPY && until_ns)
        rehearsal.locked_ns = until_ns;
    form.thread = rehearsal.thread;
    return sketch_call(&rehearsal.trace, name, line, form, start_ns, rehearsal.now_ns);
}

static CallForm with_accesses(CallForm form, const Access *accesses, uint32_t count)
{
    form.first_access = trace_intern_accesses(&rehearsal.trace, accesses, count);
    form.access_count = count;
    return form;
}

/* When all that `stream` must follow has ended; all of the device if it is 0. */
static int64_t drained_ns(Id stream)
{
    const Stream *rows = rehearsal.trace.streams.rows;
    int64_t time_ns = 0;
    TABLE_EACH (other, rehearsal.trace.streams)
        if (!stream || other == stream ||
            (stream == SKETCH_LEGACY && rows[other].kind != STREAM_NON_BLOCKING) ||
            (other == SKETCH_LEGACY && rows[stream].kind != STREAM_NON_BLOCKING))
            time_ns = MAX(time_ns, rehearsal.drained_ns[other]);
    return time_ns;
}

/* Books the next turn on `stream`, and on `engine_ns` if that is not NULL. Returns the start. */
static int64_t book(Id stream, int64_t *engine_ns, int64_t length_ns)
{
    int64_t start_ns =
        MAX(drained_ns(stream), MAX(rehearsal.now_ns, rehearsal.locked_ns) + CALL_NS);
    start_ns = MAX(start_ns, engine_ns ? *engine_ns : 0) + LATENCY_NS;
    rehearsal.drained_ns[stream] = start_ns + length_ns;
    if (engine_ns)
        *engine_ns = start_ns + length_ns;
    return start_ns;
}

void rehearsal_begin(uint32_t count, StreamKind kind)
{
    trace_free(&rehearsal.trace);
    rehearsal = (Rehearsal){.thread = 1};
    sketch_init(&rehearsal.trace);
    for (uint32_t i = 0; i < count; i++)
        sketch_stream(&rehearsal.trace, kind);
    for (uint32_t i = 0; i < 2 * count + 2; i++)
        rehearse_alloc(1, lane_memory(i));
}

Id rehearse_kernel(uint32_t line, Id stream, int64_t length_ns, uint64_t out, uint64_t in)
{
    uint32_t queue = rehearsal.queues ? stream % rehearsal.queues : stream;
    rehearsal.drained_ns[stream] =
        MAX(rehearsal.drained_ns[stream], rehearsal.queue_ns[queue] - LATENCY_NS);
    int64_t start_ns = book(stream, rehearsal.wide_kernels ? &rehearsal.sms_ns : NULL, length_ns);
    rehearsal.queue_ns[queue] = start_ns + 1;
    const Access pointers[] = {
        {out, .kind = ACCESS_POINTER, .memory = MEMORY_DEVICE},
        {in, .kind = ACCESS_POINTER, .memory = MEMORY_DEVICE, .parameter = 1}};
    Id call = add_call("cudaLaunchKernel", line,
                       with_accesses((CallForm){.kind = CALL_LAUNCH, .stream = stream}, pointers,
                                     (uint32_t)(out != 0) + (in != 0)),
                       rehearsal.launches_block ? start_ns + length_ns + LATENCY_NS : 0);
    sketch_op(&rehearsal.trace, "step(float*, float const*)", call,
              (OpForm){.kind = OP_KERNEL,
                       .channel = queue + 1,
                       .grid = {rehearsal.wide_kernels ? 100000 : 4, 1, 1},
                       .block = {256, 1, 1}},
              start_ns, start_ns + length_ns);
    return call;
}

Id rehearse_memset(uint32_t line, Id stream, uint64_t address)
{
    int64_t start_ns = book(stream, NULL, MICROSECOND);
    bool async = stream != SKETCH_LEGACY;
    Access target = {address, 256, 1, 1, .kind = ACCESS_WRITE, .memory = MEMORY_DEVICE};
    CallForm form = {.kind = CALL_MEMSET, .flags = async ? CALL_ASYNC : 0, .stream = stream};
    Id call = add_call(async ? "cudaMemsetAsync" : "cudaMemset", line,
                       with_accesses(form, &target, 1), 0);
    sketch_op(&rehearsal.trace, "memset", call,
              (OpForm){.kind = OP_MEMSET, .bytes = 256, .dst_memory = MEMORY_DEVICE}, start_ns,
              start_ns + MICROSECOND);
    return call;
}

Id rehearse_copy(uint32_t line, Id stream, bool async, Direction direction, MemoryKind host,
                 uint64_t device, uint64_t bytes)
{
    bool up = direction == DIRECTION_UPLOAD, staged = host == MEMORY_PAGEABLE;
    int64_t length_ns = LATENCY_NS + (int64_t)bytes / (staged ? 5 : 50);
    int64_t start_ns = book(stream, staged ? NULL : &rehearsal.engine_ns[direction], length_ns);
    bool blocks =
        !async || direction == DIRECTION_HOST || (staged && (!up || bytes > STAGED_BYTES));
    Access near = {device | (uint64_t)1 << 44, bytes, 1, 1, .memory = host};
    Access far = {device, bytes, 1, 1,
                  .memory = direction == DIRECTION_HOST ? host : MEMORY_DEVICE};
    Access accesses[] = {up ? near : far, up ? far : near};
    accesses[1].kind = ACCESS_WRITE;
    CallForm form = {.kind = CALL_COPY, .flags = async ? CALL_ASYNC : 0, .stream = stream};
    Id call =
        add_call(async ? "cudaMemcpyAsync" : "cudaMemcpy", line, with_accesses(form, accesses, 2),
                 blocks ? start_ns + length_ns + LATENCY_NS : 0);
    sketch_op(&rehearsal.trace, "memcpy", call,
              (OpForm){.kind = OP_COPY,
                       .bytes = bytes,
                       .direction = direction,
                       .src_memory = accesses[0].memory,
                       .dst_memory = accesses[1].memory},
              start_ns, start_ns + length_ns);
    return call;
}

Id rehearse_callback(uint32_t line, Id stream, int64_t length_ns)
{
    int64_t start_ns = book(stream, &rehearsal.callbacks_ns, length_ns);
    Id call = add_call("cudaLaunchHostFunc", line,
                       (CallForm){.kind = CALL_HOST_FUNCTION, .stream = stream}, 0);
    sketch_op(&rehearsal.trace, "done", call, (OpForm){.kind = OP_CALLBACK}, start_ns,
              start_ns + length_ns);
    return call;
}

Id rehearse_wait(uint32_t line, Id stream, uint32_t event)
{
    rehearsal.drained_ns[stream] = MAX(rehearsal.drained_ns[stream], rehearsal.event_ns[event]);
    return rehearse_entry(line, "cudaStreamWaitEvent",
                          (CallForm){.kind = CALL_STREAM_WAIT, .stream = stream, .event = event},
                          0);
}

Id rehearse_record(uint32_t line, Id stream, uint32_t event)
{
    rehearsal.event_ns[event] = drained_ns(stream);
    return rehearse_entry(line, "cudaEventRecord",
                          (CallForm){.kind = CALL_EVENT_RECORD, .stream = stream, .event = event},
                          0);
}

Id rehearse_entry(uint32_t line, const char *name, CallForm form, uint64_t address)
{
    Access block = {address,
                    form.kind == CALL_ALLOC ? 64 * MIB : 0,
                    1,
                    1,
                    .kind = ACCESS_BLOCK,
                    .memory = MEMORY_DEVICE};
    rehearsal.drained_ns[form.stream] = drained_ns(form.stream);
    return add_call(name, line, address ? with_accesses(form, &block, 1) : form, 0);
}

Id rehearse_sync(uint32_t line, Id stream)
{
    return add_call(stream ? "cudaStreamSynchronize" : "cudaDeviceSynchronize", line,
                    (CallForm){.kind = stream ? CALL_STREAM_SYNC : CALL_DEVICE_SYNC,
                               .stream = stream ? stream : SKETCH_LEGACY},
                    drained_ns(stream) + LATENCY_NS);
}

Id rehearse_alloc(uint32_t line, uint64_t address)
{
    Access block = {address, 64 * MIB, 1, 1, .kind = ACCESS_BLOCK, .memory = MEMORY_DEVICE};
    return add_call("cudaMalloc", line, with_accesses((CallForm){.kind = CALL_ALLOC}, &block, 1),
                    rehearsal.now_ns + ALLOCATION_NS);
}

Id rehearse_free(uint32_t line, uint64_t address)
{
    Access block = {address, .kind = ACCESS_BLOCK, .memory = MEMORY_DEVICE};
    CallForm form = {.kind = CALL_FREE, .stream = SKETCH_LEGACY};
    return add_call("cudaFree", line, with_accesses(form, &block, 1),
                    MAX(drained_ns(0), rehearsal.now_ns) + ALLOCATION_NS);
}

int64_t rehearsal_end(void)
{
    rehearse_sync(999, 0);
    analysis_run(&rehearsal.trace);
    return drained_ns(0);
}

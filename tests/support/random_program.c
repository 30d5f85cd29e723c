#include "support/random_program.h"

#include "support/sketch.h"
#include "support/unit.h"

enum {
    STREAM_LIMIT = 8,
    EVENT_LIMIT = 4,
    CALL_NS = 2000,
    UNIT_BYTES = 16,
    PAGEABLE_BLOCK = 0x30000
};

typedef struct {
    Trace *trace;
    uint64_t seed;
    int64_t now_ns;
    int64_t drained_ns[STREAM_LIMIT + 1]; /* by stream */
    int64_t recorded_ns[EVENT_LIMIT + 1];
} Program;

static uint32_t pick(Program *p, uint64_t limit)
{
    return (uint32_t)random_below(&p->seed, limit);
}

/* When all that a new entry of `stream` must follow has finished; of every stream if that is 0. */
static int64_t ready_ns(const Program *p, Id stream)
{
    const Stream *streams = p->trace->streams.rows;
    int64_t time_ns = p->now_ns + CALL_NS;
    TABLE_EACH (other, p->trace->streams) {
        if (!stream || other == stream ||
            (stream == SKETCH_LEGACY && streams[other].kind != STREAM_NON_BLOCKING) ||
            (other == SKETCH_LEGACY && streams[stream].kind != STREAM_NON_BLOCKING))
            time_ns = MAX(time_ns, p->drained_ns[other]);
    }
    return time_ns;
}

static Id add_call(Program *p, const char *name, CallForm form, int64_t until_ns)
{
    form.thread = 1 + pick(p, p->trace->threads.count);
    int64_t start_ns = p->now_ns, end_ns = MAX(start_ns + CALL_NS, until_ns);
    p->now_ns = end_ns + pick(p, 3000);
    return sketch_call(p->trace, name, p->trace->calls.count + 1, form, start_ns, end_ns);
}

static void add_work(Program *p, const char *api, CallForm form, const char *name, OpForm op)
{
    int64_t start_ns = ready_ns(p, form.stream), end_ns = start_ns + 1000 + pick(p, 20000);
    bool blocks =
        form.kind == CALL_COPY && !(form.flags & CALL_ASYNC) && op.direction != DIRECTION_DEVICE;
    int64_t until_ns = !blocks ? 0 : op.src_memory == MEMORY_PAGEABLE ? start_ns : end_ns;
    p->drained_ns[form.stream] = end_ns;
    sketch_op(p->trace, name, add_call(p, api, form, until_ns), op, start_ns, end_ns);
}

static Access pick_shape(Program *p)
{
    uint32_t rank = pick(p, 8);
    return (Access){.width_bytes = UNIT_BYTES * (1 + pick(p, rank < 5 ? 12 : 2)),
                    .height = rank < 5 ? 1 : 2 + pick(p, 3),
                    .depth = rank < 7 ? 1 : 2};
}

static Access pick_place(Program *p, Access shape, AccessKind kind, MemoryKind memory)
{
    uint64_t block = memory == MEMORY_DEVICE   ? RANDOM_DEVICE_BLOCK
                     : memory == MEMORY_PINNED ? RANDOM_PINNED_BLOCK
                                               : PAGEABLE_BLOCK;
    shape.pitch_bytes = shape.height > 1 ? UNIT_BYTES * (2 + 2 * pick(p, 3)) : 0;
    shape.slice_pitch_bytes = shape.depth > 1 ? shape.pitch_bytes * (shape.height + pick(p, 3)) : 0;
    shape.address = block + UNIT_BYTES * pick(p, RANDOM_BLOCK_BYTES / 2 / UNIT_BYTES);
    shape.kind = kind;
    shape.memory = memory;
    return shape;
}

static void add_transfer(Program *p, Id stream)
{
    static const OpForm transfers[] = {
        {.kind = OP_MEMSET, .dst_memory = MEMORY_DEVICE},
        {.kind = OP_COPY, .direction = DIRECTION_UPLOAD, MEMORY_PINNED, MEMORY_DEVICE},
        {.kind = OP_COPY, .direction = DIRECTION_UPLOAD, MEMORY_PAGEABLE, MEMORY_DEVICE},
        {.kind = OP_COPY, .direction = DIRECTION_DOWNLOAD, MEMORY_DEVICE, MEMORY_PINNED},
        {.kind = OP_COPY, .direction = DIRECTION_DEVICE, MEMORY_DEVICE, MEMORY_DEVICE},
    };
    OpForm op = transfers[pick(p, COUNT_OF(transfers))];
    Access shape = pick_shape(p), accesses[2];
    accesses[0] = pick_place(p, shape, ACCESS_READ, op.src_memory);
    accesses[1] = pick_place(p, shape, ACCESS_WRITE, op.dst_memory);
    op.bytes = shape.width_bytes * shape.height * shape.depth;
    bool is_copy = op.kind == OP_COPY, is_async = stream != SKETCH_LEGACY || pick(p, 2);
    CallForm form = {.kind = is_copy ? CALL_COPY : CALL_MEMSET,
                     .flags = is_async ? CALL_ASYNC : 0,
                     .stream = stream,
                     .first_access =
                         trace_intern_accesses(p->trace, accesses + !is_copy, 1U + is_copy),
                     .access_count = 1U + is_copy};
    static const char *const names[2][2] = {{"cudaMemset", "cudaMemsetAsync"},
                                            {"cudaMemcpy", "cudaMemcpyAsync"}};
    add_work(p, names[is_copy][is_async], form, is_copy ? "memcpy" : "memset", op);
}

static void add_kernel(Program *p, Id stream)
{
    Access pointer =
        pick_place(p, (Access){.parameter = pick(p, 2)}, ACCESS_POINTER, MEMORY_DEVICE);
    CallForm form = {.kind = CALL_LAUNCH,
                     .stream = stream,
                     .first_access = trace_intern_accesses(p->trace, &pointer, 1),
                     .access_count = 1};
    add_work(p, "cudaLaunchKernel", form, "step(float*, float const*)",
             (OpForm){.kind = OP_KERNEL, .grid = {1, 1, 1}, .block = {32, 1, 1}});
}

static void add_event_call(Program *p, Id stream, uint32_t event)
{
    bool records = pick(p, 2);
    p->drained_ns[stream] = MAX(ready_ns(p, stream), records ? 0 : p->recorded_ns[event]);
    if (records)
        p->recorded_ns[event] = p->drained_ns[stream];
    add_call(p, records ? "cudaEventRecord" : "cudaStreamWaitEvent",
             (CallForm){.kind = records ? CALL_EVENT_RECORD : CALL_STREAM_WAIT,
                        .stream = stream,
                        .event = event},
             0);
}

static void add_host_wait(Program *p, Id stream, uint32_t event)
{
    static const char *const names[] = {"cudaStreamSynchronize", "cudaEventSynchronize",
                                        "cudaDeviceSynchronize", "cudaStreamQuery",
                                        "cudaEventQuery"};
    CallKind kind = CALL_STREAM_SYNC + pick(p, COUNT_OF(names));
    bool on_event = kind == CALL_EVENT_SYNC || kind == CALL_EVENT_QUERY;
    CallForm form = {.kind = kind,
                     .stream = on_event                   ? 0
                               : kind == CALL_DEVICE_SYNC ? SKETCH_LEGACY
                                                          : stream,
                     .event = on_event ? event : 0};
    int64_t until_ns =
        on_event ? p->recorded_ns[event] : ready_ns(p, kind == CALL_DEVICE_SYNC ? 0 : stream);
    if (kind >= CALL_STREAM_QUERY && until_ns > p->now_ns + CALL_NS)
        form.result = RESULT_NOT_READY;
    add_call(p, names[kind - CALL_STREAM_SYNC], form, form.result ? 0 : until_ns);
}

static void allocate(Program *p, const char *name, uint64_t address, MemoryKind memory)
{
    Access block = {address, RANDOM_BLOCK_BYTES, 1, 1, .kind = ACCESS_BLOCK, .memory = memory};
    add_call(p, name,
             (CallForm){.kind = CALL_ALLOC,
                        .first_access = trace_intern_accesses(p->trace, &block, 1),
                        .access_count = 1},
             0);
}

void random_program(Trace *trace, uint64_t seed, uint32_t call_count)
{
    Program p = {.trace = trace, .seed = seed};
    sketch_init(trace);
    for (uint32_t count = 1 + pick(&p, STREAM_LIMIT - 1); count; count--)
        sketch_stream(trace, STREAM_PER_THREAD + pick(&p, 3));
    for (uint32_t count = pick(&p, 3); count; count--)
        sketch_thread(trace);
    allocate(&p, "cudaMalloc", RANDOM_DEVICE_BLOCK, MEMORY_DEVICE);
    allocate(&p, "cudaMallocHost", RANDOM_PINNED_BLOCK, MEMORY_PINNED);

    uint32_t event_share = 10 + pick(&p, 60), host_share = pick(&p, 15),
             callback_share = pick(&p, 3);
    for (uint32_t i = 0; i < call_count; i++) {
        Id stream = 1 + pick(&p, trace->streams.count);
        uint32_t event = 1 + pick(&p, EVENT_LIMIT), roll = pick(&p, 100);
        if (roll < event_share)
            add_event_call(&p, stream, event);
        else if (roll < event_share + host_share)
            add_host_wait(&p, stream, event);
        else if (roll < event_share + host_share + callback_share)
            add_work(&p, "cudaLaunchHostFunc",
                     (CallForm){.kind = CALL_HOST_FUNCTION, .stream = stream}, "done",
                     (OpForm){.kind = OP_CALLBACK});
        else if (pick(&p, 4))
            add_transfer(&p, stream);
        else
            add_kernel(&p, stream);
    }
}

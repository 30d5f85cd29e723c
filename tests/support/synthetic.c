#include "support/synthetic.h"

#include <stdio.h>

#include "support/sketch.h"
#include "support/unit.h"
#include "trace/labels.h"

const char *const shape_labels[] = {"mixed",   "clean", "launches",  "streams",
                                    "threads", "names", "findings",  "races",
                                    "nesting", "day",   "processes", NULL};

enum {
    BURST_STREAMS = 8,
    NESTING_DEPTH = 1000,
    BUFFER_BYTES = 4 << 20,
    LAUNCH_LATENCY_NS = 2500, /* from a call's return to the start of its work on an idle GPU */
    HANDOVER_NS = 1000,       /* from the end of one operation to the start of the next */
    PINNED_BYTES_PER_NS = 47,
    PAGEABLE_BYTES_PER_NS = 7,
};

/* The lines of the imagined program. Kernel launches follow, one line for each name. */
typedef enum {
    LINE_ALLOC,
    LINE_UPLOAD,
    LINE_PAGEABLE_UPLOAD,
    LINE_DOWNLOAD,
    LINE_MEMSET,
    LINE_RECORD,
    LINE_WAIT,
    LINE_SYNC,
    LINE_LAUNCH,
} Line;

static const struct {
    const char *name;
    CallKind kind;
    uint32_t flags;
} line_calls[] = {
    [LINE_ALLOC] = {"cudaMalloc", CALL_ALLOC, 0},
    [LINE_UPLOAD] = {"cudaMemcpyAsync", CALL_COPY, CALL_ASYNC},
    [LINE_PAGEABLE_UPLOAD] = {"cudaMemcpyAsync", CALL_COPY, CALL_ASYNC},
    [LINE_DOWNLOAD] = {"cudaMemcpyAsync", CALL_COPY, CALL_ASYNC},
    [LINE_MEMSET] = {"cudaMemset", CALL_MEMSET, 0},
    [LINE_RECORD] = {"cudaEventRecord", CALL_EVENT_RECORD, 0},
    [LINE_WAIT] = {"cudaStreamWaitEvent", CALL_STREAM_WAIT, 0},
    [LINE_SYNC] = {"cudaStreamSynchronize", CALL_STREAM_SYNC, 0},
    [LINE_LAUNCH] = {"cudaLaunchKernel", CALL_LAUNCH, 0},
};

typedef struct {
    int64_t done_ns; /* when all that it was given ends */
    Id pointer;      /* the access that its kernels make */
} Queue;

typedef struct {
    Id legacy;
    int64_t blocking_done_ns;  /* of all its blocking streams */
    int64_t engine_done_ns[2]; /* uploads, downloads */
} Gpu;

typedef struct {
    Id thread;
    Gpu *gpu;
    Id first_stream;
    uint32_t next_stream;
    int64_t now_ns;
} Worker;

typedef struct {
    Trace *trace;
    Shape shape;
    Id op_count;
    uint64_t seed;
    uint32_t worker_streams;
    uint32_t kernel_count;
    uint32_t next_kernel;
    TextId *kernel_names;
    CallForm *lines;
    Queue *queues; /* by stream */
    ARRAY(Id) open_ranges;
    bool closing_ranges;
} Simulation;

static int64_t between(Simulation *sim, int64_t least, int64_t most)
{
    return least + (int64_t)random_below(&sim->seed, (uint64_t)(most - least + 1));
}

static bool is_full(const Simulation *sim)
{
    return sim->trace->ops.count >= sim->op_count;
}

static uint64_t buffer_address(Id stream, MemoryKind memory)
{
    return 0x7f0000000000 + ((uint64_t)memory << 36) + (uint64_t)stream * BUFFER_BYTES;
}

static Access access_buffer(AccessKind kind, Id stream, MemoryKind memory, uint64_t bytes)
{
    return (Access){buffer_address(stream, memory), bytes, 1, 1, .kind = kind, .memory = memory};
}

/* `form` gives the stream, event and accesses. The call blocks until `until_ns`, if that is late.
 */
static Id add_call(Simulation *sim, Worker *worker, uint32_t line, CallForm form, int64_t until_ns)
{
    form.name = sim->lines[line].name;
    form.kind = sim->lines[line].kind;
    form.flags = sim->lines[line].flags;
    form.stack = sim->lines[line].stack;
    form.thread = worker->thread;
    int64_t start_ns = worker->now_ns + between(sim, 200, 900);
    int64_t cost_ns = between(sim, 2600, 3800);
    worker->now_ns = MAX(start_ns + cost_ns, until_ns);
    Id form_id = trace_intern_call_form(sim->trace, &form);
    return TABLE_ADD(sim->trace->calls, (Call){start_ns, worker->now_ns, form_id});
}

/* When everything that `stream` must follow has ended. */
static int64_t stream_ready_ns(const Simulation *sim, const Gpu *gpu, Id stream)
{
    StreamKind kind = sim->trace->streams.rows[stream].kind;
    int64_t barrier_ns = kind == STREAM_LEGACY     ? gpu->blocking_done_ns
                         : kind == STREAM_BLOCKING ? sim->queues[gpu->legacy].done_ns
                                                   : 0;
    return MAX(sim->queues[stream].done_ns, barrier_ns);
}

/* Runs the operation of the last call, and returns its end. */
static int64_t add_op(Simulation *sim, Worker *worker, const OpForm *form, int64_t earliest_ns,
                      int64_t duration_ns)
{
    Gpu *gpu = worker->gpu;
    int64_t ready_ns = MAX(stream_ready_ns(sim, gpu, form->stream), earliest_ns);
    int64_t start_ns = MAX(ready_ns + HANDOVER_NS, worker->now_ns + LAUNCH_LATENCY_NS);
    int64_t end_ns = start_ns + duration_ns;
    sim->queues[form->stream].done_ns = end_ns;
    if (sim->trace->streams.rows[form->stream].kind == STREAM_BLOCKING)
        gpu->blocking_done_ns = MAX(gpu->blocking_done_ns, end_ns);
    Id form_id = trace_intern_op_form(sim->trace, form);
    TABLE_ADD(sim->trace->ops, (Op){start_ns, end_ns, form_id, sim->trace->calls.count});
    return end_ns;
}

static void launch(Simulation *sim, Worker *worker, Id stream)
{
    if (is_full(sim))
        return;
    uint32_t kernel = sim->next_kernel++ % sim->kernel_count;
    CallForm call = {
        .stream = stream, .first_access = sim->queues[stream].pointer, .access_count = 1};
    add_call(sim, worker, LINE_LAUNCH + kernel, call, 0);
    OpForm form = {.name = sim->kernel_names[kernel],
                   .stream = stream,
                   .grid = {8 + kernel % 8, 1, 1},
                   .block = {256, 1, 1},
                   .registers = 32};
    int64_t usual_ns = sim->shape == SHAPE_LAUNCHES ? 1200 : 3000 << kernel % 6;
    add_op(sim, worker, &form, 0, between(sim, usual_ns, usual_ns * 5 / 4));
}

static void copy(Simulation *sim, Worker *worker, Id stream, Line line)
{
    if (is_full(sim))
        return;
    bool download = line == LINE_DOWNLOAD, pageable = line == LINE_PAGEABLE_UPLOAD;
    MemoryKind host = pageable ? MEMORY_PAGEABLE : MEMORY_PINNED;
    OpForm form = {.kind = OP_COPY,
                   .stream = stream,
                   .bytes = (uint64_t)BUFFER_BYTES >> (pageable ? 0 : between(sim, 2, 5)),
                   .direction = download ? DIRECTION_DOWNLOAD : DIRECTION_UPLOAD,
                   .src_memory = download ? MEMORY_DEVICE : host,
                   .dst_memory = download ? host : MEMORY_DEVICE};
    form.name = trace_intern_text(sim->trace, labels_copy_name(form.direction));
    Id owner = sim->shape == SHAPE_RACES ? worker->first_stream : stream;
    Access accesses[] = {access_buffer(ACCESS_READ, stream, form.src_memory, form.bytes),
                         access_buffer(ACCESS_WRITE, owner, form.dst_memory, form.bytes)};
    CallForm call = {.stream = stream,
                     .first_access = trace_intern_accesses(sim->trace, accesses, 2),
                     .access_count = 2};
    Id id = add_call(sim, worker, line, call, 0);
    int64_t *engine_ns = &worker->gpu->engine_done_ns[download];
    int64_t rate = pageable ? PAGEABLE_BYTES_PER_NS : PINNED_BYTES_PER_NS;
    *engine_ns = add_op(sim, worker, &form, *engine_ns, 1500 + (int64_t)form.bytes / rate);
    if (pageable) /* returns once the last piece is staged */
        worker->now_ns = sim->trace->calls.rows[id].end_ns = *engine_ns - 10000;
}

/* Clears the buffer of `owner` from the legacy stream. */
static void clear_with_barrier(Simulation *sim, Worker *worker, Id owner)
{
    if (is_full(sim))
        return;
    OpForm form = {.kind = OP_MEMSET,
                   .name = trace_intern_text(sim->trace, "memset"),
                   .stream = worker->gpu->legacy,
                   .bytes = 4096,
                   .dst_memory = MEMORY_DEVICE};
    Access access = access_buffer(ACCESS_WRITE, owner, MEMORY_DEVICE, form.bytes);
    CallForm call = {.stream = form.stream,
                     .first_access = trace_intern_accesses(sim->trace, &access, 1),
                     .access_count = 1};
    add_call(sim, worker, LINE_MEMSET, call, 0);
    add_op(sim, worker, &form, 0, between(sim, 1500, 2000));
}

static void join(Simulation *sim, Worker *worker, Id waiting, Id stream)
{
    add_call(sim, worker, LINE_RECORD, (CallForm){.stream = stream, .event = stream}, 0);
    add_call(sim, worker, LINE_WAIT, (CallForm){.stream = waiting, .event = stream}, 0);
    int64_t ready_ns = stream_ready_ns(sim, worker->gpu, stream);
    sim->queues[waiting].done_ns = MAX(sim->queues[waiting].done_ns, ready_ns);
}

static void synchronize(Simulation *sim, Worker *worker, Id stream)
{
    add_call(sim, worker, LINE_SYNC, (CallForm){.stream = stream},
             stream_ready_ns(sim, worker->gpu, stream) + 1500);
}

static Id open_range(Simulation *sim, Worker *worker, const char *name)
{
    worker->now_ns += 100;
    TextId text = trace_intern_text(sim->trace, name);
    return TABLE_ADD(sim->trace->ranges,
                     (Range){worker->now_ns, worker->now_ns, RANGE_NVTX, text, worker->thread});
}

static void close_range(Simulation *sim, Worker *worker, Id range)
{
    sim->trace->ranges.rows[range].end_ns = worker->now_ns += 100;
}

/* Goes 100 levels further down, or back up, between two steps. */
static void change_nesting(Simulation *sim, Worker *worker)
{
    for (int i = 0; i < 100; i++) {
        if (sim->closing_ranges) {
            close_range(sim, worker, sim->open_ranges.items[--sim->open_ranges.count]);
        } else {
            char name[32];
            snprintf(name, sizeof name, "level %zu", sim->open_ranges.count + 1);
            Id range = open_range(sim, worker, name);
            ARRAY_PUSH(sim->open_ranges, range);
        }
    }
    if (sim->open_ranges.count % NESTING_DEPTH == 0)
        sim->closing_ranges = !sim->closing_ranges;
}

static void feed_stream(Simulation *sim, Worker *worker, Id stream)
{
    if (sim->shape == SHAPE_LAUNCHES) {
        for (int i = 0; i < 1000; i++)
            launch(sim, worker, stream);
    } else if (sim->shape == SHAPE_FINDINGS) {
        copy(sim, worker, stream, LINE_PAGEABLE_UPLOAD);
        clear_with_barrier(sim, worker, stream);
    } else if (sim->shape == SHAPE_RACES) {
        copy(sim, worker, stream, LINE_UPLOAD);
    } else {
        bool careless = sim->shape != SHAPE_CLEAN;
        if (careless && sim->shape != SHAPE_THREADS && between(sim, 0, 15) == 0)
            clear_with_barrier(sim, worker, stream);
        Id range = open_range(sim, worker, "chunk");
        copy(sim, worker, stream,
             careless && between(sim, 0, 63) == 0 ? LINE_PAGEABLE_UPLOAD : LINE_UPLOAD);
        for (int64_t count = between(sim, 8, 56); count > 0; count--)
            launch(sim, worker, stream);
        copy(sim, worker, stream, LINE_DOWNLOAD);
        close_range(sim, worker, range);
    }
}

/* A burst on several streams, a wait for all of them, and host work. */
static void run_step(Simulation *sim, Worker *worker)
{
    Id ops_before = sim->trace->ops.count;
    Id range = open_range(sim, worker, "step");
    uint32_t count = MIN(sim->worker_streams, BURST_STREAMS);
    Id first = worker->first_stream + worker->next_stream;
    worker->next_stream = (worker->next_stream + count) % sim->worker_streams;
    for (Id stream = first; stream < first + count; stream++)
        feed_stream(sim, worker, stream);
    for (Id stream = first + 1; stream < first + count; stream++)
        join(sim, worker, first, stream);
    synchronize(sim, worker, first);
    close_range(sim, worker, range);

    worker->now_ns += between(sim, 0, 19) ? between(sim, 20000, 200000) : between(sim, 1, 8) << 20;
    if (sim->shape == SHAPE_DAY)
        worker->now_ns += 86400000000000 / sim->op_count * (sim->trace->ops.count - ops_before);
    if (sim->shape == SHAPE_NESTING)
        change_nesting(sim, worker);
}

static void add_program(Simulation *sim)
{
    static const char *const verbs[] = {"scale", "reduce", "gemm", "stencil", "scan", "softmax"};
    Trace *trace = sim->trace;
    TextId module = trace_info(trace)->program = trace_intern_text(trace, "synthetic");
    TextId file = trace_intern_text(trace, "synthetic.cu"), step = trace_intern_text(trace, "step");
    Id caller =
        trace_intern_frame(trace, &(Frame){trace_intern_text(trace, "main"), file, 5, module, 0});
    sim->lines = memory_zeroed(LINE_LAUNCH + sim->kernel_count, sizeof *sim->lines);
    for (uint32_t i = 0; i < LINE_LAUNCH + sim->kernel_count; i++) {
        Stack stack = {
            trace_intern_frame(trace, &(Frame){step, file, 10 + i, module, caller}),
            trace_intern_site(trace, &(Site){.file = file, .line = 10 + i, .function = step})};
        uint32_t call = MIN(i, LINE_LAUNCH);
        sim->lines[i] =
            (CallForm){trace_intern_text(trace, line_calls[call].name), line_calls[call].kind,
                       line_calls[call].flags, .stack = trace_intern_stack(trace, &stack)};
    }
    sim->kernel_names = memory_zeroed(sim->kernel_count, sizeof(TextId));
    for (uint32_t i = 0; i < sim->kernel_count; i++) {
        char name[64];
        snprintf(name, sizeof name, "void demo::%s_%u<float>(float*, int)",
                 verbs[i % COUNT_OF(verbs)], i / (uint32_t)COUNT_OF(verbs));
        sim->kernel_names[i] = trace_intern_text(trace, name);
    }
}

/* The sketch has made the first one. */
static Gpu add_process(Trace *trace, Id process)
{
    if (process > 1) {
        Device device = trace->devices.rows[1];
        device.process = device.gpu = process;
        Stream legacy = trace->streams.rows[SKETCH_LEGACY];
        legacy.device = TABLE_ADD(trace->devices, device);
        TABLE_ADD(trace->processes, (Process){.pid = 100 * process});
        TABLE_ADD(trace->streams, legacy);
    }
    trace->processes.rows[process].name = trace_info(trace)->program;
    return (Gpu){.legacy = trace->streams.count};
}

static void add_worker(Simulation *sim, Worker *worker, Id process, uint32_t index)
{
    Trace *trace = sim->trace;
    worker->thread =
        process == 1 && index == 0
            ? 1
            : TABLE_ADD(trace->threads, (Thread){process, .tid = 100 * process + index});
    worker->first_stream = trace->streams.count + 1;
    for (uint32_t i = 0; i < sim->worker_streams; i++) {
        StreamKind kind = sim->shape == SHAPE_THREADS ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
        Id stream = TABLE_ADD(
            trace->streams, (Stream){process, 1, 13 + index * sim->worker_streams + i, kind, 0, 0});
        Access block = access_buffer(ACCESS_BLOCK, stream, MEMORY_DEVICE, BUFFER_BYTES);
        Access pointer = access_buffer(ACCESS_POINTER, stream, MEMORY_DEVICE, 0);
        CallForm call = {.first_access = trace_intern_accesses(trace, &block, 1),
                         .access_count = 1};
        add_call(sim, worker, LINE_ALLOC, call, 0);
        sim->queues[stream].pointer = trace_intern_accesses(trace, &pointer, 1);
    }
}

void synthetic_generate(Trace *trace, Shape shape, Id op_count, uint64_t seed)
{
    uint32_t processes = shape == SHAPE_PROCESSES ? 8 : 1,
             threads = shape == SHAPE_THREADS ? 64 : 1;
    Simulation sim = {trace,
                      shape,
                      op_count,
                      seed,
                      .worker_streams = shape == SHAPE_STREAMS    ? 1000
                                        : shape == SHAPE_THREADS  ? 2
                                        : shape == SHAPE_LAUNCHES ? 1
                                                                  : BURST_STREAMS,
                      .kernel_count = shape == SHAPE_NAMES      ? MIN(op_count + 1, 100000)
                                      : shape == SHAPE_LAUNCHES ? 1
                                                                : 24};
    sketch_init(trace);
    add_program(&sim);
    uint32_t worker_count = processes * threads;
    Gpu *gpus = memory_zeroed(processes, sizeof *gpus);
    Worker *workers = memory_zeroed(worker_count, sizeof *workers);
    sim.queues = memory_zeroed(1 + processes + worker_count * sim.worker_streams, sizeof(Queue));
    for (uint32_t i = 0; i < worker_count; i++) {
        if (i % threads == 0)
            gpus[i / threads] = add_process(trace, i / threads + 1);
        workers[i].gpu = &gpus[i / threads];
        add_worker(&sim, &workers[i], i / threads + 1, i % threads);
    }

    while (!is_full(&sim)) {
        Worker *earliest = workers;
        for (uint32_t i = 1; i < worker_count; i++)
            earliest = workers[i].now_ns < earliest->now_ns ? &workers[i] : earliest;
        run_step(&sim, earliest);
    }
    while (sim.open_ranges.count)
        close_range(&sim, workers, sim.open_ranges.items[--sim.open_ranges.count]);

    free(sim.open_ranges.items);
    free(sim.queues);
    free(sim.lines);
    free(sim.kernel_names);
    free(workers);
    free(gpus);
}

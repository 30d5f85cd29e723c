#include "support/script.h"

#include <string.h>

#include "analysis/hazards/hazards.h"
#include "base/text.h"
#include "support/unit.h"

enum { CALL_NS = 1000, WORK_NS = 100000, ACCESS_LIMIT = 8 };

Script script;

static MemoryKind memory_at(uint64_t address)
{
    if (address >= 2 * PAGEABLE)
        return MEMORY_DEVICE;
    return address >= PAGEABLE ? MEMORY_PAGEABLE
           : address >= PINNED ? MEMORY_PINNED
                               : MEMORY_DEVICE;
}

void script_begin(void)
{
    trace_free(&script.trace);
    script = (Script){0};
    sketch_init(&script.trace);
    for (Id stream = LOOSE_A; stream <= BLOCKING_B; stream++)
        sketch_stream(&script.trace, stream < BLOCKING_A ? STREAM_NON_BLOCKING : STREAM_BLOCKING);
    script_alloc(0, DEVICE, SCRIPT_BYTES);
    script_alloc(0, PINNED, SCRIPT_BYTES);
}

Id script_call(const char *name, CallForm form, const Access *accesses, uint32_t count)
{
    Access rows[ACCESS_LIMIT];
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = accesses[i];
        rows[i].memory = memory_at(rows[i].address);
    }
    form.first_access = count ? trace_intern_accesses(&script.trace, rows, count) : 0;
    form.access_count = count;
    form.thread = script.thread;
    bool waits = form.kind >= CALL_STREAM_SYNC && form.kind <= CALL_EVENT_QUERY && !form.result;
    int64_t start_ns = script.now_ns, end_ns = MAX(start_ns, waits ? script.gpu_ns : 0) + CALL_NS;
    script.now_ns = end_ns + CALL_NS;
    uint32_t line = script.line ? script.line : script.trace.calls.count + 1;
    return sketch_call(&script.trace, name, line, form, start_ns, end_ns);
}

static Id add_work(Id call, const char *name, OpForm form)
{
    int64_t start_ns = MAX(script.gpu_ns, script.now_ns);
    script.gpu_ns = start_ns + WORK_NS;
    sketch_op(&script.trace, name, call, form, start_ns, script.gpu_ns);
    return call;
}

static CallForm transfer_form(CallKind kind, Id stream)
{
    return (CallForm){.kind = kind, .stream = stream, .flags = stream == LEGACY ? 0 : CALL_ASYNC};
}

Id script_copy_rows(Id stream, Access to, Access from)
{
    from.kind = ACCESS_READ;
    to.kind = ACCESS_WRITE;
    OpForm op = {.kind = OP_COPY,
                 .bytes = to.width_bytes * to.height,
                 .direction = from.address >= PINNED ? DIRECTION_UPLOAD
                              : to.address >= PINNED ? DIRECTION_DOWNLOAD
                                                     : DIRECTION_DEVICE,
                 .src_memory = memory_at(from.address),
                 .dst_memory = memory_at(to.address)};
    const char *name = to.pitch_bytes     ? "cudaMemcpy2DAsync"
                       : stream == LEGACY ? "cudaMemcpy"
                                          : "cudaMemcpyAsync";
    return add_work(script_call(name, transfer_form(CALL_COPY, stream), (Access[]){from, to}, 2),
                    "memcpy", op);
}

Id script_copy(Id stream, uint64_t to, uint64_t from, uint64_t bytes)
{
    return script_copy_rows(stream, script_rows(to, bytes, 1, 0), script_rows(from, bytes, 1, 0));
}

Id script_memset(Id stream, uint64_t to, uint64_t bytes)
{
    Id call = script_call(stream == LEGACY ? "cudaMemset" : "cudaMemsetAsync",
                          transfer_form(CALL_MEMSET, stream),
                          &(Access){to, bytes, 1, 1, .kind = ACCESS_WRITE}, 1);
    return add_work(call, "memset",
                    (OpForm){.kind = OP_MEMSET, .bytes = bytes, .dst_memory = memory_at(to)});
}

Id script_launch(Id stream, const char *name, const Access *pointers, uint32_t count)
{
    Id call = script_call("cudaLaunchKernel", (CallForm){.kind = CALL_LAUNCH, .stream = stream},
                          pointers, count);
    return add_work(call, name, (OpForm){.kind = OP_KERNEL});
}

Id script_kernel(Id stream, const char *name, uint64_t pointer)
{
    return script_launch(stream, name, &(Access){.address = pointer, .kind = ACCESS_POINTER}, 1);
}

Id script_callback(Id stream)
{
    Id call = script_call("cudaLaunchHostFunc",
                          (CallForm){.kind = CALL_HOST_FUNCTION, .stream = stream}, NULL, 0);
    return add_work(call, "done", (OpForm){.kind = OP_CALLBACK});
}

Id script_record(Id stream, uint32_t event)
{
    return script_call("cudaEventRecord",
                       (CallForm){.kind = CALL_EVENT_RECORD, .stream = stream, .event = event},
                       NULL, 0);
}

Id script_wait(Id stream, uint32_t event)
{
    return script_call("cudaStreamWaitEvent",
                       (CallForm){.kind = CALL_STREAM_WAIT, .stream = stream, .event = event}, NULL,
                       0);
}

Id script_sync(Id stream)
{
    return script_call("cudaStreamSynchronize",
                       (CallForm){.kind = CALL_STREAM_SYNC, .stream = stream}, NULL, 0);
}

Id script_alloc(Id stream, uint64_t address, uint64_t bytes)
{
    return script_call(
        stream              ? "cudaMallocAsync"
        : address >= PINNED ? "cudaMallocHost"
                            : "cudaMalloc",
        (CallForm){.kind = CALL_ALLOC, .stream = stream, .flags = stream ? CALL_ASYNC : 0},
        &(Access){address, bytes, 1, 1, .kind = ACCESS_BLOCK}, 1);
}

Id script_free(Id stream, uint64_t address)
{
    return script_call(
        stream ? "cudaFreeAsync" : "cudaFree",
        (CallForm){.kind = CALL_FREE, .stream = stream, .flags = stream ? CALL_ASYNC : 0},
        &(Access){.address = address, .kind = ACCESS_BLOCK}, 1);
}

void script_find_hazards(Trace *trace)
{
    trace_clear_analysis(trace);
    Graph graph;
    graph_build(&graph, trace);
    hazards_find(trace, &graph);
    graph_free(&graph);
}

void script_expect(const char *hazards, const char *words)
{
    Trace *trace = &script.trace;
    script_find_hazards(trace);
    Text found = {0}, said = {0};
    TABLE_EACH (id, trace->results.findings) {
        const Finding *finding = &trace->results.findings.rows[id];
        text_printf(&found, "%s %s %u %u;", rule_labels[finding->rule],
                    confidence_labels[finding->confidence], trace->sites.rows[finding->site].line,
                    trace->sites.rows[finding->other_site].line);
        assert_int_equal(trace->results.instances.rows[finding->worst].finding, id);
        if (id == 1)
            text_printf(&said, "%s %s", trace_text(trace, finding->message),
                        trace_text(trace, finding->fix));
    }
    if (strcmp(text_string(&found), hazards) != 0 || !strstr(text_string(&said), words))
        fail_msg("wanted \"%s\" with \"%s\", but found \"%s\": %s", hazards, words,
                 text_string(&found), text_string(&said));
    text_free(&found);
    text_free(&said);
}

#include "support/sketch.h"

void sketch_init(Trace *trace)
{
    trace_init(trace);
    *trace_info(trace) = (Info){
        .source = SOURCE_SYNTHETIC,
        .has =
            TRACE_HAS_ADDRESSES | TRACE_HAS_EVENTS | TRACE_HAS_OBSERVATIONS | TRACE_HAS_WHOLE_RUN,
        .program = trace_intern_text(trace, "sketch"),
    };
    TABLE_ADD(trace->processes, (Process){.pid = 100, .name = trace_info(trace)->program});
    TABLE_ADD(trace->devices, (Device){.process = 1,
                                       .gpu = 1,
                                       .name = trace_intern_text(trace, "Synthetic GPU"),
                                       .sm_count = 132,
                                       .threads_per_sm = 2048,
                                       .blocks_per_sm = 32,
                                       .registers_per_sm = 65536,
                                       .shared_bytes_per_sm = 233472,
                                       .copy_engines = 3,
                                       .link_bytes_per_s = 63000000000});
    TABLE_ADD(trace->streams,
              (Stream){.device = 1, .context = 1, .number = 7, .kind = STREAM_LEGACY});
    sketch_thread(trace);
}

Id sketch_stream(Trace *trace, StreamKind kind)
{
    Stream stream = {.device = 1, .context = 1, .number = 12 + trace->streams.count, .kind = kind};
    return TABLE_ADD(trace->streams, stream);
}

Id sketch_thread(Trace *trace)
{
    Thread thread = {.process = 1, .tid = 100 + trace->threads.count};
    return TABLE_ADD(trace->threads, thread);
}

Id sketch_call(Trace *trace, const char *name, uint32_t line, CallForm form, int64_t start_ns,
               int64_t end_ns)
{
    Site site = {.file = trace_intern_text(trace, "sketch.cu"),
                 .line = line,
                 .function = trace_intern_text(trace, "main")};
    form.name = trace_intern_text(trace, name);
    form.thread = form.thread ? form.thread : 1;
    form.stack = trace_intern_stack(trace, &(Stack){.site = trace_intern_site(trace, &site)});
    return TABLE_ADD(trace->calls, (Call){start_ns, end_ns, trace_intern_call_form(trace, &form)});
}

Id sketch_op(Trace *trace, const char *name, Id call, OpForm form, int64_t start_ns, int64_t end_ns)
{
    form.name = trace_intern_text(trace, name);
    form.stream = form.stream ? form.stream : trace_call_form(trace, call)->stream;
    return TABLE_ADD(trace->ops, (Op){start_ns, end_ns, trace_intern_op_form(trace, &form), call});
}

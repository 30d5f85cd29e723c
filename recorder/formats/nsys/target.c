/* The tables of an export that describe processes, GPUs and streams. They list many that did
 * nothing, so these only fill in what the activity has named. */
#include <string.h>

#include "base/text.h"
#include "formats/nsys/tables.h"

static Id find_stream(const Nsys *nsys, sqlite3_value **row)
{
    Id process = draft_find_process(&nsys->draft, value_u32(row[0]));
    return draft_find_stream(&nsys->draft, process, value_u32(row[1]), value_u32(row[2]));
}

static void take_stream(Nsys *nsys, sqlite3_value **row)
{
    enum { PRIORITY = 3, FLAG };
    static const StreamKind kinds[] = {STREAM_UNKNOWN, STREAM_BLOCKING, STREAM_NON_BLOCKING,
                                       STREAM_LEGACY};
    Id id = find_stream(nsys, row);
    Stream *stream = &nsys->trace->streams.rows[id];
    if (!id)
        return;
    stream->priority = (int32_t)value_u32(row[PRIORITY]);
    if (stream->kind != STREAM_LEGACY && value_u32(row[FLAG]) < COUNT_OF(kinds))
        stream->kind = kinds[value_u32(row[FLAG])];
}

/* Added even if it ran nothing, since a device sync names its context by it. */
static void take_legacy_stream(Nsys *nsys, sqlite3_value **row)
{
    enum { PID, CONTEXT, STREAM, DEVICE };
    Id process = draft_find_process(&nsys->draft, value_u32(row[PID]));
    if (!process || value_is_null(row[STREAM]) || !value_u32(row[CONTEXT]))
        return;
    Id stream = draft_stream(&nsys->draft, process, value_u32(row[DEVICE]), value_u32(row[CONTEXT]),
                             value_u32(row[STREAM]));
    nsys->trace->streams.rows[stream].kind = STREAM_LEGACY;
}

static void take_stream_name(Nsys *nsys, sqlite3_value **row)
{
    Id stream = find_stream(nsys, row);
    if (stream)
        nsys->trace->streams.rows[stream].name = trace_intern_text(nsys->trace, value_text(row[3]));
}

static void take_gpu(Nsys *nsys, sqlite3_value **row)
{
    enum { ID, ORDINAL, NAME, SMS, WARPS, BLOCKS, REGISTERS, SHARED, ENGINES, WARP_THREADS = 32 };
    Device gpu = {.gpu = value_u32(row[ID]),
                  .name = trace_intern_text(nsys->trace, value_text(row[NAME])),
                  .sm_count = value_u32(row[SMS]),
                  .threads_per_sm = value_u32(row[WARPS]) * WARP_THREADS,
                  .blocks_per_sm = value_u32(row[BLOCKS]),
                  .registers_per_sm = value_u32(row[REGISTERS]),
                  .shared_bytes_per_sm = value_u32(row[SHARED]),
                  .copy_engines = value_u32(row[ENGINES])};
    ARRAY_PUSH(nsys->gpu_rows, gpu);
    map_put(&nsys->gpus, gpu.gpu, nsys->gpu_rows.count);
    map_put(&nsys->gpus_by_ordinal, value_u32(row[value_is_null(row[ORDINAL]) ? ID : ORDINAL]),
            nsys->gpu_rows.count);
}

static void describe_device(Nsys *nsys, Id id, uint64_t place)
{
    Device *device = &nsys->trace->devices.rows[id];
    if (!id || !place)
        return;
    Device gpu = nsys->gpu_rows.items[place - 1];
    gpu.process = device->process;
    gpu.ordinal = device->ordinal;
    *device = gpu;
}

/* Which GPU a process means by a device number. */
static void take_device(Nsys *nsys, sqlite3_value **row)
{
    enum { PID, ORDINAL, GPU };
    Id process = draft_find_process(&nsys->draft, value_u32(row[PID]));
    Id device = draft_find_device(&nsys->draft, process, value_u32(row[ORDINAL]));
    if (!value_is_null(row[GPU]))
        describe_device(nsys, device, map_get(&nsys->gpus, value_u32(row[GPU])));
}

static void take_process(Nsys *nsys, sqlite3_value **row)
{
    Id process = draft_find_process(&nsys->draft, value_pid(row[0]));
    if (!process)
        return;
    Text command = {0};
    text_add_bytes(&command, value_text(row[1]), strcspn(value_text(row[1]), " "));
    nsys->trace->processes.rows[process].name =
        trace_intern_text(nsys->trace, text_base_name(command.bytes));
    text_free(&command);
}

static void take_thread_name(Nsys *nsys, sqlite3_value **row)
{
    Id process = draft_find_process(&nsys->draft, value_pid(row[0]));
    Id thread = draft_find_thread(&nsys->draft, process, value_tid(row[0]));
    if (thread && !nsys->trace->threads.rows[thread].name)
        nsys->trace->threads.rows[thread].name = nsys_text(nsys, row[1]);
}

static void take_start_time(Nsys *nsys, sqlite3_value **row)
{
    trace_info(nsys->trace)->origin_ns = sqlite3_value_int64(row[0]);
}

static void add_setting(Nsys *nsys, const char *name, const char *value)
{
    enum { LONGEST_VALUE = 16 };
    Trace *trace = nsys->trace;
    value += *value == '"';
    size_t length = strcspn(value, ";\"\n");
    if (length == 0 || length > LONGEST_VALUE)
        return;
    Setting setting = {.name = trace_intern_text(trace, name),
                       .value = trace_intern_bytes(trace, value, length)};
    TABLE_EACH (process, trace->processes) {
        setting.process = process;
        TABLE_ADD(trace->settings, setting);
    }
}

/* Of the environment, in "NAME=value;NAME=value", only what changes scheduling is kept. */
static void take_environment(Nsys *nsys, sqlite3_value **row)
{
    static const char *const names[] = {SCHEDULING_SETTINGS};
    if (!strcasestr(value_text(row[0]), "environment"))
        return;
    for (const char *at = value_text(row[1]); *at; at += strspn(at, ";\n")) {
        for (unsigned i = 0; i < COUNT_OF(names); i++) {
            if (nsys->settings >> i & 1 || !text_starts_with(at, names[i]) ||
                at[strlen(names[i])] != '=')
                continue;
            nsys->settings |= 1U << i;
            add_setting(nsys, names[i], at + strlen(names[i]) + 1);
        }
        at += strcspn(at, ";\n");
    }
}

static void take_diagnostic(Nsys *nsys, sqlite3_value **row)
{
    const char *text = value_text(row[0]);
    if (strstr(text, "Not all CUDA events might have been collected"))
        trace_note(nsys->trace, "Nsight Systems warned that it may have missed CUDA events.");
}

const NsysTable nsys_target_tables[] = {
    {"TARGET_INFO_CUDA_CONTEXT_INFO", "processId? contextId? nullStreamId? deviceId?",
     take_legacy_stream},
    {"TARGET_INFO_CUDA_NULL_STREAM", "processId? contextId? streamId? deviceId?",
     take_legacy_stream},
    {"TARGET_INFO_CUDA_STREAM", "processId? contextId? streamId? priority? flag?", take_stream},
    {"TARGET_INFO_NVTX_CUDA_STREAM", "processId? contextId? streamId? name?", take_stream_name},
    {"TARGET_INFO_CUDA_GPU",
     "deviceId? cuDevice? name? numMultiprocessors? maxWarpsPerMultiprocessor? "
     "maxBlocksPerMultiprocessor? maxRegistersPerMultiprocessor? maxSharedMemoryPerMultiprocessor? "
     "numMemcpyEngines?",
     take_gpu},
    {"TARGET_INFO_GPU",
     "id? cuDevice? name? smCount? maxWarpsPerSm? maxBlocksPerSm? maxRegistersPerSm? "
     "maxShmemPerSm? asyncEngines?",
     take_gpu},
    {"TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId?", take_device},
    {"PROCESSES", "globalPid? name?", take_process},
    {"ThreadNames", "globalTid? nameId?", take_thread_name},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs?", take_start_time},
    {"META_DATA_CAPTURE", "name? value?", take_environment},
    {"TARGET_INFO_SYSTEM_ENV", "name? value?", take_environment},
    {"DIAGNOSTIC_EVENT", "text?", take_diagnostic},
    {0},
};

static const char *framework_of(const char *kernel)
{
    if (memmem(kernel, strnlen(kernel, NSYS_NAME_LIMIT_BYTES),
               "at::native::", strlen("at::native::")))
        return "PyTorch";
    return text_starts_with(kernel, "cupy_") ? "CuPy" : NULL;
}

void nsys_complete_target(Nsys *nsys)
{
    Trace *trace = nsys->trace;
    TABLE_EACH (id, trace->devices) {
        const Device *device = &trace->devices.rows[id];
        if (!device->name)
            describe_device(nsys, id, map_get(&nsys->gpus_by_ordinal, device->ordinal));
    }
    TABLE_EACH (id, trace->op_forms) {
        const OpForm *form = &trace->op_forms.rows[id];
        Process *process = &trace->processes.rows[trace_stream_process(trace, form->stream)];
        if (!process->framework)
            process->framework =
                trace_intern_text(trace, framework_of(trace_text(trace, form->name)));
    }
    if (trace->processes.count)
        trace_info(trace)->program = trace->processes.rows[1].name;
}

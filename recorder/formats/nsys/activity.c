/* The tables of an export that say what happened. */
#include <stdio.h>

#include "base/text.h"
#include "formats/draft/api.h"
#include "formats/nsys/tables.h"

/* How the rows of GPU work and of syncs begin. */
#define GPU_COLUMNS "start? end? deviceId contextId streamId correlationId? globalPid? "
#define OP_COLUMNS "start end deviceId contextId streamId correlationId? globalPid? graphNodeId? "
enum { START, END, DEVICE, CONTEXT, STREAM, CORRELATION, PID, GRAPH_NODE, OWN };

#define NO_ID UINT32_MAX

static Id process_of(Nsys *nsys, sqlite3_value *global_id)
{
    return draft_process(&nsys->draft, value_pid(global_id));
}

static Id thread_of(Nsys *nsys, sqlite3_value *global_tid)
{
    return draft_thread(&nsys->draft, process_of(nsys, global_tid), value_tid(global_tid));
}

static Id stream_of(Nsys *nsys, sqlite3_value **row)
{
    return draft_stream(&nsys->draft, process_of(nsys, row[PID]), value_u32(row[DEVICE]),
                        value_u32(row[CONTEXT]), value_u32(row[STREAM]));
}

static void take_call(Nsys *nsys, sqlite3_value **row)
{
    enum { CLASS = END + 1, TID, CALL_CORRELATION, NAME, RESULT, CHAIN, CLASS_BACKTRACE = 67 };
    CallForm form = draft_api(&nsys->draft, nsys_name(nsys, row[NAME]));
    form.thread = thread_of(nsys, row[TID]);
    form.result = value_u32(row[RESULT]);
    if (!value_is_null(row[CHAIN]))
        form.stack = (Id)map_get(&nsys->stacks, value_u32(row[CHAIN]));
    if (value_u32(row[CLASS]) == CLASS_BACKTRACE)
        form.flags |= API_STACK_ONLY;
    int64_t end_ns = sqlite3_value_int64(row[END]);
    nsys->last_ns = MAX(nsys->last_ns, end_ns);
    draft_add_call(&nsys->draft, sqlite3_value_int64(row[START]), end_ns, &form,
                   value_u32(row[CALL_CORRELATION]));
}

static void add_op(Nsys *nsys, sqlite3_value **row, OpForm *form)
{
    form->stream = stream_of(nsys, row);
    form->graph_node = (uint64_t)sqlite3_value_int64(row[GRAPH_NODE]);
    draft_add_op(&nsys->draft, sqlite3_value_int64(row[START]), sqlite3_value_int64(row[END]), form,
                 value_u32(row[CORRELATION]));
}

static void take_kernel(Nsys *nsys, sqlite3_value **row)
{
    enum { NAME = OWN, REGISTERS, STATIC_SHARED, DYNAMIC_SHARED, GRID, BLOCK = GRID + 3 };
    OpForm form = {.kind = OP_KERNEL,
                   .name = nsys_text(nsys, row[NAME]),
                   .registers = value_u32(row[REGISTERS]),
                   .shared_bytes = value_u32(row[STATIC_SHARED]) + value_u32(row[DYNAMIC_SHARED])};
    for (int axis = 0; axis < 3; axis++) {
        form.grid[axis] = value_u32(row[GRID + axis]);
        form.block[axis] = value_u32(row[BLOCK + axis]);
    }
    add_op(nsys, row, &form);
}

/* 0 is pageable memory here, so NULL must not read as 0. */
static MemoryKind memory_of(sqlite3_value *value)
{
    static const MemoryKind kinds[] = {MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_ARRAY,
                                       MEMORY_MANAGED,  MEMORY_DEVICE, MEMORY_MANAGED};
    uint32_t kind = value_u32(value);
    return value_is_null(value) || kind >= COUNT_OF(kinds) ? MEMORY_UNKNOWN : kinds[kind];
}

static void take_copy(Nsys *nsys, sqlite3_value **row)
{
    enum { BYTES = OWN, KIND, SOURCE, DESTINATION, ADDRESS, FIRST_MIGRATION_KIND = 11 };
    static const Direction directions[] = {
        DIRECTION_NONE,     DIRECTION_UPLOAD, DIRECTION_DOWNLOAD, DIRECTION_UPLOAD,
        DIRECTION_DOWNLOAD, DIRECTION_DEVICE, DIRECTION_DEVICE,   DIRECTION_DEVICE,
        DIRECTION_DEVICE,   DIRECTION_HOST,   DIRECTION_PEER,     DIRECTION_UPLOAD,
        DIRECTION_DOWNLOAD, DIRECTION_PEER};
    uint32_t kind = value_u32(row[KIND]) < COUNT_OF(directions) ? value_u32(row[KIND]) : 0;
    OpForm form = {.kind = OP_COPY,
                   .bytes = (uint64_t)sqlite3_value_int64(row[BYTES]),
                   .direction = directions[kind],
                   .src_memory = memory_of(row[SOURCE]),
                   .dst_memory = memory_of(row[DESTINATION])};
    if (kind >= FIRST_MIGRATION_KIND) {
        form.migration = true;
        form.src_memory = form.dst_memory = MEMORY_MANAGED;
        form.address = (uint64_t)sqlite3_value_int64(row[ADDRESS]);
    }
    add_op(nsys, row, &form);
}

static void take_memset(Nsys *nsys, sqlite3_value **row)
{
    enum { BYTES = OWN, KIND };
    add_op(nsys, row,
           &(OpForm){.kind = OP_MEMSET,
                     .bytes = (uint64_t)sqlite3_value_int64(row[BYTES]),
                     .dst_memory = memory_of(row[KIND])});
}

static void take_callback(Nsys *nsys, sqlite3_value **row)
{
    add_op(nsys, row, &(OpForm){.kind = OP_CALLBACK});
}

/* Unless asked for its nodes, Nsight Systems times a graph only as a whole. */
static void take_graph(Nsys *nsys, sqlite3_value **row)
{
    char name[32];
    snprintf(name, sizeof name, "graph %u", value_u32(row[OWN]));
    add_op(nsys, row, &(OpForm){.kind = OP_GRAPH, .name = trace_intern_text(nsys->trace, name)});
}

static void take_sync(Nsys *nsys, sqlite3_value **row)
{
    enum { EVENT = PID + 1 };
    DraftSync sync = {.time_ns =
                          value_is_null(row[END]) ? INT64_MAX : sqlite3_value_int64(row[END]),
                      .process = process_of(nsys, row[PID]),
                      .correlation = value_u32(row[CORRELATION]),
                      .stream = value_u32(row[STREAM]) == NO_ID ? 0 : stream_of(nsys, row),
                      .context = value_u32(row[CONTEXT])};
    if (value_u32(row[EVENT]) != NO_ID)
        sync.event = draft_event(&nsys->draft, sync.process, value_u32(row[EVENT]));
    ARRAY_PUSH(nsys->draft.syncs, sync);
}

static void take_overhead(Nsys *nsys, sqlite3_value **row)
{
    enum { TID = END + 1, NAME };
    /* Most threads here are the tracer's own, which hold nothing up. */
    Id process = draft_find_process(&nsys->draft, value_pid(row[TID]));
    Id thread = draft_find_thread(&nsys->draft, process, value_tid(row[TID]));
    const char *name = nsys_name(nsys, row[NAME]);
    if (thread && !text_starts_with(name, "dl")) /* dlopen() rows name the user's files */
        draft_add_overhead(&nsys->draft, sqlite3_value_int64(row[START]),
                           sqlite3_value_int64(row[END]), name, thread);
}

static void take_nvtx(Nsys *nsys, sqlite3_value **row)
{
    enum { TYPE = END + 1, TID, TEXT, TEXT_ID };
    enum { MARK = 34, THREAD_NAME = 39, PUSH_POP = 59, START_END = 60 };
    enum { TEXT_FILE_PUSH_POP = 70, TEXT_FILE_START_END = 71 };
    uint32_t type = value_u32(row[TYPE]);
    if (type != MARK && type != THREAD_NAME && type != PUSH_POP && type != START_END &&
        type != TEXT_FILE_PUSH_POP && type != TEXT_FILE_START_END)
        return;
    Range range = {.start_ns = sqlite3_value_int64(row[START]),
                   .kind = type == MARK ? RANGE_MARK : RANGE_NVTX,
                   .name = trace_intern_text(nsys->trace, value_text(row[TEXT])),
                   .thread = thread_of(nsys, row[TID])};
    range.name = range.name ? range.name : nsys_text(nsys, row[TEXT_ID]);
    if (type == MARK)
        range.end_ns = range.start_ns;
    else if (value_is_null(row[END])) /* still open when profiling stopped */
        range.end_ns = MAX(range.start_ns, nsys->last_ns);
    else
        range.end_ns = sqlite3_value_int64(row[END]);
    if (type == THREAD_NAME)
        nsys->trace->threads.rows[range.thread].name = range.name;
    else
        TABLE_ADD(nsys->trace->ranges, range);
}

/* A fault on the host has no end. */
static void take_fault(Nsys *nsys, sqlite3_value **row)
{
    enum { FAULT_PID = END + 1, ADDRESS };
    bool on_gpu = !value_is_null(row[END]);
    Fault fault = {sqlite3_value_int64(row[START]), sqlite3_value_int64(row[on_gpu ? END : START]),
                   (uint64_t)sqlite3_value_int64(row[ADDRESS]), process_of(nsys, row[FAULT_PID]),
                   on_gpu};
    TABLE_ADD(nsys->trace->faults, fault);
}

const NsysTable nsys_activity_tables[] = {
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     "start end eventClass? globalTid correlationId nameId returnValue? callchainId?", take_call},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     OP_COLUMNS "demangledName registersPerThread? staticSharedMemory? dynamicSharedMemory? "
                "gridX? gridY? gridZ? blockX? blockY? blockZ?",
     take_kernel},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", OP_COLUMNS "bytes copyKind srcKind? dstKind? virtualAddress?",
     take_copy},
    {"CUPTI_ACTIVITY_KIND_MEMSET", OP_COLUMNS "bytes memKind?", take_memset},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", OP_COLUMNS "graphId?", take_graph},
    {"CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH", OP_COLUMNS, take_callback},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", GPU_COLUMNS "eventId", take_sync},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", GPU_COLUMNS "eventId", take_sync},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", "start end globalTid? nameId?", take_overhead},
    {"PROFILER_OVERHEAD", "start end globalTid? nameId?", take_overhead},
    {"NVTX_EVENTS", "start end eventType globalTid text? textId?", take_nvtx},
    {"CUDA_UM_CPU_PAGE_FAULT_EVENTS", "start end? globalPid? address?", take_fault},
    {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", "start end? globalPid? address?", take_fault},
    {0},
};

/* What the collector knows of one recorded process, shared by the files that turn its records into
 * rows. Each part is kept by the file that it is listed under. */
#ifndef COLLECT_TRACEE_H
#define COLLECT_TRACEE_H

#include "base/sort.h"
#include "collect/trails.h"
#include "spool/control.h"
#include "spool/reader.h"

/* What all processes of a recording share. */
typedef struct {
    Trace *trace;
    const SpoolControl *control;
    Trails trails;
    Map texts; /* a forked child uses keys that its parent defined */
    ARRAY(struct Module) modules;
    Map module_by_file; /* from a hash of path and build id to 1 + its index */
    Map gpus;           /* from a device's identity to its number */
    uint32_t event_count;
    uint64_t untimed_ops;
    ARRAY(Op) host_copies; /* kept back for work_add_host_copies() */
} Recording;

typedef struct Module {
    Binary *binary;
    Ownership ownership;
    Map steps_at; /* from an address to a pair: 1 + its first step, and their count */
    ARRAY(TrailStep) steps;
} Module;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    size_t module;
} Mapping;

/* Disjoint blocks of memory. */
typedef struct {
    ARRAY(SortItem) starts; /* each id is an index into `slots` */
    ARRAY(struct Block {
        uint64_t end;
        MemoryKind memory;
    }) slots;
    ARRAY(uint32_t) vacant;
} Blocks;

typedef struct {
    int64_t created_ns;
    uint32_t number;
    uint32_t earlier; /* 1 + the index of the event that had its handle before */
    bool external;
} Event;

typedef struct {
    ARRAY(Id) launches; /* of graphs that hold this host node */
    size_t taken;
} HostNode;

typedef struct {
    Recording *recording;
    Trace *trace;
    SpoolReader reader;
    SpoolRecords waiting; /* read, but not yet rows */

    /* identities.c */
    Id process;
    Map threads, thread_names, contexts, devices, streams, stream_kinds;
    /* stacks.c */
    ARRAY(Mapping) mappings;
    Map stacks;
    /* calls.c */
    Blocks blocks;
    Map api_names, event_by_handle, thread_ends, call_pages;
    ARRAY(Event) events;
    ARRAY(Id) calls; /* pages, by correlation id */
    uint64_t last_correlation;
    ARRAY(struct Milestone {
        int64_t time_ns;
        uint64_t correlation;
    }) milestones;
    /* work.c */
    Map op_form_by_key, kernel_names;
    ARRAY(struct KnownForm {
        SpoolOpForm record;
        Id form;
    }) op_forms;
    /* graphs.c */
    Map originals, host_node_by_id, graph_nodes;
    ARRAY(HostNode) host_nodes;
    ARRAY(struct GraphMember {
        uint32_t host_node;
        uint32_t next;
    }) graph_members;
    /* ranges.c */
    Map open_scopes;
    ARRAY(struct OpenRange {
        Range range;
        uint32_t outer;
        bool open;
    }) open_ranges;
    uint32_t vacant_range;
} Tracee;

/* A time of the spool's as one of the trace's. */
static inline int64_t tracee_time(const Tracee *tracee, int64_t time_ns)
{
    int64_t origin_ns = tracee->recording->control->origin_ns;
    if (time_ns <= origin_ns)
        return 0;
    return (int64_t)MIN((uint64_t)time_ns - (uint64_t)origin_ns, (uint64_t)TRACE_TIME_LIMIT_NS);
}

/* identities.c: texts, and the rows for processes, threads, devices and streams. Rows are added
 * when first used, so the driver's idle streams and threads stay out of the trace. */
void identities_take(Tracee *tracee, const SpoolHead *head);
Id identities_process(Tracee *tracee);
Id identities_thread(Tracee *tracee, uint32_t tid);
Id identities_stream(Tracee *tracee, SpoolStreamId id);
Id identities_migration_stream(Tracee *tracee, uint32_t ordinal);
const char *identities_text(const Tracee *tracee, uint64_t key);

/* stacks.c */
void stacks_take_module(Tracee *tracee, const SpoolModule *record);
void stacks_take(Tracee *tracee, const SpoolStack *record);
TextId stacks_function_at(Tracee *tracee, uint64_t address);
bool stacks_observe(Tracee *tracee, const StackData *data, Observation *observation);

/* calls.c: these come in order of time. */
void calls_take(Tracee *tracee, const SpoolCall *record);
void calls_take_event(Tracee *tracee, const SpoolEvent *record);
Id calls_find(const Tracee *tracee, uint32_t correlation, int64_t near_ns);

/* work.c: what refers to a call. Returns false to be offered again, if the call may yet come and
 * `may_wait`. */
void work_take_form(Tracee *tracee, const SpoolOpForm *record);
void work_take_pages(Tracee *tracee, const SpoolPages *record);
bool work_take(Tracee *tracee, const SpoolHead *head, bool may_wait);

void work_add_host_copies(Recording *recording);

/* graphs.c */
void graphs_take(Tracee *tracee, const SpoolGraph *record);
uint64_t graphs_original(const Tracee *tracee, uint64_t node);
void graphs_launched(Tracee *tracee, uint64_t graph, Id call);
Id graphs_next_launch(Tracee *tracee, uint64_t host_node);

/* ranges.c */
void ranges_take(Tracee *tracee, const SpoolRange *record);
void ranges_close_all(Tracee *tracee, int64_t end_ns);

/* blocks.c */
void blocks_add(Blocks *blocks, const Access *block);
MemoryKind blocks_remove(Blocks *blocks, uint64_t address);
MemoryKind blocks_find(const Blocks *blocks, uint64_t address);

#endif

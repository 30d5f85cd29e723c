/* A fake CUDA stack: a driver with a GPU that only keeps time, a runtime, and CUPTI. They use the
 * toolkit's own records, parameters and callback numbers, and abort when the recorder does what
 * the real ones forbid. */
#ifndef FAKE_FAKE_H
#define FAKE_FAKE_H

#include <cupti.h>
#include <stdbool.h>

/* A kernel's handle points to one. It runs for a microsecond a block, and `extra_ns` more. */
typedef struct {
    const char *name;
    size_t parameter_bytes[4]; /* ends in 0 */
    int64_t extra_ns;
} FakeKernel;

typedef struct {
    CUpti_ActivityKind kind; /* invalid for a host function, which leaves no record */
    const void *record;      /* a script's own, of that kind; else the rest makes one */
    uint32_t correlation;
    uint32_t stream;
    CUpti_ActivityStreamFlag stream_flag;
    int priority;
    uint64_t graph_node;
    int64_t start_ns;
    int64_t end_ns;
    int64_t duration_ns;
    uint64_t bytes;
    CUpti_ActivityMemoryKind from, to;
    const FakeKernel *kernel;
    int32_t blocks;
    CUhostFn function; /* or */
    CUstreamCallback callback;
    CUstream handle;
    void *data;
} FakeWork;

typedef struct {
    /* For a script to set before its first CUDA call. */
    _Atomic uint32_t correlation;
    int driver_version;
    unsigned records_to_drop;
    bool other_tool; /* holds CUPTI */

    /* Set by the CUPTI that has the subscriber. */
    int cupti_major;
    _Atomic bool unflushed; /* it holds records */
    void (*call_back)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    void (*record)(const FakeWork *work);
} Fake;

extern Fake fake;

enum { FAKE_CONTEXT_ID = 1, FAKE_LEGACY_STREAM_ID = 7, FAKE_ARRAY = 1 /* an array's address */ };
#define FAKE_CONTEXT ((CUcontext)&fake)

struct CUstream_st {
    uint32_t id;
    bool blocking;
    int64_t free_ns;
    CUgraph capture;
    CUgraphNode tails[2]; /* what the next captured node follows */
};

struct CUgraphNode_st {
    FakeWork work;
    CUgraphNode follows[2];
};

/* Makes the callbacks of one API call, whose parameters follow, around the expression `work`. */
#define FAKE_CALL(domain, id, Parameters, work, ...) \
    (fake_enter(domain, id, &(Parameters){__VA_ARGS__}), fake_leave(work))
#define DRIVER(name, work, ...)                                                                \
    FAKE_CALL(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, name##_params, work, \
              __VA_ARGS__)

/* driver.c */
void fake_enter(CUpti_CallbackDomain domain, CUpti_CallbackId id, void *parameters);
CUresult fake_leave(CUresult result);
void fake_resource(CUpti_CallbackId id, CUstream stream, CUpti_GraphData *graph);
uint32_t fake_correlation(void);
const void *fake_parameters(void); /* of the innermost call, as its callback left them */
CUresult fake_allocate(void *address, size_t size_bytes, CUpti_ActivityMemoryKind kind);
CUpti_ActivityMemoryKind fake_memory_at(uint64_t address);
int64_t fake_now_ns(void);
void fake_require(bool condition, const char *complaint);

/* gpu.c. A null stream is the legacy one. */
CUstream fake_stream(CUstream handle);
CUresult fake_create_stream(CUstream *handle, unsigned flags, int priority);
CUresult fake_destroy_stream(CUstream handle);
CUresult fake_launch(CUstream handle, const void *function, unsigned blocks);
CUresult fake_copy(CUstream handle, uint64_t to, uint64_t from, uint64_t bytes, bool async);
CUresult fake_set(CUstream handle, uint64_t to, uint64_t bytes);
CUresult fake_host_function(void);
CUresult fake_stream_callback(void);
CUresult fake_create_event(CUevent *event);
CUresult fake_record_event(CUevent event, CUstream handle);
CUresult fake_wait_event(CUstream handle, CUevent event);
CUresult fake_query(CUstream handle);
CUresult fake_sync(CUstream handle);
CUresult fake_sync_all(void);
CUresult fake_begin_capture(CUstream handle);
CUresult fake_end_capture(CUstream handle, CUgraph *graph);
CUresult fake_instantiate(CUgraphExec *executable, CUgraph graph);
CUresult fake_launch_graph(CUgraphExec executable, CUstream handle);

#endif

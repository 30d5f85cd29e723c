/* A GPU that runs nothing. It gives work the times that the rules of streams allow, with no limit
 * on what runs at once. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "inject/fake/fake.h"

enum { LATENCY_NS = 2000, BYTES_PER_NS = 10, NODE_LIMIT = 16, LIMIT = 256 };

struct CUevent_st {
    int64_t done_ns;
    CUgraph capture;
    CUgraphNode node;
};

struct CUgraph_st {
    struct CUgraphNode_st nodes[NODE_LIMIT];
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st streams[LIMIT];
static struct CUstream_st *const legacy = streams;
static struct CUevent_st events[LIMIT];
static struct CUgraph_st graphs[LIMIT];
static _Atomic size_t event_count, graph_count;
static uint32_t next_stream_id = FAKE_LEGACY_STREAM_ID;

static int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static void sleep_until(int64_t time_ns)
{
    struct timespec until = {time_ns / 1000000000, time_ns % 1000000000};
    while (fake_now_ns() < time_ns)
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
}

static void record(const FakeWork *work)
{
    if (fake.record)
        fake.record(work);
}

/* Handles come again, and ids do not. */
static CUstream open_stream(CUstream stream, CUpti_ActivityStreamFlag flag, int priority)
{
    pthread_mutex_lock(&lock);
    for (CUstream other = legacy + 1; !stream; other++)
        stream = other->id ? NULL : other;
    stream->id = stream == legacy ? FAKE_LEGACY_STREAM_ID : ++next_stream_id;
    stream->blocking = flag != CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING;
    pthread_mutex_unlock(&lock);
    record(&(FakeWork){CUPTI_ACTIVITY_KIND_STREAM, .stream = stream->id, .stream_flag = flag,
                       .priority = priority});
    return stream;
}

CUstream fake_stream(CUstream handle)
{
    static _Thread_local CUstream own;
    if (handle == CU_STREAM_PER_THREAD)
        return own ? own : (own = open_stream(NULL, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT, 0));
    if (!handle || handle == CU_STREAM_LEGACY)
        return legacy->id ? legacy : open_stream(legacy, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL, 0);
    fake_require(handle->id, "a stream was used after it was destroyed");
    return handle;
}

CUresult fake_create_stream(CUstream *handle, unsigned flags, int priority)
{
    *handle = open_stream(NULL,
                          flags ? CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING
                                : CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT,
                          priority);
    return CUDA_SUCCESS;
}

CUresult fake_destroy_stream(CUstream handle)
{
    fake_resource(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, handle, NULL);
    handle->id = 0;
    return CUDA_SUCCESS;
}

/* One thread runs the host functions. One is queued at a time, and runs only once a later call
 * needs its end: as late as a real one could. */
static struct {
    FakeWork work;
    CUstream stream;
    sem_t wanted, done;
} host;

static void *run_host_functions(void *unused)
{
    while (sem_wait(&host.wanted) == 0) {
        sleep_until(host.work.start_ns);
        if (host.work.function)
            host.work.function(host.work.data);
        else
            host.work.callback(host.work.handle, CUDA_SUCCESS, host.work.data);
        sem_post(&host.done);
    }
    return unused;
}

static void finish_host_function(void)
{
    static pthread_t thread;
    if (!host.stream)
        return;
    if (!thread) {
        sem_init(&host.wanted, 0, 0);
        sem_init(&host.done, 0, 0);
        pthread_create(&thread, NULL, run_host_functions, NULL);
    }
    sem_post(&host.wanted);
    sem_wait(&host.done);
    host.stream->free_ns = later(host.stream->free_ns, fake_now_ns());
    host.stream = NULL;
}

/* When the work that `stream` follows ends; with no stream, all work. */
static int64_t free_ns(CUstream stream)
{
    pthread_mutex_lock(&lock);
    finish_host_function();
    int64_t time_ns = 0;
    for (CUstream other = streams; other < streams + LIMIT; other++)
        if (!stream || other == stream || (stream == legacy && other->blocking) ||
            (other == legacy && stream->blocking))
            time_ns = later(time_ns, other->free_ns);
    pthread_mutex_unlock(&lock);
    return time_ns;
}

static void run(CUstream stream, FakeWork *work, int64_t from_ns)
{
    work->correlation = fake_correlation();
    work->stream = stream->id;
    work->start_ns = later(from_ns, fake_now_ns() + LATENCY_NS);
    stream->free_ns = work->end_ns = work->start_ns + work->duration_ns;
    if (work->kind) {
        record(work);
    } else {
        host.work = *work;
        host.stream = stream;
    }
}

static CUgraphNode add_node(CUgraph graph, const FakeWork *work)
{
    CUgraphNode node = &graph->nodes[graph->count++];
    node->work = *work;
    node->work.graph_node = (uint64_t)(graph - graphs + 1) << 32 | graph->count;
    return node;
}

static CUresult submit(CUstream handle, FakeWork work)
{
    CUstream stream = fake_stream(handle);
    if (!stream->capture) {
        run(stream, &work, free_ns(stream));
        return CUDA_SUCCESS;
    }
    CUgraphNode node = add_node(stream->capture, &work);
    for (int i = 0; i < 2; i++) {
        node->follows[i] = stream->tails[i];
        if (node->follows[i])
            fake_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, NULL,
                          &(CUpti_GraphData){.node = node, .dependency = node->follows[i]});
        stream->tails[i] = i ? NULL : node;
    }
    return CUDA_SUCCESS;
}

CUresult fake_launch(CUstream handle, const void *function, unsigned blocks)
{
    const FakeKernel *kernel = function;
    if (blocks == 0)
        return CUDA_ERROR_INVALID_VALUE;
    return submit(handle, (FakeWork){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .kernel = kernel,
                                     .blocks = (int32_t)blocks,
                                     .duration_ns = (int64_t)blocks * 1000 + kernel->extra_ns});
}

CUresult fake_copy(CUstream handle, uint64_t to, uint64_t from, uint64_t bytes, bool async)
{
    FakeWork work = {CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = bytes, .from = fake_memory_at(from),
                     .to = fake_memory_at(to), .duration_ns = (int64_t)bytes / BYTES_PER_NS + 1};
    submit(handle, work);
    bool waits = work.to == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || (!async && work.from != work.to);
    return waits ? fake_sync(handle) : CUDA_SUCCESS;
}

CUresult fake_set(CUstream handle, uint64_t to, uint64_t bytes)
{
    return submit(handle, (FakeWork){CUPTI_ACTIVITY_KIND_MEMSET, .bytes = bytes,
                                     .to = fake_memory_at(to), .duration_ns = 1000});
}

CUresult fake_host_function(void)
{
    const cuLaunchHostFunc_params *p = fake_parameters();
    return submit(p->hStream, (FakeWork){.function = p->fn, .data = p->userData});
}

CUresult fake_stream_callback(void)
{
    const cuStreamAddCallback_params *p = fake_parameters();
    return submit(p->hStream,
                  (FakeWork){.callback = p->callback, .handle = p->hStream, .data = p->userData});
}

CUresult fake_create_event(CUevent *event)
{
    *event = &events[event_count++];
    return CUDA_SUCCESS;
}

CUresult fake_record_event(CUevent event, CUstream handle)
{
    CUstream stream = fake_stream(handle);
    stream->free_ns = free_ns(stream);
    *event = (struct CUevent_st){stream->free_ns, stream->capture, stream->tails[0]};
    return CUDA_SUCCESS;
}

CUresult fake_wait_event(CUstream handle, CUevent event)
{
    CUstream stream = fake_stream(handle);
    stream->free_ns = later(free_ns(stream), event->done_ns);
    stream->capture = event->capture;
    stream->tails[stream->tails[0] != NULL] = event->node;
    return CUDA_SUCCESS;
}

CUresult fake_query(CUstream handle)
{
    return free_ns(fake_stream(handle)) <= fake_now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult fake_sync(CUstream handle)
{
    sleep_until(free_ns(fake_stream(handle)));
    return CUDA_SUCCESS;
}

CUresult fake_sync_all(void)
{
    sleep_until(free_ns(NULL));
    return CUDA_SUCCESS;
}

CUresult fake_begin_capture(CUstream handle)
{
    *handle = (struct CUstream_st){handle->id, handle->blocking, handle->free_ns,
                                   .capture = &graphs[graph_count++]};
    return CUDA_SUCCESS;
}

CUresult fake_end_capture(CUstream handle, CUgraph *graph)
{
    *graph = handle->capture;
    for (CUstream stream = streams; stream < streams + LIMIT; stream++)
        stream->capture = NULL;
    return CUDA_SUCCESS;
}

/* An executable graph is a copy, whose nodes have ids of their own. */
CUresult fake_instantiate(CUgraphExec *executable, CUgraph graph)
{
    CUgraph copy = &graphs[graph_count++];
    for (CUgraphNode original = graph->nodes; original < graph->nodes + graph->count; original++) {
        CUgraphNode node = add_node(copy, &original->work);
        fake_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, NULL,
                      &(CUpti_GraphData){.node = node, .originalNode = original});
        for (int i = 0; i < 2 && original->follows[i]; i++)
            node->follows[i] = copy->nodes + (original->follows[i] - graph->nodes);
    }
    *executable = (CUgraphExec)copy;
    return CUDA_SUCCESS;
}

/* A branch runs on a stream of the driver's own. */
CUresult fake_launch_graph(CUgraphExec executable, CUstream handle)
{
    static CUstream inner;
    inner = inner ? inner : open_stream(NULL, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING, 0);
    CUgraph graph = (CUgraph)executable;
    CUstream stream = fake_stream(handle);
    for (CUgraphNode node = graph->nodes; node < graph->nodes + graph->count; node++) {
        CUstream lane =
            node->follows[0] && node->follows[0] != node - 1 && !node->follows[1] ? inner : stream;
        int64_t from_ns = free_ns(lane);
        for (int i = 0; i < 2 && node->follows[i]; i++)
            from_ns = later(from_ns, node->follows[i]->work.end_ns);
        run(lane, &node->work, from_ns);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    *numNodes = hGraph->count;
    for (size_t i = 0; nodes && i < hGraph->count; i++)
        nodes[i] = &hGraph->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type)
{
    *type = hNode->work.kind ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_HOST;
    return CUDA_SUCCESS;
}

/* CUDA 13 still has it, but no longer declares it. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **tails, size_t *count)
{
    (void)id, (void)graph;
    *tails = fake_stream(handle)->tails;
    *count = (size_t)((*tails)[0] != NULL) + ((*tails)[1] != NULL);
    return cuStreamIsCapturing(handle, status);
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

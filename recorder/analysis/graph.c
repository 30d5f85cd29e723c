#include "analysis/graph.h"

#include <string.h>

#include "analysis/heap.h"

enum { ROW_LIMIT = 100 * 1000 * 1000 };

/* A graph launch may follow this many of its graph's edges for each operation, and a few more. */
enum { GRAPH_STEPS_PER_OP = 32, GRAPH_SPARE_STEPS = 64 };

/* "All that these streams, or threads, hold so far" as one node. It costs an edge only for each
 * member that has changed since it was last asked for. */
typedef struct {
    Id node;
    ARRAY(Id) changed;
} Gather;

typedef enum { GATHER_ALL, GATHER_BLOCKING, GATHER_KINDS } GatherKind;

/* A stream or a thread. */
typedef struct {
    Id tail;
    bool changed[GATHER_KINDS];
    /* Of a stream. */
    bool legacy, blocking;
    struct Context *context;
} Lane;

typedef struct Context {
    Gather gathers[GATHER_KINDS];
    Id legacy; /* the legacy stream's tail */
} Context;

typedef struct {
    Id waiting_call; /* has begun, and is yet to get its NODE_RETURN */
    Id awaited;
    Id last_stream;
    struct Host *host;
} Caller;

typedef struct Host {
    Id last_stream;
    Gather threads;
} Host;

/* A node of a CUDA graph. */
typedef struct {
    Id first_edge; /* into it: a row of `graph_edges` */
    Id launch;     /* the call that the rest is for */
    Id op;
    Id node;
    Id unvisited_edge;
    bool entered;
    Id last_exit; /* of the previous launch that began with this node */
} Vertex;

typedef struct GraphBuilder {
    const Trace *trace;
    const IssueOrder *order;
    Wirer wirer; /* all zero for the guarantees */
    bool begun;
    Id next_call; /* its index in the order */
    Id base;      /* of the part in hand */
    ARRAY(Node) nodes;
    ARRAY(Edge) edges;
    uint32_t closed_edges; /* those after these are for the next node */
    Lane *streams, *threads;
    Context *contexts;
    Caller *callers;
    Host *hosts;
    Map records; /* from an event to its latest record */
    Heap returns;

    Map *vertex_ids; /* by process */
    ARRAY(Vertex) vertices;
    Id *edge_sources, *next_edges; /* by row of `graph_edges` */
    ARRAY(Id) stack;
    Id *branches; /* by stream: its last node inside a graph launch */
} Builder;

static inline void add_edge(Builder *b, Id from, EdgeKind kind)
{
    if (from)
        ARRAY_PUSH(b->edges, (Edge){from & 0x1fffffff, kind & 7});
}

/* Takes the edges added since the last node. */
static inline Id add_node(Builder *b, NodeKind kind, Id id)
{
    ARRAY_PUSH(b->nodes, (Node){id & 0x1fffffff, kind & 7, b->closed_edges});
    b->closed_edges = (uint32_t)b->edges.count;
    return b->base + (Id)b->nodes.count - 1;
}

/* One node for the edges added since the last node; 0 if there are none. */
static Id add_join(Builder *b, Id call)
{
    size_t count = b->edges.count - b->closed_edges;
    if (count > 1)
        return add_node(b, NODE_JOIN, call);
    return count ? b->edges.items[--b->edges.count].from : 0;
}

static inline void gather_note(Gather *gather, GatherKind kind, Lane *lanes, Id lane)
{
    if (!lanes[lane].changed[kind])
        ARRAY_PUSH(gather->changed, lane);
    lanes[lane].changed[kind] = true;
}

static Id gather_node(Builder *b, Gather *gather, GatherKind kind, Lane *lanes, Id call)
{
    add_edge(b, gather->node, EDGE_WAIT);
    for (size_t i = 0; i < gather->changed.count; i++) {
        Lane *lane = &lanes[gather->changed.items[i]];
        add_edge(b, lane->tail, EDGE_WAIT);
        lane->changed[kind] = false;
    }
    gather->changed.count = 0;
    return gather->node = add_join(b, call);
}

static Id gather_streams(Builder *b, Id stream, GatherKind kind, Id call)
{
    return gather_node(b, &b->streams[stream].context->gathers[kind], kind, b->streams, call);
}

/* Adds the edges that the next entry of `stream` gets. No others may be pending. */
static inline void follow_stream(Builder *b, Id stream, Id call)
{
    Lane *lane = &b->streams[stream];
    Id tail = lane->tail, barrier = 0;
    if (lane->legacy)
        barrier = gather_streams(b, stream, GATHER_BLOCKING, call);
    else if (lane->blocking && lane->context->legacy > tail)
        barrier = lane->context->legacy;
    add_edge(b, tail, EDGE_STREAM);
    add_edge(b, barrier, EDGE_BARRIER);
}

static inline void extend_stream(Builder *b, Id stream, Id node)
{
    if (!stream)
        return;
    Lane *lane = &b->streams[stream];
    Context *context = lane->context;
    lane->tail = node;
    gather_note(&context->gathers[GATHER_ALL], GATHER_ALL, b->streams, stream);
    if (lane->blocking)
        gather_note(&context->gathers[GATHER_BLOCKING], GATHER_BLOCKING, b->streams, stream);
    if (lane->legacy) {
        context->legacy = node;
        context->gathers[GATHER_BLOCKING].node = 0; /* `node` stands for it from here on */
    }
}

static Id find_vertex(Builder *b, Id process, uint64_t graph_node, bool add)
{
    Id vertex = (Id)map_get(&b->vertex_ids[process], graph_node);
    if (!vertex && add) {
        vertex = (Id)b->vertices.count;
        ARRAY_PUSH(b->vertices, (Vertex){0});
        map_put(&b->vertex_ids[process], graph_node, vertex);
    }
    return vertex;
}

static void index_graph_edges(Builder *b)
{
    const Trace *trace = b->trace;
    b->edge_sources = memory_zeroed((size_t)trace->graph_edges.count + 1, sizeof(Id));
    b->next_edges = memory_zeroed((size_t)trace->graph_edges.count + 1, sizeof(Id));
    ARRAY_PUSH(b->vertices, (Vertex){0});
    TABLE_EACH (id, trace->graph_edges) {
        const GraphEdge *edge = &trace->graph_edges.rows[id];
        b->edge_sources[id] = find_vertex(b, edge->process, edge->from, true);
        Id to = find_vertex(b, edge->process, edge->to, true);
        b->next_edges[id] = b->vertices.items[to].first_edge;
        b->vertices.items[to].first_edge = id;
    }
}

static Vertex *vertex_in_launch(Builder *b, Id id, Id call)
{
    Vertex *vertex = &b->vertices.items[id];
    if (vertex->launch != call)
        *vertex = (Vertex){.first_edge = vertex->first_edge,
                           .launch = call,
                           .unvisited_edge = vertex->first_edge,
                           .last_exit = vertex->last_exit};
    return vertex;
}

/* Adds `root` after all that it depends on, depth first. An edge that closes a cycle is dropped. */
static void add_vertex(Builder *b, Id root, Id call, Id entry, size_t *steps)
{
    if (b->vertices.items[root].entered)
        return;
    b->vertices.items[root].entered = true;
    ARRAY_PUSH(b->stack, root);
    while (b->stack.count) {
        Vertex *vertex = &b->vertices.items[b->stack.items[b->stack.count - 1]];
        if (vertex->unvisited_edge && *steps) {
            --*steps;
            Id source = b->edge_sources[vertex->unvisited_edge];
            vertex->unvisited_edge = b->next_edges[vertex->unvisited_edge];
            if (!vertex_in_launch(b, source, call)->entered) {
                b->vertices.items[source].entered = true;
                ARRAY_PUSH(b->stack, source);
            }
            continue;
        }
        for (Id edge = vertex->first_edge; edge != vertex->unvisited_edge;
             edge = b->next_edges[edge])
            add_edge(b, b->vertices.items[b->edge_sources[edge]].node, EDGE_GRAPH);
        if (b->edges.count == b->closed_edges)
            add_edge(b, entry, EDGE_GRAPH);
        vertex->node = vertex->op ? add_node(b, NODE_OP, vertex->op) : add_join(b, call);
        b->stack.count--;
    }
}

static Id vertex_of_op(Builder *b, Id process, Id op)
{
    uint64_t graph_node = trace_op_form(b->trace, op)->graph_node;
    return graph_node ? find_vertex(b, process, graph_node, false) : 0;
}

/* Nodes of which the trace has no edges are chained by the streams that they ran on. */
static Id add_graph_launch(Builder *b, Id call, Id call_node, Id stream, Id process)
{
    size_t steps = GRAPH_SPARE_STEPS;
    Id least = 0; /* the same in every launch of a graph, so it names the graph */
    ISSUE_EACH_OP (op, b->order, call) {
        Id vertex = vertex_of_op(b, process, op);
        if (vertex && !vertex_in_launch(b, vertex, call)->op)
            b->vertices.items[vertex].op = op;
        least = vertex && (!least || vertex < least) ? vertex : least;
        steps += GRAPH_STEPS_PER_OP;
    }
    follow_stream(b, stream, call);
    add_edge(b, call_node, EDGE_ISSUE);
    if (least && b->vertices.items[least].last_exit != b->streams[stream].tail)
        add_edge(b, b->vertices.items[least].last_exit, EDGE_GRAPH);
    Id entry = add_node(b, NODE_ENTRY, call);

    ISSUE_EACH_OP (op, b->order, call) {
        Id vertex = vertex_of_op(b, process, op);
        if (b->vertices.items[vertex].op == op) {
            add_vertex(b, vertex, call, entry, &steps);
        } else {
            Id *branch = &b->branches[trace_op_form(b->trace, op)->stream];
            add_edge(b, MAX(*branch, entry), EDGE_GRAPH);
            *branch = add_node(b, NODE_OP, op);
        }
    }
    for (Id node = entry; node < b->base + b->nodes.count; node++)
        add_edge(b, node, EDGE_GRAPH);
    Id exit = add_join(b, call);
    b->vertices.items[least].last_exit = exit;
    extend_stream(b, stream, exit);
    return exit;
}

/* Returns the last node of what the call queued, or 0. */
static Id add_work(Builder *b, Id call, const CallForm *form, Id call_node, Id stream, Id moved_to)
{
    Id last = 0;
    if (form->kind == CALL_GRAPH_LAUNCH && b->order->first_op[call])
        return add_graph_launch(b, call, call_node, stream,
                                b->trace->threads.rows[form->thread].process);
    ISSUE_EACH_OP (op, b->order, call) {
        Id op_stream = moved_to ? moved_to : trace_op_form(b->trace, op)->stream;
        follow_stream(b, op_stream, call);
        if (last != b->streams[op_stream].tail)
            add_edge(b, last, EDGE_STREAM);
        add_edge(b, call_node, EDGE_ISSUE);
        last = add_node(b, NODE_OP, op);
        extend_stream(b, op_stream, last);
    }
    if (!last && stream && issue_takes_place(form)) {
        follow_stream(b, stream, call);
        add_edge(b, call_node, EDGE_ISSUE);
        if (form->kind == CALL_STREAM_WAIT)
            add_edge(b, (Id)map_get(&b->records, form->event), EDGE_EVENT);
        last = add_node(b, NODE_ENTRY, call);
        extend_stream(b, stream, last);
    }
    if (form->kind == CALL_EVENT_RECORD && form->event && issue_takes_place(form))
        map_put(&b->records, form->event, last);
    return last;
}

static inline Id add_host_node(Builder *b, NodeKind kind, Id call, Id thread, Id awaited,
                               bool handoff)
{
    if (!b->wirer.wire) {
        add_edge(b, awaited, EDGE_WAIT);
        add_node(b, kind, call);
        return 0; /* nothing gets an edge from it */
    }
    Host *host = b->callers[thread].host;
    Id others = 0, tail = b->threads[thread].tail;
    if (handoff)
        others = gather_node(b, &host->threads, GATHER_ALL, b->threads, call);
    add_edge(b, tail, EDGE_THREAD);
    add_edge(b, others == tail ? 0 : others, EDGE_HOST);
    add_edge(b, awaited, EDGE_WAIT);
    gather_note(&host->threads, GATHER_ALL, b->threads, thread);
    return b->threads[thread].tail = add_node(b, kind, call);
}

static void add_return(Builder *b, Id call)
{
    Id thread = trace_call_form(b->trace, call)->thread;
    Caller *caller = &b->callers[thread];
    if (!call || caller->waiting_call != call)
        return;
    caller->waiting_call = 0;
    add_host_node(b, NODE_RETURN, call, thread, caller->awaited, false);
}

static void add_returns_until(Builder *b, int64_t time_ns)
{
    while (b->returns.count && b->returns.items[0].key <= time_ns)
        add_return(b, heap_pop(&b->returns).id);
}

static void add_call(Builder *b, Id call)
{
    const Call *row = &b->trace->calls.rows[call];
    const CallForm *form = &b->trace->call_forms.rows[row->form];
    Caller *caller = &b->callers[form->thread];
    Host *host = caller->host;
    add_returns_until(b, row->start_ns);
    if (caller->waiting_call)
        add_return(b, caller->waiting_call);

    Wiring wiring = b->wirer.wire
                        ? b->wirer.wire(b->wirer.context, call)
                        : (Wiring){.wait = (uint8_t)graph_guaranteed_wait(b->order, call)};
    Id moved_to = wiring.stream;
    Id stream = moved_to ? moved_to : issue_stream(b->order, call);
    HostWait wait = wiring.wait;
    Id awaited = 0;
    if (wait == HOST_WAITS_STREAM) {
        follow_stream(b, stream, call);
        awaited = add_join(b, call);
    } else if (wait == HOST_WAITS_CONTEXT) {
        Id recent = caller->last_stream ? caller->last_stream : host->last_stream;
        awaited = gather_streams(b, stream ? stream : recent, GATHER_ALL, call);
    } else if (wait == HOST_WAITS_EVENT) {
        awaited = (Id)map_get(&b->records, form->event);
    }
    bool queues = b->order->first_op[call] || (stream && issue_takes_place(form));
    Id call_node = b->wirer.wire || !queues
                       ? add_host_node(b, NODE_CALL, call, form->thread, 0, wiring.handoff)
                       : 0;
    if (wait == HOST_WAITS_CONTEXT && b->order->first_op[call]) {
        call_node = add_host_node(b, NODE_RETURN, call, form->thread, awaited, false);
        wait = HOST_GOES_ON;
    }
    Id last = add_work(b, call, form, call_node, stream, moved_to);
    if (last && stream)
        caller->last_stream = host->last_stream = stream;
    if (wait != HOST_GOES_ON) {
        caller->waiting_call = call;
        caller->awaited = wait == HOST_WAITS_OWN ? last : awaited;
        heap_push(&b->returns, row->end_ns, call);
    }
}

static HostWait guaranteed_copy_wait(const CallForm *form, const OpForm *copy)
{
    if (copy->direction == DIRECTION_HOST)
        return HOST_WAITS_OWN;
    if (form->flags & CALL_ASYNC || copy->direction == DIRECTION_DEVICE ||
        copy->direction == DIRECTION_PEER)
        return HOST_GOES_ON;
    /* A pageable upload returns once it is staged, which may be before it lands. */
    return copy->src_memory == MEMORY_PAGEABLE ? HOST_WAITS_STREAM : HOST_WAITS_OWN;
}

HostWait graph_guaranteed_wait(const IssueOrder *order, Id call)
{
    const CallForm *form = trace_call_form(order->trace, call);
    if (form->result || form->flags & (CALL_CAPTURED | CALL_UNFINISHED))
        return HOST_GOES_ON;
    switch (form->kind) {
    case CALL_COPY:
        return guaranteed_copy_wait(form, trace_op_form(order->trace, issue_own_op(order, call)));
    case CALL_MEMSET: {
        MemoryKind target = trace_op_form(order->trace, issue_own_op(order, call))->dst_memory;
        return target == MEMORY_PINNED && !(form->flags & CALL_ASYNC) ? HOST_WAITS_OWN
                                                                      : HOST_GOES_ON;
    }
    case CALL_STREAM_SYNC:
    case CALL_STREAM_QUERY:
        return HOST_WAITS_STREAM;
    case CALL_EVENT_SYNC:
    case CALL_EVENT_QUERY:
        return HOST_WAITS_EVENT;
    case CALL_DEVICE_SYNC:
        return HOST_WAITS_CONTEXT;
    default:
        return HOST_GOES_ON;
    }
}

void graph_end(Builder *b)
{
    if (!b)
        return;
    for (Id context = 0; context <= b->order->context_count; context++)
        for (int kind = 0; kind < GATHER_KINDS; kind++)
            free(b->contexts[context].gathers[kind].changed.items);
    for (Id process = 0; process <= b->trace->processes.count; process++) {
        free(b->hosts[process].threads.changed.items);
        map_free(&b->vertex_ids[process]);
    }
    map_free(&b->records);
    void *blocks[] = {b->streams,      b->threads,       b->contexts,    b->callers,
                      b->hosts,        b->returns.items, b->vertex_ids,  b->vertices.items,
                      b->edge_sources, b->next_edges,    b->stack.items, b->branches};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    free(b);
}

Builder *graph_begin(const IssueOrder *order, Wirer wirer)
{
    const Trace *trace = order->trace;
    size_t streams = (size_t)trace->streams.count + order->context_count + 1;
    size_t threads = (size_t)trace->threads.count + 1;
    size_t processes = (size_t)trace->processes.count + 1;
    Builder *b = memory_zeroed(1, sizeof *b);
    *b = (Builder){.trace = trace,
                   .order = order,
                   .wirer = wirer,
                   .streams = memory_zeroed(streams, sizeof(Lane)),
                   .threads = memory_zeroed(threads, sizeof(Lane)),
                   .contexts = memory_zeroed((size_t)order->context_count + 1, sizeof(Context)),
                   .callers = memory_zeroed(threads, sizeof(Caller)),
                   .hosts = memory_zeroed(processes, sizeof(Host)),
                   .vertex_ids = memory_zeroed(processes, sizeof(Map)),
                   .branches = memory_zeroed(streams, sizeof(Id))};
    for (Id stream = 0; stream < streams; stream++) {
        StreamKind kind = issue_stream_kind(order, stream);
        b->streams[stream] = (Lane){.legacy = kind == STREAM_LEGACY,
                                    .blocking = issue_is_blocking(kind),
                                    .context = &b->contexts[order->contexts[stream]]};
    }
    for (Id thread = 0; thread < threads; thread++)
        b->callers[thread].host = &b->hosts[trace->threads.rows[thread].process];
    index_graph_edges(b);
    return b;
}

INLINE_CALLEES bool graph_add_part(Builder *b, Graph *part, Id base, size_t nodes)
{
    const Trace *trace = b->trace;
    if (b->begun && b->next_call == trace->calls.count)
        return false;
    size_t room = MIN(nodes, (size_t)trace->calls.count + trace->ops.count);
    ARRAY_RESERVE(b->nodes, 2 * room);
    ARRAY_RESERVE(b->edges, 3 * room);
    b->base = base;
    add_node(b, NODE_JOIN, 0);
    for (Id op = b->begun ? 0 : b->order->first_op[0]; op; op = b->order->next_op[op])
        add_node(b, NODE_OP, op);
    b->begun = true;
    while (b->next_call < trace->calls.count && b->nodes.count < nodes)
        add_call(b, issue_visit(b->order, b->next_call++, 1));
    if (b->next_call == trace->calls.count)
        add_returns_until(b, INT64_MAX);
    Id end = add_node(b, NODE_JOIN, 0); /* marks where the last node's edges end */
    *part = (Graph){.nodes = b->nodes.items, .count = end - base - 1, .edges = b->edges.items};
    memset(&b->nodes, 0, sizeof b->nodes);
    memset(&b->edges, 0, sizeof b->edges);
    b->closed_edges = 0;
    return true;
}

/* Frameworks make an event for each use, so those that no later call names are dropped. */
static void hold_records(Builder *b, NodeList *held)
{
    Map live = {0};
    for (size_t i = 0; i < b->records.capacity; i++) {
        MapSlot record = b->records.slots[i];
        if (record.value && map_get(&b->order->event_ends, record.key) > b->next_call) {
            map_put(&live, record.key, record.value);
            ARRAY_PUSH(*held, (Id)record.value);
        }
    }
    map_free(&b->records);
    b->records = live;
}

void graph_list_held(Builder *b, NodeList *held)
{
    const Trace *trace = b->trace;
    held->count = 0;
    for (Id stream = 0; stream <= trace->streams.count + b->order->context_count; stream++)
        ARRAY_PUSH(*held, b->streams[stream].tail);
    for (Id context = 0; context <= b->order->context_count; context++) {
        ARRAY_PUSH(*held, b->contexts[context].legacy);
        for (int kind = 0; kind < GATHER_KINDS; kind++)
            ARRAY_PUSH(*held, b->contexts[context].gathers[kind].node);
    }
    for (Id process = 0; process <= trace->processes.count; process++)
        ARRAY_PUSH(*held, b->hosts[process].threads.node);
    for (Id thread = 0; thread <= trace->threads.count; thread++) {
        ARRAY_PUSH(*held, b->threads[thread].tail);
        ARRAY_PUSH(*held, b->callers[thread].awaited);
    }
    for (size_t vertex = 0; vertex < b->vertices.count; vertex++)
        ARRAY_PUSH(*held, b->vertices.items[vertex].last_exit);
    hold_records(b, held);
}

void graph_build_in_order(Graph *graph, const IssueOrder *order)
{
    Builder *b = graph_begin(order, (Wirer){0});
    graph_add_part(b, graph, 0, SIZE_MAX);
    graph_end(b);
}

bool graph_fits(const Trace *trace)
{
    return (size_t)trace->calls.count + trace->ops.count + trace->streams.count <= ROW_LIMIT;
}

void graph_build(Graph *graph, const Trace *trace)
{
    IssueOrder order;
    issue_order(&order, trace);
    graph_build_in_order(graph, &order);
    issue_free(&order);
}

void graph_free(Graph *graph)
{
    free(graph->nodes);
    free(graph->edges);
    *graph = (Graph){0};
}

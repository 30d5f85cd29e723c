#include "inject/graphs.h"

#include "inject/host_functions.h"
#include "inject/vendor.h"

enum { HOST_NODE_LIMIT = 64 };

/* The host nodes that this thread has copied into the graph that it is instantiating. */
static _Thread_local uint64_t host_nodes[HOST_NODE_LIMIT];
static _Thread_local size_t host_node_count;

static uint64_t id_of(CUgraphNode node)
{
    uint64_t id = 0;
    return node && vendor.cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

static void write_fact(Thread *thread, SpoolGraphFact fact, uint64_t node, uint64_t other)
{
    SpoolGraph record = {.time_ns = spool_now_ns(), .node = node, .other = other, .fact = fact};
    if (node && other)
        spool_write(&thread->lane, SPOOL_GRAPH, &record, sizeof record, NULL, 0);
}

void graphs_note(Thread *thread, uint32_t callback, const void *graph_data)
{
    const CUpti_GraphData *data = graph_data;
    bool is_host = data->nodeType == CU_GRAPH_NODE_TYPE_HOST;
    if (callback == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED) {
        write_fact(thread, SPOOL_GRAPH_EDGE, id_of(data->node), id_of(data->dependency));
    } else if (callback == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        write_fact(thread, SPOOL_GRAPH_CLONE, id_of(data->node), id_of(data->originalNode));
        if (is_host && host_node_count < HOST_NODE_LIMIT)
            host_nodes[host_node_count++] = id_of(data->node);
    } else if (is_host) {
        host_functions_captured_as(thread, id_of(data->node));
    }
}

void graphs_instantiating(Thread *thread, const void *parameters)
{
    (void)thread;
    (void)parameters;
    host_node_count = 0;
}

void graphs_instantiated(Thread *thread, const void *parameters)
{
    uintptr_t graph =
        (uintptr_t) * ((const cuGraphInstantiateWithFlags_params *)parameters)->phGraphExec;
    /* The handle may be an earlier graph's: a fact about no node starts it afresh. */
    SpoolGraph fresh = {.time_ns = spool_now_ns(), .other = graph, .fact = SPOOL_GRAPH_HOST};
    spool_write(&thread->lane, SPOOL_GRAPH, &fresh, sizeof fresh, NULL, 0);
    for (size_t i = 0; i < host_node_count; i++)
        write_fact(thread, SPOOL_GRAPH_HOST, host_nodes[i], graph);
}

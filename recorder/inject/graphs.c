#include "inject/graphs.h"

#include <stdlib.h>

#include "inject/vendor.h"

static atomic_bool has_host_nodes;

static uint64_t id_of(CUgraphNode node)
{
    uint64_t id = 0;
    return node && vendor.cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

static void write_fact(Thread *thread, SpoolGraphFact fact, uint64_t node, uint64_t other)
{
    SpoolGraph record = {.time_ns = spool_now_ns(), .node = node, .other = other, .fact = fact};
    if (other && (node || fact == SPOOL_GRAPH_HOST))
        spool_write(&thread->lane, SPOOL_GRAPH, &record, sizeof record, NULL, 0);
}

void graphs_note(Thread *thread, uint32_t callback, const void *graph_data)
{
    const CUpti_GraphData *data = graph_data;
    if (callback == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        write_fact(thread, SPOOL_GRAPH_CLONE, id_of(data->node), id_of(data->originalNode));
    else if (!thread->instantiating) /* else it is between the driver's own copies of the nodes */
        write_fact(thread, SPOOL_GRAPH_EDGE, id_of(data->node), id_of(data->dependency));
}

/* CUPTI's callback for a new node does not tell a captured host node. But whatever the stream
 * captures next will depend on that node alone. */
uint64_t graphs_captured_host_node(Thread *thread)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes = NULL;
    size_t count = 0;
    has_host_nodes = true;
    thread->asking = true;
    bool known =
        vendor.stream_capture && vendor.stream_capture(thread->pending.stream, &status, NULL, NULL,
                                                       &nodes, &count) == CUDA_SUCCESS;
    uint64_t id = known && count == 1 ? id_of(nodes[0]) : 0;
    thread->asking = false;
    return id;
}

void graphs_instantiated(Thread *thread, const void *parameters)
{
    const cuGraphInstantiateWithFlags_params *p = parameters;
    uintptr_t executable = (uintptr_t)*p->phGraphExec;
    if (!has_host_nodes || !vendor.graph_nodes || !vendor.node_type)
        return;
    /* The handle may be an earlier graph's: a fact about no node starts it afresh. */
    write_fact(thread, SPOOL_GRAPH_HOST, 0, executable);

    thread->asking = true;
    size_t count = 0;
    CUgraphNode *nodes = vendor.graph_nodes(p->hGraph, NULL, &count) == CUDA_SUCCESS && count
                             ? calloc(count, sizeof(CUgraphNode))
                             : NULL;
    if (nodes && vendor.graph_nodes(p->hGraph, nodes, &count) == CUDA_SUCCESS) {
        CUgraphNodeType type;
        for (size_t i = 0; i < count; i++)
            if (vendor.node_type(nodes[i], &type) == CUDA_SUCCESS &&
                type == CU_GRAPH_NODE_TYPE_HOST)
                write_fact(thread, SPOOL_GRAPH_HOST, id_of(nodes[i]), executable);
    }
    free(nodes);
    thread->asking = false;
}

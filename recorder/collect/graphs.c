/* CUDA graphs. Instantiating one copies its nodes, so the trace names each node by the original
 * that it goes back to, and has the edges of the originals. */
#include "collect/tracee.h"

uint64_t graphs_original(const Tracee *tracee, uint64_t node)
{
    uint64_t original = map_get(&tracee->originals, node);
    return original ? original : node;
}

static void add_host_node(Tracee *tracee, uint64_t graph, uint64_t node)
{
    if (!map_get(&tracee->host_node_by_id, node)) {
        ARRAY_PUSH(tracee->host_nodes, (HostNode){0});
        map_put(&tracee->host_node_by_id, node, tracee->host_nodes.count);
    }
    ARRAY_PUSH(tracee->graph_members,
               (struct GraphMember){(uint32_t)map_get(&tracee->host_node_by_id, node) - 1,
                                    (uint32_t)map_get(&tracee->graph_nodes, graph)});
    map_put(&tracee->graph_nodes, graph, tracee->graph_members.count);
}

void graphs_take(Tracee *tracee, const SpoolGraph *record)
{
    uint64_t node = graphs_original(tracee, record->node);
    if (record->fact == SPOOL_GRAPH_CLONE) {
        map_put(&tracee->originals, record->node, graphs_original(tracee, record->other));
    } else if (record->fact == SPOOL_GRAPH_EDGE) {
        GraphEdge edge = {graphs_original(tracee, record->other), node, identities_process(tracee)};
        if (edge.from == record->other ||
            edge.to == record->node) /* else a copy of one that we have */
            TABLE_ADD(tracee->trace->graph_edges, edge);
    } else if (record->node) {
        add_host_node(tracee, record->other, node);
    } else {
        map_put(&tracee->graph_nodes, record->other, 0);
    }
}

void graphs_launched(Tracee *tracee, uint64_t graph, Id call)
{
    for (uint64_t at = map_get(&tracee->graph_nodes, graph); at;
         at = tracee->graph_members.items[at - 1].next)
        ARRAY_PUSH(tracee->host_nodes.items[tracee->graph_members.items[at - 1].host_node].launches,
                   call);
}

/* A host node has no correlation id, but the launches of a graph run in order. */
Id graphs_next_launch(Tracee *tracee, uint64_t host_node)
{
    uint64_t found = map_get(&tracee->host_node_by_id, host_node);
    HostNode *node = found ? &tracee->host_nodes.items[found - 1] : NULL;
    return node && node->taken < node->launches.count ? node->launches.items[node->taken++] : 0;
}

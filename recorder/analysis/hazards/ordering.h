/* What the host can have known of each piece of queued work, by node of the graph.
 *
 * Work that the host had waited for precedes all that it queues later. So only work that is still
 * pending can race, and the clocks need to follow nothing else. */
#ifndef ANALYSIS_HAZARDS_ORDERING_H
#define ANALYSIS_HAZARDS_ORDERING_H

#include "analysis/allocations.h"
#include "analysis/graph.h"

typedef struct {
    /* When the host could first know that the node had finished, or INT64_MAX. Besides syncs and
     * queries this counts the signals whose receipt we cannot see: a host callback, or a flag that
     * the GPU writes to host memory. It also counts a free of memory that the node uses. */
    int64_t *known_ns;
    /* NULL if no stream waits for something that the trace cannot follow, such as a value in
     * memory. Else the latest `known_ns` of such waits before the node, or 0. */
    int64_t *gated_ns;
} Ordering;

void ordering_compute(Ordering *ordering, const Trace *trace, const Graph *graph,
                      const Allocations *allocations);
void ordering_free(Ordering *ordering);

/* Whether the node was behind a wait that something done at `time_ns` might have ended. */
static inline bool ordering_is_gated(const Ordering *ordering, Id node, int64_t time_ns)
{
    return ordering->gated_ns && ordering->gated_ns[node] > time_ns;
}

#endif

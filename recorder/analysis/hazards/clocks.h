/* Vector clocks over the graph: which pending work of other streams a node must follow.
 *
 * A clock leaves out what the host has already waited for, and nodes share one until an edge from
 * another stream changes it. So most nodes cost the same however many streams there are. */
#ifndef ANALYSIS_HAZARDS_CLOCKS_H
#define ANALYSIS_HAZARDS_CLOCKS_H

#include "analysis/hazards/ordering.h"

typedef struct Clocks Clocks;

Clocks *clocks_create(const Trace *trace, const Graph *graph, const Ordering *ordering);
void clocks_destroy(Clocks *clocks);

/* Names a node that will be visited. Name them all before the first visit. */
void clocks_want(Clocks *clocks, Id node);

/* Moves on to a wanted node, which the host queued at `now_ns`. Neither may go down. Returns false,
 * for good, if the clocks have outgrown their bounds on time and memory. */
bool clocks_visit(Clocks *clocks, Id node, int64_t now_ns);

/* Whether `earlier`, a node in `stream` that is still pending, precedes the visited node. */
bool clocks_follows(const Clocks *clocks, Id stream, Id earlier);

#endif

/* Learns the shape of CUDA graphs from CUPTI's resource callbacks. */
#ifndef INJECT_GRAPHS_H
#define INJECT_GRAPHS_H

#include "inject/thread.h"

/* Takes a callback about graph nodes, with its CUpti_GraphData. */
void graphs_note(Thread *thread, uint32_t callback, const void *graph_data);

/* On entry to, and after, any form of cuGraphInstantiate. */
void graphs_instantiating(Thread *thread, const void *parameters);
void graphs_instantiated(Thread *thread, const void *parameters);

#endif

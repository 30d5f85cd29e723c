/* Learns the shape of CUDA graphs from CUPTI's resource callbacks. */
#ifndef INJECT_GRAPHS_H
#define INJECT_GRAPHS_H

#include "inject/thread.h"

/* Takes a callback about graph nodes, with its CUpti_GraphData. */
void graphs_note(Thread *thread, uint32_t callback, const void *graph_data);

/* The node that the thread's call has just made of a host function; 0 if unknown. */
uint64_t graphs_captured_host_node(Thread *thread);

/* After any form of cuGraphInstantiate. */
void graphs_instantiated(Thread *thread, const void *parameters);

#endif

/* Call stacks in terms of source code, and the choice of the one place in each that is the user's
 * call: its site. */
#ifndef COLLECT_TRAILS_H
#define COLLECT_TRAILS_H

#include "collect/binary.h"
#include "trace/ownership.h"

typedef struct {
    Place place;
    TextId module;
    TextId library;
    uint32_t address; /* in the module; tells apart calls that have no line */
    Owner owner;
    bool python;
} TrailStep;

typedef struct {
    size_t first_step;
    size_t step_count;
    /* What the calls made from it turn out to be. */
    bool launches;
    bool on_default_stream;
    TextId kernel;
} Trail;

/* One trail for each of the trace's stacks. Zero is empty. */
typedef struct {
    ARRAY(TrailStep) steps;
    ARRAY(Trail) trails; /* stack 1 is item 0 */
    Map lines;           /* from a function to its only line that reaches CUDA, or to MANY */
    Map line_hashes;
} Trails;

/* Adds a stack to the trace, innermost step first, with a site that trails_settle() may revise. */
Id trails_add(Trails *trails, Trace *trace, const TrailStep *steps, size_t count);

static inline Trail *trails_of(Trails *trails, Id stack)
{
    return &trails->trails.items[stack - 1];
}

/* Chooses a stack's site again, from what has been seen of the program so far. */
void trails_settle(Trails *trails, Trace *trace, Id stack);

void trails_free(Trails *trails);

#endif

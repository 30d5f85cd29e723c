/* What an operation or a call waited for, and what waited for it. */
#ifndef MODEL_LINKS_H
#define MODEL_LINKS_H

#include "model/timeline.h"

enum { LINKS_LIMIT = 16 };

typedef struct {
    Wait waits[LINKS_LIMIT]; /* its own */
    size_t wait_count;
    Wait caused[LINKS_LIMIT]; /* the first of the waits that name it as their blocker */
    size_t caused_count;      /* of all of them */
    Item blocker;             /* of the wait that ended last */
    Item launcher;            /* an operation's call */
    Item launched;            /* a call's first operation */
    size_t launched_count;
    Id finding;   /* that it is an instance of, or that it lost time to */
    Item partner; /* the other side of a hazard */
} Links;

/* Reads all waits and instances: about 3 ms a million. Call it for a selection, not a frame.
 * Waits for stream order come from the lanes: a large trace is read without them. */
Links links_find(const Timeline *timeline, Item item);

/* The step before or after `item` in the chain of causes, or nothing. */
Item links_back(const Timeline *timeline, Item item, const Links *links);
Item links_forward(const Timeline *timeline, Item item, const Links *links);

/* The next item in the same row, for a `step` of 1 or -1; or nothing. */
Item links_neighbour(const Timeline *timeline, Item item, int step);

#endif

/* The parts of a timeline that stay lit while the rest is dimmed: a search's matches, or the
 * critical path. */
#ifndef MODEL_SPOTLIGHT_H
#define MODEL_SPOTLIGHT_H

#include "base/progress.h"
#include "model/timeline.h"

/* Zero is no spotlight. It must not outlive its timeline. */
typedef struct {
    Track *rows; /* one for each row of the timeline */
    size_t row_count;
    size_t count;      /* of spans */
    PathPiece *pieces; /* the critical path, which the ids in `rows` then index */
    bool owns_pieces;
} Spotlight;

/* Operations, calls and ranges whose name contains `wanted`, in any case. */
Spotlight spotlight_search(const Timeline *timeline, const char *wanted, Progress *progress);
/* From `file` if the trace was read without its path; else `file` is NULL. Empty if it cannot be
 * read. */
Spotlight spotlight_path(const Timeline *timeline, const char *file, Progress *progress);
void spotlight_free(Spotlight *spotlight);

/* The match of a search that follows `from` in time, or precedes it if `step` is -1, going round at
 * the end. If `from` is no match, goes from `from_ns`. `rank` gets its place among all, from 1. */
Item spotlight_step(const Spotlight *spotlight, const Timeline *timeline, Item from,
                    int64_t from_ns, int step, size_t *rank);

#endif

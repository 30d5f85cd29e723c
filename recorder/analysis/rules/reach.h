/* The memory that each call reaches, in "points": the addresses at which accesses begin. Of two
 * accesses that overlap, one holds the other's point. */
#ifndef ANALYSIS_RULES_REACH_H
#define ANALYSIS_RULES_REACH_H

#include "analysis/allocations.h"
#include "analysis/rules/inquiry.h"
#include "base/sort.h"

typedef enum { TOUCH_READ, TOUCH_UNKNOWN, TOUCH_WRITE, TOUCH_COUNT } Touch;

typedef struct {
    Id first, end; /* points */
    Touch use;
    bool
        is_first_slice; /* one point, at the start of a block whose other parts its spot uses too */
} Footprint;

typedef struct {
    const Inquiry *inquiry;
    const Trace *trace;
    ARRAY(SortItem) addresses; /* of the points, sorted */
    Allocations allocations;
    Id *form_calls;       /* a call of each form */
    bool *shared_blocks;  /* used by a stream other than the legacy one */
    Map slicers;          /* the pairs of a legacy spot and a block that it uses past the start */
    Map strides;          /* from a legacy spot and pointer access to the bytes it covers */
    Id *first_footprints; /* by call form; 0 until needed */
    ARRAY(Footprint) footprints;
} Reach;

void reach_init(Reach *reach, const Inquiry *inquiry);
void reach_free(Reach *reach);

/* One for each of the call's accesses. They last until this is next called. */
const Footprint *reach_of(Reach *reach, Id call);

/* Whether a stream other than the legacy one may use an allocation that `call` does. */
bool reach_shares_a_block(const Reach *reach, Id call);

#endif

/* The exact bytes that a copy or memset touches. */
#ifndef ANALYSIS_HAZARDS_FOOTPRINT_H
#define ANALYSIS_HAZARDS_FOOTPRINT_H

#include "analysis/allocations.h"

/* Slices of rows, in rising order. Gaps are real: rows or slices that touch are merged. */
typedef struct {
    Place start;
    Place end;
    uint64_t row_bytes;
    uint64_t pitch_bytes;       /* 0 if a slice is one row */
    uint64_t slice_bytes;       /* from a slice's first byte to the end of its last row */
    uint64_t slice_pitch_bytes; /* 0 if there is one slice */
} Footprint;

/* Returns false for an access that is empty, has no address, or overlaps itself. */
bool footprint_of(Footprint *footprint, Place start, const Access *access);

static inline Footprint footprint_plain(Place start, Place end)
{
    return (Footprint){start, end, end - start, 0, end - start, 0};
}

static inline bool footprint_is_plain(const Footprint *footprint)
{
    return footprint->row_bytes == footprint->end - footprint->start;
}

bool footprint_holds(const Footprint *footprint, Place place);

/* The first byte of both, or 0. Takes a step, counted in `steps`, for each row that it must visit:
 * none unless the pitches differ. Gives up, with 0, after some millions. */
Place footprint_first_shared(const Footprint *one, const Footprint *other, uint64_t *steps);

/* May miss that a footprint with gaps covers one of another shape. */
bool footprint_covers(const Footprint *outer, const Footprint *inner);

#endif

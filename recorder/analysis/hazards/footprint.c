#include "analysis/hazards/footprint.h"

#include <string.h>

enum { ROW_VISIT_LIMIT = 1 << 22 };

/* The extent of `count` pieces, or 0 if they overlap or are too large. */
static uint64_t extent_bytes(uint64_t piece_bytes, uint64_t count, uint64_t pitch_bytes)
{
    uint64_t before_last;
    if (!piece_bytes || piece_bytes >= PLACE_LIMIT || !count ||
        (count > 1 && pitch_bytes < piece_bytes) ||
        __builtin_mul_overflow(count - 1, pitch_bytes, &before_last) ||
        before_last >= PLACE_LIMIT - piece_bytes)
        return 0;
    return before_last + piece_bytes;
}

bool footprint_of(Footprint *footprint, Place start, const Access *access)
{
    uint64_t slice_bytes = extent_bytes(access->width_bytes, access->height, access->pitch_bytes);
    uint64_t size_bytes = extent_bytes(slice_bytes, access->depth, access->slice_pitch_bytes);
    if (!start || !size_bytes)
        return false;

    bool dense_rows = access->height == 1 || access->pitch_bytes == access->width_bytes;
    if (dense_rows && (access->depth == 1 || access->slice_pitch_bytes == slice_bytes))
        *footprint = footprint_plain(start, start + size_bytes);
    else if (dense_rows) /* each slice is one row */
        *footprint = (Footprint){
            start, start + size_bytes, slice_bytes, access->slice_pitch_bytes, size_bytes, 0};
    else
        *footprint = (Footprint){start,
                                 start + size_bytes,
                                 access->width_bytes,
                                 access->pitch_bytes,
                                 slice_bytes,
                                 access->depth > 1 ? access->slice_pitch_bytes : 0};
    return true;
}

/* The footprint's first byte from `place` on; at least its end if there is none. */
static Place next_byte(const Footprint *footprint, Place place)
{
    if (place <= footprint->start)
        return footprint->start;
    if (place >= footprint->end || !footprint->pitch_bytes)
        return place;
    uint64_t offset = place - footprint->start;
    if (footprint->slice_pitch_bytes) {
        offset %= footprint->slice_pitch_bytes;
        if (offset >= footprint->slice_bytes)
            return place - offset + footprint->slice_pitch_bytes;
    }
    offset %= footprint->pitch_bytes;
    return offset < footprint->row_bytes ? place : place - offset + footprint->pitch_bytes;
}

bool footprint_holds(const Footprint *footprint, Place place)
{
    return place < footprint->end && next_byte(footprint, place) == place;
}

/* Whether two pieces that both repeat every `period_bytes` always miss each other. */
static bool side_by_side(Place one, uint64_t one_bytes, Place other, uint64_t other_bytes,
                         uint64_t period_bytes)
{
    if (one > other)
        return side_by_side(other, other_bytes, one, one_bytes, period_bytes);
    uint64_t offset = (other - one) % period_bytes;
    return offset >= one_bytes && offset + other_bytes <= period_bytes;
}

static bool are_neighbouring_tiles(const Footprint *one, const Footprint *other)
{
    uint64_t pitch = one->pitch_bytes, slice_pitch = one->slice_pitch_bytes;
    if (pitch && pitch == other->pitch_bytes && (!slice_pitch || slice_pitch % pitch == 0) &&
        (!other->slice_pitch_bytes || other->slice_pitch_bytes % pitch == 0) &&
        side_by_side(one->start, one->row_bytes, other->start, other->row_bytes, pitch))
        return true;
    return slice_pitch && slice_pitch == other->slice_pitch_bytes &&
           side_by_side(one->start, one->slice_bytes, other->start, other->slice_bytes,
                        slice_pitch);
}

Place footprint_first_shared(const Footprint *one, const Footprint *other, uint64_t *steps)
{
    if (are_neighbouring_tiles(one, other))
        return 0;
    Place place = MAX(one->start, other->start), end = MIN(one->end, other->end);
    for (int step = 0; place < end && step < ROW_VISIT_LIMIT; step++, ++*steps) {
        Place next = next_byte(other, next_byte(one, place));
        if (next == place)
            return place;
        place = next;
    }
    return 0;
}

bool footprint_covers(const Footprint *outer, const Footprint *inner)
{
    if (footprint_is_plain(outer))
        return outer->start <= inner->start && inner->end <= outer->end;
    return !memcmp(outer, inner, sizeof *outer);
}

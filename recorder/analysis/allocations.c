#include "analysis/allocations.h"

#include "base/sort.h"

/* How many extents a search steps over. Only a pool that is cut up anew all the time needs many. */
enum { SEARCH_LIMIT = 256 };

typedef struct AllocationExtent {
    Place start;
    Place end;
    Place reach; /* the highest end of this and all earlier extents */
    size_t first;
    size_t count;
} Extent;

/* 0 if the sizes are nonsense. */
static uint64_t block_bytes(const Access *block)
{
    uint64_t row_bytes = MAX(block->width_bytes, block->pitch_bytes);
    uint64_t size_bytes;
    if (__builtin_mul_overflow(row_bytes, MAX(block->height, 1), &size_bytes) ||
        __builtin_mul_overflow(size_bytes, MAX(block->depth, 1), &size_bytes))
        return 0;
    return size_bytes < PLACE_LIMIT ? size_bytes : 0;
}

static void sort_allocations(Allocations *allocations)
{
    size_t count = allocations->all.count;
    Allocation *unsorted = allocations->all.items;
    SortItem *order = memory_zeroed(count, sizeof *order);
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < count; i++) {
            uint32_t id = pass ? order[i].id : (uint32_t)i;
            const Allocation *one = &unsorted[id];
            int64_t keys[] = {one->made_ns, (int64_t)one->end, (int64_t)one->start};
            order[i] = (SortItem){keys[pass], id};
        }
        sort_items(order, count);
    }
    allocations->all.items = memory_zeroed(count, sizeof *unsorted);
    allocations->all.capacity = count;
    for (size_t i = 0; i < count; i++)
        allocations->all.items[i] = unsorted[order[i].id];
    free(unsorted);
    free(order);
}

static void list_extents(Allocations *allocations)
{
    Extent last = {0};
    for (size_t i = 0; i < allocations->all.count; i++) {
        const Allocation *one = &allocations->all.items[i];
        if (!i || one->start != last.start || one->end != last.end) {
            last = (Extent){one->start, one->end, MAX(last.reach, one->end), i, 0};
            ARRAY_PUSH(allocations->extents, last);
        }
        allocations->extents.items[allocations->extents.count - 1].count++;
    }
}

static Allocation *last_made(const Allocations *allocations, const Extent *extent, int64_t time_ns)
{
    Allocation *run = allocations->all.items + extent->first;
    size_t low = 0;
    for (size_t high = extent->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (run[middle].made_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &run[low - 1] : NULL;
}

static Allocation *find(const Allocations *allocations, Place place, int64_t time_ns)
{
    const Extent *extents = allocations->extents.items;
    size_t low = 0;
    for (size_t high = allocations->extents.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (extents[middle].start <= place)
            low = middle + 1;
        else
            high = middle;
    }
    Allocation *best = NULL;
    for (size_t i = low; i-- > 0 && extents[i].reach > place && low - i <= SEARCH_LIMIT;) {
        Allocation *one =
            extents[i].end > place ? last_made(allocations, &extents[i], time_ns) : NULL;
        if (one && (!best || one->made_ns > best->made_ns))
            best = one;
        if (one && one == best && one->freeing_call && one->freed_ns >= time_ns)
            break; /* known to be live, so no other is */
    }
    return best;
}

void allocations_index(Allocations *allocations, const Trace *trace)
{
    *allocations = (Allocations){0};
    ARRAY(Id) frees = {0};
    TABLE_EACH (call, trace->calls) {
        const CallForm *form = trace_call_form(trace, call);
        if (form->kind < CALL_ALLOC || form->kind > CALL_HOST_UNREGISTER || form->result ||
            !form->access_count || form->flags & CALL_CAPTURED)
            continue;
        const Access *block = &trace->accesses.rows[form->first_access];
        Place start = place_in_call(trace, form, block->address);
        if (form->kind == CALL_FREE || form->kind == CALL_HOST_UNREGISTER)
            ARRAY_PUSH(frees, call);
        else if (start && block_bytes(block))
            ARRAY_PUSH(allocations->all,
                       (Allocation){start, start + block_bytes(block),
                                    trace->calls.rows[call].end_ns, INT64_MAX, call, 0});
    }
    sort_allocations(allocations);
    list_extents(allocations);

    for (size_t i = 0; i < frees.count; i++) {
        const CallForm *form = trace_call_form(trace, frees.items[i]);
        Place start = place_in_call(trace, form, trace->accesses.rows[form->first_access].address);
        int64_t time_ns = trace->calls.rows[frees.items[i]].start_ns;
        Allocation *freed = find(allocations, start, time_ns);
        if (freed && freed->start == start && time_ns < freed->freed_ns) {
            freed->freed_ns = time_ns;
            freed->freeing_call = frees.items[i];
        }
    }
    free(frees.items);
}

void allocations_free(Allocations *allocations)
{
    free(allocations->all.items);
    free(allocations->extents.items);
    *allocations = (Allocations){0};
}

const Allocation *allocations_find(const Allocations *allocations, Place place, int64_t time_ns)
{
    return find(allocations, place, time_ns);
}

const Allocation *allocations_find_live(const Allocations *allocations, Place place,
                                        int64_t time_ns)
{
    const Allocation *found = find(allocations, place, time_ns);
    return found && found->freed_ns >= time_ns ? found : NULL;
}

/* Ranges, whose beginning and end may come as records of their own. */
#include "collect/tracee.h"

static void begin(Tracee *tracee, uint64_t scope, Range range)
{
    if (!tracee->vacant_range) {
        ARRAY_PUSH(tracee->open_ranges, (struct OpenRange){0});
        tracee->vacant_range = (uint32_t)tracee->open_ranges.count;
    }
    uint32_t slot = tracee->vacant_range;
    struct OpenRange *open = &tracee->open_ranges.items[slot - 1];
    tracee->vacant_range = open->outer;
    *open = (struct OpenRange){range, (uint32_t)map_get(&tracee->open_scopes, scope), true};
    map_put(&tracee->open_scopes, scope, slot);
}

static void add(Tracee *tracee, Range range, int64_t end_ns)
{
    range.end_ns = MAX(end_ns, range.start_ns);
    TABLE_ADD(tracee->trace->ranges, range);
}

static void end(Tracee *tracee, uint64_t scope, int64_t end_ns)
{
    uint32_t slot = (uint32_t)map_get(&tracee->open_scopes, scope);
    if (!slot)
        return; /* it began before the window opened */
    struct OpenRange *open = &tracee->open_ranges.items[slot - 1];
    add(tracee, open->range, end_ns);
    map_put(&tracee->open_scopes, scope, open->outer);
    *open = (struct OpenRange){.outer = tracee->vacant_range};
    tracee->vacant_range = slot;
}

void ranges_take(Tracee *tracee, const SpoolRange *record)
{
    int64_t end_ns = tracee_time(tracee, record->end_ns);
    if (record->part == SPOOL_RANGE_END) {
        end(tracee, record->scope, end_ns);
        return;
    }
    Range range = {.start_ns = tracee_time(tracee, record->start_ns),
                   .kind = record->kind,
                   .name = trace_intern_text(tracee->trace, identities_text(tracee, record->name)),
                   .thread = identities_thread(tracee, record->head.tid)};
    if (record->part == SPOOL_RANGE_BEGIN)
        begin(tracee, record->scope, range);
    else
        add(tracee, range, end_ns);
}

void ranges_close_all(Tracee *tracee, int64_t end_ns)
{
    for (size_t i = 0; i < tracee->open_ranges.count; i++)
        if (tracee->open_ranges.items[i].open)
            add(tracee, tracee->open_ranges.items[i].range, end_ns);
}

#include "formats/spans.h"

#include "base/memory.h"

SortItem *spans_in_order(const AnyTable *table, size_t row_bytes, SpanRank rank,
                         const void *context)
{
    Id count = table->count;
    SortItem *items = memory_resize(NULL, count, sizeof *items);
    for (Id i = 0; i < count; i++)
        items[i] = (SortItem){spans_at(table, row_bytes, i + 1)->start_ns, i + 1};
    sort_items(items, count);
    for (Id first = 0, end = 1; first < count; first = end++) {
        while (end < count && items[end].key == items[first].key)
            end++;
        if (end - first == 1)
            continue;
        for (Id i = first; i < end; i++)
            items[i].key = rank ? rank(context, items[i].id)
                                : -spans_at(table, row_bytes, items[i].id)->end_ns;
        sort_items(items + first, end - first);
    }
    return items;
}

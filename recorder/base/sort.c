#include "base/sort.h"

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 64 };

static void insertion_sort(SortItem *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        SortItem item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static size_t digit_of(SortItem item, int64_t least, int shift)
{
    return ((uint64_t)item.key - (uint64_t)least) >> shift & (DIGITS - 1);
}

void sort_items(SortItem *items, size_t count)
{
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return;
    }
    bool sorted = true;
    int64_t least = items[0].key, most = least;
    for (size_t i = 1; i < count; i++) {
        sorted &= items[i - 1].key <= items[i].key;
        least = MIN(least, items[i].key);
        most = MAX(most, items[i].key);
    }
    if (sorted)
        return;

    uint64_t spread = (uint64_t)most - (uint64_t)least;
    SortItem *spare = memory_resize(NULL, count, sizeof *spare), *from = items, *to = spare;
    for (int shift = 0; shift < 64 && spread >> shift; shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[digit_of(from[i], least, shift) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[digit_of(from[i], least, shift)]++] = from[i];
        SortItem *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}

size_t sort_count_through(const SortItem *items, size_t count, int64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (items[middle].key <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

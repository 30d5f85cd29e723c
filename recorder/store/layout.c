#include "store/layout.h"

const Layout *layout_at(size_t index)
{
    const Layout *const lists[] = {recording_layouts, results_layouts, summary_layouts};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Layout *layout = lists[i]; layout->name; layout++)
            if (index-- == 0)
                return layout;
    return NULL;
}

size_t layout_count(void)
{
    size_t count = 0;
    while (layout_at(count))
        count++;
    return count;
}

size_t layout_column_count(const Layout *layout)
{
    size_t count = 0;
    while (layout->columns[count].name)
        count++;
    return count;
}

size_t layout_index(size_t table_offset)
{
    size_t index = 0;
    while (layout_at(index)->offset != table_offset)
        index++;
    return index;
}

/* What a process has allocated at the moment, to tell pointers from other numbers. */
#include <string.h>

#include "collect/tracee.h"

/* Keys are negated, so that the falling addresses that CUDA hands out append to the array. */
static int64_t key_of(uint64_t address)
{
    return -(int64_t)(address & INT64_MAX);
}

/* The index of the block that starts at or below `address`; their count if there is none. */
static size_t index_below(const Blocks *blocks, uint64_t address)
{
    return sort_count_through(blocks->starts.items, blocks->starts.count, key_of(address) - 1);
}

static const struct Block *block_at(const Blocks *blocks, size_t index, uint64_t address)
{
    const struct Block *block =
        index < blocks->starts.count ? &blocks->slots.items[blocks->starts.items[index].id] : NULL;
    return block && address < block->end ? block : NULL;
}

MemoryKind blocks_find(const Blocks *blocks, uint64_t address)
{
    const struct Block *block = block_at(blocks, index_below(blocks, address), address);
    return block ? block->memory : MEMORY_UNKNOWN;
}

MemoryKind blocks_remove(Blocks *blocks, uint64_t address)
{
    size_t index = index_below(blocks, address);
    const struct Block *block = block_at(blocks, index, address);
    if (!block)
        return MEMORY_UNKNOWN;
    SortItem *item = &blocks->starts.items[index];
    ARRAY_PUSH(blocks->vacant, item->id);
    memmove(item, item + 1, (--blocks->starts.count - index) * sizeof *item);
    return block->memory;
}

void blocks_add(Blocks *blocks, const Access *block)
{
    uint64_t size_bytes =
        block->pitch_bytes ? block->pitch_bytes * block->height : block->width_bytes;
    if (size_bytes == 0)
        return;
    blocks_remove(blocks, block->address); /* one whose context was destroyed */
    if (blocks->vacant.count == 0) {
        ARRAY_PUSH(blocks->vacant, (uint32_t)blocks->slots.count);
        ARRAY_PUSH(blocks->slots, (struct Block){0});
    }
    uint32_t id = blocks->vacant.items[--blocks->vacant.count];
    blocks->slots.items[id] = (struct Block){block->address + size_bytes, block->memory};

    size_t index = index_below(blocks, block->address);
    ARRAY_RESERVE(blocks->starts, blocks->starts.count + 1);
    SortItem *item = &blocks->starts.items[index];
    memmove(item + 1, item, (blocks->starts.count++ - index) * sizeof *item);
    *item = (SortItem){key_of(block->address), id};
}

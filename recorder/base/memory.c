#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ARENA_BLOCK_BYTES = 64 * 1024 };

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t size_bytes;
    char bytes[];
} ArenaBlock;

void memory_exhausted(void)
{
    fputs("streamscope: out of memory; free some, or work on a shorter trace\n", stderr);
    _exit(2);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_zeroed(size_t count, size_t size_bytes)
{
    return checked(calloc(MAX(count, 1), size_bytes));
}

void *memory_resize(void *block, size_t count, size_t size_bytes)
{
    return checked(reallocarray(block, MAX(count, 1), size_bytes));
}

char *memory_copy_text(const char *text)
{
    return checked(strdup(text));
}

void *memory_grow(void *block, size_t *capacity, size_t needed, size_t size_bytes)
{
    size_t doubled = MAX(*capacity * 2, 8);
    *capacity = MAX(needed, doubled);
    return memory_resize(block, *capacity, size_bytes);
}

void *arena_alloc(Arena *arena, size_t size_bytes)
{
    size_bytes = (size_bytes + 7) & ~(size_t)7;
    if (!arena->blocks || arena->blocks->size_bytes - arena->used_bytes < size_bytes) {
        size_t block_bytes = MAX(size_bytes, ARENA_BLOCK_BYTES);
        ArenaBlock *block = memory_zeroed(1, sizeof *block + block_bytes);
        block->next = arena->blocks;
        block->size_bytes = block_bytes;
        *arena = (Arena){.blocks = block};
    }
    void *start = arena->blocks->bytes + arena->used_bytes;
    arena->used_bytes += size_bytes;
    return start;
}

void arena_free(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->used_bytes = 0;
}

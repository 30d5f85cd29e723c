/* A hash map from 64-bit keys to non-zero 64-bit values. Zero is the empty map. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t value; /* 0 marks a free slot */
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t capacity;
    size_t count;
} Map;

/* Returns 0 if `key` is absent. */
uint64_t map_get(const Map *map, uint64_t key);

/* Sets the value of `key`; a value of 0 removes it. */
void map_put(Map *map, uint64_t key, uint64_t value);

void map_free(Map *map);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif

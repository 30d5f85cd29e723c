/* Hashing. Header-only, so the injected library can use it too. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#ifndef __clang_analyzer__ /* the analyzer would spend its time inside xxHash */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* XXH3: the same on every machine and release, so traces may store it. */
static inline uint64_t hash_bytes(const void *bytes, size_t size_bytes)
{
    return XXH3_64bits(bytes, size_bytes);
}

#endif

/* cmocka with the headers that it needs first, and seeded random numbers. */
#ifndef SUPPORT_UNIT_H
#define SUPPORT_UNIT_H

#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* From 0 to `limit` - 1. Any seed will do. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    assert(limit > 0);
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed ^ *seed >> 29) * 0x9e3779b97f4a7c15U / 256 % limit;
}

#endif

/* What the kernels should compute, worked out on the CPU. */
#ifndef HARNESS_EXPECTED_H
#define HARNESS_EXPECTED_H

#include "kernels.h"

#include <stdbool.h>

/* Some number of passes of launch_scramble, as one step. */
typedef struct {
    uint32_t factor;
    uint32_t addends[KEY_COUNT];
} Scrambler;

Scrambler scrambler_make(unsigned rounds, unsigned passes);
uint32_t scrambler_apply(const Scrambler *scrambler, uint32_t word, unsigned index);

/* What launch_fill writes. */
uint32_t pattern_word(uint32_t seed, unsigned index);
void pattern_fill(uint32_t *words, unsigned count, uint32_t seed);

/* Whether `words` is the pattern of `seed` after `passes` of launch_scramble. */
bool is_scrambled(const uint32_t *words, unsigned count, uint32_t seed, unsigned rounds,
                  unsigned passes);

/* Whether `totals` is what one launch_fold of the pattern of `seed` adds to zero. */
bool is_folded(const uint32_t *totals, unsigned count, uint32_t seed, unsigned rounds);

#endif

#include "expected.h"

#include <string.h>

/* x -> factor * x + addend, modulo 2^32 */
typedef struct {
    uint32_t factor;
    uint32_t addend;
} Affine;

static Affine affine_then(Affine first, Affine second)
{
    return (Affine){second.factor * first.factor, second.factor * first.addend + second.addend};
}

static Affine affine_repeat(Affine step, unsigned times)
{
    Affine whole = {1, 0};
    for (; times > 0; times /= 2) {
        if (times % 2)
            whole = affine_then(whole, step);
        step = affine_then(step, step);
    }
    return whole;
}

Scrambler scrambler_make(unsigned rounds, unsigned passes)
{
    const Affine generator = affine_repeat((Affine){KEY_FACTOR, KEY_INCREMENT}, rounds);
    const Affine with_key_one = affine_repeat((Affine){SCRAMBLE_FACTOR, 1}, passes);
    Scrambler scrambler = {.factor = with_key_one.factor};
    for (uint32_t k = 0; k < KEY_COUNT; k++)
        scrambler.addends[k] = with_key_one.addend * (generator.factor * k + generator.addend);
    return scrambler;
}

uint32_t scrambler_apply(const Scrambler *scrambler, uint32_t word, unsigned index)
{
    return scrambler->factor * word + scrambler->addends[index % KEY_COUNT];
}

uint32_t pattern_word(uint32_t seed, unsigned index)
{
    return seed + index * PATTERN_STRIDE;
}

void pattern_fill(uint32_t *words, unsigned count, uint32_t seed)
{
    for (unsigned i = 0; i < count; i++)
        words[i] = pattern_word(seed, i);
}

bool is_scrambled(const uint32_t *words, unsigned count, uint32_t seed, unsigned rounds,
                  unsigned passes)
{
    const Scrambler scrambler = scrambler_make(rounds, passes);
    for (unsigned i = 0; i < count; i++) {
        if (words[i] != scrambler_apply(&scrambler, pattern_word(seed, i), i))
            return false;
    }
    return true;
}

bool is_folded(const uint32_t *totals, unsigned count, uint32_t seed, unsigned rounds)
{
    const Scrambler scrambler = scrambler_make(rounds, 1);
    uint32_t expected[KEY_COUNT] = {0};
    for (unsigned i = 0; i < count; i++)
        expected[i % KEY_COUNT] += scrambler_apply(&scrambler, pattern_word(seed, i), i);
    return memcmp(totals, expected, sizeof expected) == 0;
}

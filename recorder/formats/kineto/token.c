#include "formats/kineto/token.h"

#include <string.h>

#include "base/memory.h"

/* Reads \uXXXX if it is at `*at`, and moves past it. */
static bool take_code_unit(const char **at, const char *end, uint32_t *unit)
{
    char digits[5] = "";
    if (end - *at < 6 || memcmp(*at, "\\u", 2) != 0 ||
        strspn(memcpy(digits, *at + 2, 4), "0123456789abcdefABCDEF") < 4)
        return false;
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    *at += 6;
    return true;
}

static void add_utf8(Text *text, uint32_t code)
{
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t trailing = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4];
    for (size_t i = trailing; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[trailing] | code);
    text_add_bytes(text, bytes, trailing + 1);
}

/* Adds what the escape at `at` stands for, and returns its end; NULL if it is not one of JSON's. */
static const char *add_escape(Text *text, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t code, low;
    if (take_code_unit(&at, end, &code)) {
        const char *next = at;
        if (code >> 10 == 0xd800 >> 10 && take_code_unit(&next, end, &low) &&
            low >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at = next;
        }
        add_utf8(text, code);
        return at;
    }
    const char *letter = end - at >= 2 && at[1] ? strchr(letters, at[1]) : NULL;
    if (letter)
        text_add_bytes(text, &meanings[letter - letters], 1);
    return letter ? at + 2 : NULL;
}

void token_text(Token token, size_t limit, Text *text)
{
    const char *at = token.bytes, *end = at + token.length;
    text->length = 0;
    for (const char *escape;
         text->length < limit && (escape = memchr(at, '\\', (size_t)(end - at)));) {
        text_add_bytes(text, at, (size_t)(escape - at));
        at = add_escape(text, escape, end);
        if (!at) { /* a Windows path: none of its backslashes is an escape */
            text->length = 0;
            at = token.bytes;
            break;
        }
    }
    text_add_bytes(text, at,
                   text->length < limit ? MIN((size_t)(end - at), limit - text->length) : 0);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns false once there are 19. */
static bool add_digit(uint64_t *digits, char digit)
{
    if (*digits >= 1000000000000000000)
        return false;
    *digits = *digits * 10 + (uint64_t)(digit - '0');
    return true;
}

/* Digit by digit, because times have 19 of them, which is more than a double keeps. */
bool token_number(Token token, int decimals, int64_t *value)
{
    const char *at = token.bytes, *end = at + token.length;
    bool negative = at < end && *at == '-';
    uint64_t digits = 0;
    int scale = decimals;
    for (at += negative; at < end && is_digit(*at); at++)
        scale += !add_digit(&digits, *at);
    if (at < end && *at == '.')
        for (at++; at < end && is_digit(*at); at++)
            scale -= add_digit(&digits, *at);
    if (at == token.bytes + negative || (at < end && *at != 'e' && *at != 'E'))
        return false;
    if (at < end) {
        char exponent[6] = "";
        memcpy(exponent, at + 1, MIN((size_t)(end - at - 1), sizeof exponent - 1));
        scale += (int)strtol(exponent, NULL, 10);
    }
    for (; scale < 0 && digits; scale++)
        digits = (digits + (scale == -1 ? 5 : 0)) / 10;
    for (; scale > 0 && digits; scale--)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return false;
    if (digits > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

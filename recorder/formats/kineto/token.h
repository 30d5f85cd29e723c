/* One JSON value as it stands in the file, and what it means. */
#ifndef FORMATS_KINETO_TOKEN_H
#define FORMATS_KINETO_TOKEN_H

#include <stdint.h>

#include "base/text.h"

/* A string without its quotes, or a bare word such as a number. */
typedef struct {
    const char *bytes;
    size_t length;
    bool quoted;
} Token;

/* Replaces `text` with at most `limit` bytes of the token, its escapes undone. */
void token_text(Token token, size_t limit, Text *text);

/* The number times 10 to the power `decimals`, exactly, or false if it is none or too large. */
bool token_number(Token token, int decimals, int64_t *value);

#endif

#include "formats/kineto/scanner.h"

#include <string.h>

#include "base/units.h"

enum { NESTING_LIMIT = 128, TOKEN_LIMIT_BYTES = 16 << 20 };

enum { SPACE = 1, ENDS_WORD = 2 };
static const unsigned char classes[256] = {
    [' '] = SPACE | ENDS_WORD,  ['\n'] = SPACE | ENDS_WORD, ['\r'] = SPACE | ENDS_WORD,
    ['\t'] = SPACE | ENDS_WORD, [','] = ENDS_WORD,          [':'] = ENDS_WORD,
    ['"'] = ENDS_WORD,          ['{'] = ENDS_WORD,          ['}'] = ENDS_WORD,
    ['['] = ENDS_WORD,          [']'] = ENDS_WORD,          [0] = ENDS_WORD};

static bool stop(Scanner *scanner)
{
    scanner->failed = true;
    scanner->at = scanner->end;
    return false;
}

static bool expected(Scanner *scanner, const char *what)
{
    if (scanner->failed)
        return false;
    Quantity offset =
        units_count(scanner->window_offset + (uint64_t)(scanner->at - scanner->window.bytes));
    if (scanner->at == scanner->end)
        error_set(scanner->err, "%s is cut short: its JSON ends after %s bytes; copy it again",
                  scanner->path, offset.text);
    else
        error_set(scanner->err, "%s is not valid JSON: expected %s after %s bytes, at '%.*s'",
                  scanner->path, what, offset.text, (int)strnlen(scanner->at, 40), scanner->at);
    return stop(scanner);
}

/* Adds to the window, and drops what is before `at`. Returns false at the end of the file. */
__attribute__((cold)) static bool extend(Scanner *scanner)
{
    Text *window = &scanner->window;
    size_t kept = (size_t)(scanner->end - scanner->at), length;
    const char *bytes;
    if (scanner->failed || !chunks_next(scanner->chunks, &bytes, &length, scanner->err))
        return stop(scanner);
    if (kept > TOKEN_LIMIT_BYTES) {
        error_set(scanner->err, "%s is not a trace: it has a JSON value of over %s", scanner->path,
                  units_size(TOKEN_LIMIT_BYTES).text);
        return stop(scanner);
    }
    scanner->window_offset += window->length - kept;
    memmove(window->bytes, scanner->at, kept);
    window->length = kept;
    bool decoded = decoder_add(&scanner->decoder, window, bytes, length);
    scanner->at = window->bytes;
    scanner->end = window->bytes + window->length;
    if (decoded)
        return length > 0;
    error_set(scanner->err, "%s is not in the encoding that it begins in; save it as UTF-8",
              scanner->path);
    return stop(scanner);
}

/* The next byte that is not white space; 0 at the end. */
static inline char peek(Scanner *scanner)
{
    for (;;) {
        const char *at = scanner->at;
        while (classes[(unsigned char)*at] & SPACE)
            at++;
        scanner->at = at;
        if (*at || at < scanner->end || !extend(scanner))
            return *scanner->at;
    }
}

static inline bool accept(Scanner *scanner, char byte)
{
    bool found = peek(scanner) == byte;
    scanner->at += found;
    return found;
}

/* Whether a quote, `offset` bytes into the token, is one that a name failed to escape. The quote
 * that ends a value stands before a comma, a bracket or a line's end; a colon shows damage. */
__attribute__((cold)) static bool is_inner_quote(Scanner *scanner, size_t offset)
{
    do
        offset += strspn(scanner->at + offset, " \t");
    while (scanner->at + offset == scanner->end && extend(scanner));
    return !scanner->failed && !strchr(",}]:\r\n", scanner->at[offset]);
}

static inline Token take_string(Scanner *scanner, bool is_value)
{
    for (size_t offset = 1;;) {
        const char *from = scanner->at + offset;
        const char *quote = memchr(from, '"', (size_t)(scanner->end - from));
        if (!quote) {
            offset = (size_t)(scanner->end - scanner->at);
            if (extend(scanner))
                continue;
            scanner->at = scanner->end;
            expected(scanner, "a quote");
            return (Token){.bytes = ""};
        }
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        offset = (size_t)(quote + 1 - scanner->at);
        if ((quote - escapes) % 2 ||
            (is_value && quote[1] != ',' && is_inner_quote(scanner, offset)))
            continue;
        if (scanner->failed)
            return (Token){.bytes = ""};
        scanner->at += offset;
        return (Token){scanner->at - offset + 1, offset - 2, true};
    }
}

static inline Token take_word(Scanner *scanner)
{
    size_t length = 0;
    do {
        while (!(classes[(unsigned char)scanner->at[length]] & ENDS_WORD))
            length++;
    } while (scanner->at + length == scanner->end && extend(scanner));
    if (scanner->failed)
        return (Token){.bytes = ""};
    scanner->at += length;
    return (Token){scanner->at - length, length, false};
}

/* The colon after a key is taken with its value, so that the key stays in the window until then. */
static inline char peek_value(Scanner *scanner)
{
    if (scanner->after_key && !accept(scanner, ':'))
        expected(scanner, "a colon");
    scanner->after_key = false;
    return peek(scanner);
}

bool scanner_enter(Scanner *scanner, char bracket)
{
    if (peek_value(scanner) != bracket)
        return false;
    if (++scanner->depth > NESTING_LIMIT) {
        error_set(scanner->err, "%s is not a trace: its JSON nests deeper than %d levels",
                  scanner->path, NESTING_LIMIT);
        return stop(scanner);
    }
    scanner->at++;
    scanner->after_value = false;
    return true;
}

static inline bool next_member(Scanner *scanner, char closer)
{
    bool parted = !scanner->after_value || accept(scanner, ',');
    if (accept(scanner, closer)) {
        scanner->depth--;
        scanner->after_value = true;
        return false;
    }
    return parted || expected(scanner, "a comma");
}

bool scanner_next_key(Scanner *scanner, Token *key)
{
    if (!next_member(scanner, '}'))
        return false;
    if (*scanner->at != '"')
        return expected(scanner, "a key in quotes");
    *key = take_string(scanner, false);
    scanner->after_key = true;
    return true;
}

bool scanner_next_item(Scanner *scanner)
{
    return next_member(scanner, ']');
}

Token scanner_value(Scanner *scanner)
{
    char first = peek_value(scanner);
    Token token = {.bytes = ""};
    if (first == '"') {
        token = take_string(scanner, true);
    } else if (first == '{') {
        for (scanner_enter(scanner, first); scanner_next_key(scanner, &(Token){0});)
            scanner_value(scanner);
    } else if (first == '[') {
        for (scanner_enter(scanner, first); scanner_next_item(scanner);)
            scanner_value(scanner);
    } else {
        token = take_word(scanner);
    }
    scanner->after_value = true;
    return token;
}

bool scanner_open(Scanner *scanner, const char *path, Progress *progress, Error *err)
{
    *scanner = (Scanner){.chunks = chunks_open(path, progress, err), .path = path, .err = err};
    if (!scanner->chunks)
        return false;
    text_add(&scanner->window, "");
    scanner->at = scanner->end = scanner->window.bytes;
    return true;
}

bool scanner_close(Scanner *scanner)
{
    peek(scanner);
    if (scanner->at < scanner->end)
        expected(scanner, "the end of the file");
    chunks_close(scanner->chunks);
    decoder_free(&scanner->decoder);
    text_free(&scanner->window);
    return !scanner->failed;
}

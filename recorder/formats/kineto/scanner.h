/* Reads the JSON that PyTorch's profiler really writes, a value at a time.
 *
 * The profiler prints names without escaping them, so its files hold raw control characters, bytes
 * that are not UTF-8, quotes, Windows paths with single backslashes, and bare words for numbers.
 * JSON libraries refuse these. Most of a trace is also of no use to us, and is only skipped here.
 *
 * A token is valid until the next call. After a failure every function finds nothing, so loops end,
 * and scanner_close() says why. */
#ifndef FORMATS_KINETO_SCANNER_H
#define FORMATS_KINETO_SCANNER_H

#include "base/decoder.h"
#include "formats/kineto/chunks.h"
#include "formats/kineto/token.h"

typedef struct {
    const char *at;
    const char *end; /* of the window, where a zero byte stands */
    Text window;
    uint64_t window_offset; /* in the unpacked file, as UTF-8 */
    int depth;
    bool after_key;
    bool after_value;
    bool failed;
    Chunks *chunks;
    Decoder decoder;
    const char *path;
    Error *err;
} Scanner;

/* `path` and `err` must outlive the scanner. On failure there is nothing to close. */
bool scanner_open(Scanner *scanner, const char *path, Progress *progress, Error *err);

/* Returns whether the file was one whole value. */
bool scanner_close(Scanner *scanner);

/* Steps into the next value if it begins with `bracket`, '{' or '['. */
bool scanner_enter(Scanner *scanner, char bracket);

/* Each moves to the next member, whose value the caller must then take, or steps out. */
bool scanner_next_key(Scanner *scanner, Token *key);
bool scanner_next_item(Scanner *scanner);

/* Takes the next value. An object or an array is skipped, and gives an empty token. */
Token scanner_value(Scanner *scanner);

#endif

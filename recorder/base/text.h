/* Building text, and making text from a trace safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* A growing string. Zero is the empty text. */
typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
} Text;

/* Never NULL; valid until the text changes. */
const char *text_string(const Text *text);
void text_add_bytes(Text *text, const char *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds `string` with control characters and bytes that are not UTF-8 spelled as \xNN, so that it
 * cannot steer a terminal. */
void text_add_printable(Text *text, const char *string);

void text_clear(Text *text);
void text_free(Text *text);

/* The length of the well-formed UTF-8 character at `string`, or 0 if there is none. */
size_t text_character_length(const char *string);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

/* The part of `path` after its last slash. */
const char *text_base_name(const char *path);

#endif

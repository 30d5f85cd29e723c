#include "model/keep.h"

#include <stdio.h>
#include <string.h>

const char *keep_text(Arena *arena, const char *text)
{
    size_t size_bytes = strlen(text) + 1;
    return memcpy(arena_alloc(arena, size_bytes), text, size_bytes);
}

const char *keep_vprintf(Arena *arena, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        memory_exhausted();
    const char *kept = keep_text(arena, text);
    free(text);
    return kept;
}

const char *keep_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = keep_vprintf(arena, format, arguments);
    va_end(arguments);
    return kept;
}

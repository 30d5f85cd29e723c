/* Strings that live as long as an arena. */
#ifndef MODEL_KEEP_H
#define MODEL_KEEP_H

#include <stdarg.h>

#include "base/memory.h"

const char *keep_text(Arena *arena, const char *text);
const char *keep_printf(Arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *keep_vprintf(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

#endif

/* Text for people: colour and wrapping on a terminal, plain lines anywhere else. Everything that
 * goes through here is escaped, so text from a trace cannot steer the terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD } Style;

typedef struct {
    FILE *out;
    bool interactive; /* a terminal, and not a dumb one */
    bool colour;      /* interactive, and NO_COLOR is unset or empty */
    size_t width;     /* in columns: COLUMNS, else the terminal's, else 0 for no limit */
} Terminal;

Terminal terminal_of(FILE *out);

/* Part of a line. */
void terminal_put(const Terminal *terminal, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `string` padded to `columns`, or cut to fit with "...". */
void terminal_cell(const Terminal *terminal, Style style, const char *string, size_t columns);

void terminal_end_line(const Terminal *terminal);

/* Whole lines, each indented, broken at spaces to fit the width. */
void terminal_paragraph(const Terminal *terminal, Style style, size_t indent, const char *format,
                        ...) __attribute__((format(printf, 4, 5)));

/* The columns that `string` takes once escaped, counting one for each character. */
size_t terminal_columns(const char *string);

#endif

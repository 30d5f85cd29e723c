#include "cli/terminal.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum { NARROWEST = 40, WIDEST_PARAGRAPH = 110 };

Terminal terminal_of(FILE *out)
{
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR"), *given = getenv("COLUMNS");
    Terminal terminal = {.out = out};
    terminal.interactive = isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
    terminal.colour = terminal.interactive && !(no_colour && *no_colour);
    long width = given ? strtol(given, NULL, 10) : 0;
    struct winsize size;
    if (width <= 0 && ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    terminal.width = width > 0 ? (size_t)MAX(width, NARROWEST) : 0;
    return terminal;
}

static void write_styled(const Terminal *terminal, Style style, const char *bytes, size_t length)
{
    static const char *const codes[] = {"", "1", "2", "32", "1;33", "1;31"};
    bool styled = terminal->colour && style != STYLE_PLAIN;
    if (styled)
        fprintf(terminal->out, "\033[%sm", codes[style]);
    fwrite(bytes, 1, length, terminal->out);
    if (styled)
        fputs("\033[0m", terminal->out);
}

__attribute__((format(printf, 1, 0))) static Text printable(const char *format, va_list arguments)
{
    char *raw;
    if (vasprintf(&raw, format, arguments) < 0)
        memory_exhausted();
    Text text = {0};
    text_add_printable(&text, raw);
    free(raw);
    return text;
}

/* Steps over at most `*columns` characters of escaped text, and leaves the number that it took. */
static const char *advance(const char *at, size_t *columns)
{
    size_t taken = 0;
    for (; *at && taken < *columns; taken++)
        at += text_character_length(at);
    *columns = taken;
    return at;
}

size_t terminal_columns(const char *string)
{
    Text text = {0};
    text_add_printable(&text, string);
    size_t columns = text.length;
    advance(text_string(&text), &columns);
    text_free(&text);
    return columns;
}

void terminal_put(const Terminal *terminal, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Text text = printable(format, arguments);
    va_end(arguments);
    write_styled(terminal, style, text_string(&text), text.length);
    text_free(&text);
}

void terminal_cell(const Terminal *terminal, Style style, const char *string, size_t columns)
{
    Text text = {0};
    text_add_printable(&text, string);
    const char *start = text_string(&text);
    size_t used = columns;
    const char *end = advance(start, &used);
    bool cut = *end && columns > 3;
    if (cut) {
        size_t kept = columns - 3;
        end = advance(start, &kept);
    }
    write_styled(terminal, style, start, (size_t)(end - start));
    fprintf(terminal->out, "%s%*s", cut ? "..." : "", (int)(columns - used), "");
    text_free(&text);
}

void terminal_end_line(const Terminal *terminal)
{
    fputc('\n', terminal->out);
}

void terminal_paragraph(const Terminal *terminal, Style style, size_t indent, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    Text text = printable(format, arguments);
    va_end(arguments);
    size_t room = terminal->width ? MIN(terminal->width, WIDEST_PARAGRAPH) - indent : text.length;
    for (const char *line = text_string(&text); *line;) {
        size_t columns = room;
        const char *end = advance(line, &columns);
        if (*end) {
            /* A word longer than a line, such as a path, stays whole. */
            const char *space = memrchr(line, ' ', (size_t)(end - line) + 1);
            if (space && space > line && isdigit((unsigned char)space[-1])) /* keeps its unit */
                space = memrchr(line, ' ', (size_t)(space - line));
            end = space && space > line ? space : end + strcspn(end, " ");
        }
        fprintf(terminal->out, "%*s", (int)indent, "");
        write_styled(terminal, style, line, (size_t)(end - line));
        terminal_end_line(terminal);
        line = end + strspn(end, " ");
    }
    text_free(&text);
}

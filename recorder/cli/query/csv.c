/* A header and a line for each row. NULL is an empty field, and the empty text is "". */
#include <string.h>

#include "cli/query/cells.h"
#include "cli/query/printers.h"

static bool is_formula(const char *text)
{
    if (text[0] == '+' || text[0] == '-')
        return text[1 + strspn(text + 1, "0123456789.")] != '\0';
    return text[0] && strchr("=@\t\r", text[0]);
}

static void add_text(const Rows *rows, Text *line, const char *text, size_t length)
{
    Text shown = {0};
    if (rows->terminal.interactive) {
        text_add_printable(&shown, text);
        text = text_string(&shown);
        length = shown.length;
    }
    bool quoted = length == 0 || strcspn(text, "\",\r\n") < length;
    if (quoted)
        text_add(line, "\"");
    if (!rows->exact && is_formula(text))
        text_add(line, "'");
    for (const char *quote; quoted && (quote = memchr(text, '"', length)); text = quote + 1) {
        text_add_bytes(line, text, (size_t)(quote - text));
        text_add(line, "\"\"");
        length -= (size_t)(quote - text) + 1;
    }
    text_add_bytes(line, text, length);
    if (quoted)
        text_add(line, "\"");
    text_free(&shown);
}

static void end_line(const Rows *rows, Text *line)
{
    text_add_bytes(line, "\n", 1);
    fwrite_unlocked(line->bytes, 1, line->length, rows->terminal.out);
    text_clear(line);
}

void print_csv(Rows *rows)
{
    int columns = query_column_count(rows->query);
    Text line = {0};
    for (int column = 0; column < columns; column++) {
        const char *name = query_column_name(rows->query, column);
        text_add_bytes(&line, ",", column > 0);
        add_text(rows, &line, name, strlen(name));
    }
    end_line(rows, &line);
    for (; rows->step == QUERY_ROW; rows_advance(rows)) {
        for (int column = 0; column < columns; column++) {
            QueryValue value = query_value(rows->query, column);
            text_add_bytes(&line, ",", column > 0);
            if (value.type == QUERY_TEXT)
                add_text(rows, &line, value.text, value.length);
            else if (value.type != QUERY_NULL)
                cells_add_exact(&line, value);
            else if (columns == 1) /* readers skip an empty line */
                text_add(&line, "\"\"");
        }
        end_line(rows, &line);
    }
    text_free(&line);
}

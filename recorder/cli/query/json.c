/* An array with an object for each row. */
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/query/printers.h"

/* Readers of JSON keep one member of a name, so a repeated `id` becomes `id:1`, as in SQLite. */
static Text *distinct_keys(const Query *query)
{
    Text *keys = memory_zeroed((size_t)query_column_count(query), sizeof *keys);
    for (int column = 0; column < query_column_count(query); column++) {
        const char *name = query_column_name(query, column);
        int repeats = 0;
        for (int before = 0; before < column; before++)
            repeats += strcmp(query_column_name(query, before), name) == 0;
        text_add(&keys[column], name);
        if (repeats)
            text_printf(&keys[column], ":%d", repeats);
    }
    return keys;
}

static void write_value(Json *json, const char *key, QueryValue value)
{
    if (value.type == QUERY_INTEGER)
        json_integer(json, key, value.integer);
    else if (value.type == QUERY_REAL)
        json_real(json, key, value.real);
    else if (value.type == QUERY_TEXT)
        json_bytes(json, key, value.text, value.length);
    else
        json_null(json, key);
}

void print_json(Rows *rows)
{
    int columns = query_column_count(rows->query);
    Text *keys = distinct_keys(rows->query);
    Json json = {.out = rows->terminal.out, .indented_depth = 1};
    json_begin_array(&json, NULL);
    for (; rows->step == QUERY_ROW; rows_advance(rows)) {
        json_begin_object(&json, NULL);
        for (int column = 0; column < columns; column++)
            write_value(&json, keys[column].bytes, query_value(rows->query, column));
        json_end_object(&json);
    }
    if (rows->step == QUERY_DONE) /* else it must not pass for the whole answer */
        json_end_array(&json);
    for (int column = 0; column < columns; column++)
        text_free(&keys[column]);
    free(keys);
}

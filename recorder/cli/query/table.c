/* Aligned columns, numbers to the right. */
#include <string.h>

#include "cli/query/cells.h"
#include "cli/query/printers.h"

enum {
    /* Rows are measured and printed this many at a time, so a result of any size streams. */
    PAGE_ROWS = 10000,
    PAGE_BYTES = 16 << 20,
    GAP = 2,
    NARROWEST_TEXT = 16,
    WIDEST_PADDING = 120, /* one huge name must not pad every line to its length */
};

typedef struct {
    Unit unit;
    size_t width;
    size_t least_width;
    bool has_text;
} TableColumn;

typedef struct {
    size_t start; /* in `texts` */
    size_t width;
} Cell;

typedef struct {
    Rows *rows;
    size_t column_count;
    TableColumn *columns;
    ARRAY(Cell) cells; /* row by row; the first page begins with the header */
    Text texts;        /* escaped, each ending in a zero */
    bool cut;
} Table;

static void end_cell(Table *table, size_t start)
{
    size_t width = 0;
    for (size_t i = start; i < table->texts.length; i++)
        width += (table->texts.bytes[i] & 0xc0) != 0x80;
    text_add_bytes(&table->texts, "", 1);
    TableColumn *column = &table->columns[table->cells.count % table->column_count];
    column->width = MAX(column->width, MIN(width, WIDEST_PADDING));
    ARRAY_PUSH(table->cells, (Cell){start, width});
}

static void add_header(Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = query_column_name(table->rows->query, (int)i);
        size_t start = table->texts.length;
        text_add_printable(&table->texts, name);
        end_cell(table, start);
        table->columns[i].unit = cells_unit_of(name);
        table->columns[i].least_width = MAX(table->columns[i].width, NARROWEST_TEXT);
    }
}

static void add_row(Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        QueryValue value = query_value(table->rows->query, (int)i);
        size_t start = table->texts.length;
        table->columns[i].has_text |= value.type == QUERY_TEXT;
        if (value.type == QUERY_TEXT)
            text_add_printable(&table->texts, value.text);
        else if (value.type != QUERY_NULL && table->rows->readable)
            cells_add_readable(&table->texts, value, table->columns[i].unit);
        else if (value.type != QUERY_NULL)
            cells_add_exact(&table->texts, value);
        end_cell(table, start);
    }
}

/* Narrows the widest columns of text until a line fits. Returns whether it had to. */
static bool fit_columns(Table *table)
{
    size_t room = table->rows->readable ? table->rows->terminal.width : 0, width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width += table->columns[i].width + (i ? GAP : 0);
    table->cut = room != 0;
    bool too_wide = room && width > room;
    for (; room && width > room; width--) {
        TableColumn *widest = NULL;
        for (TableColumn *at = table->columns; at < table->columns + table->column_count; at++)
            if (at->has_text && at->width > at->least_width &&
                (!widest || at->width > widest->width))
                widest = at;
        if (!widest)
            break;
        widest->width--;
    }
    return too_wide;
}

static void pad(FILE *out, size_t columns)
{
    while (columns--)
        putc_unlocked(' ', out);
}

/* A path says most at its end. */
static void print_path_end(FILE *out, const char *path, size_t dropped)
{
    for (dropped += strlen("..."); dropped > 0 && *path; dropped--)
        path += text_character_length(path);
    fprintf(out, "...%s", path);
}

static void print_row(const Table *table, const Cell *cells, Style style)
{
    const Terminal *terminal = &table->rows->terminal;
    size_t owed = 0; /* spaces, which are left off the end of a line */
    for (size_t i = 0; i < table->column_count; i++) {
        const TableColumn *column = &table->columns[i];
        const char *text = table->texts.bytes + cells[i].start;
        size_t spare = column->width - MIN(column->width, cells[i].width);
        owed += column->has_text ? 0 : spare;
        if (*text) {
            pad(terminal->out, owed);
            owed = 0;
        }
        bool too_long = table->cut && cells[i].width > column->width;
        if (too_long && *text == '/')
            print_path_end(terminal->out, text, cells[i].width - column->width);
        else if (too_long || style != STYLE_PLAIN)
            terminal_cell(terminal, style, text,
                          table->cut ? column->width - spare : cells[i].width);
        else
            fputs_unlocked(text, terminal->out);
        owed += GAP + (column->has_text ? spare : 0);
    }
    putc_unlocked('\n', terminal->out);
}

/* A line for each column of a single row. */
static void print_record(const Table *table)
{
    const Terminal *terminal = &table->rows->terminal;
    const Cell *names = table->cells.items, *values = names + table->column_count;
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width = MAX(width, names[i].width);
    for (size_t i = 0; i < table->column_count; i++) {
        terminal_cell(terminal, STYLE_BOLD, table->texts.bytes + names[i].start, width + GAP);
        fprintf(terminal->out, "%s\n", table->texts.bytes + values[i].start);
    }
}

void print_table(Rows *rows)
{
    size_t columns = (size_t)query_column_count(rows->query);
    Table table = {rows, columns, .columns = memory_zeroed(columns, sizeof(TableColumn))};
    add_header(&table);
    for (bool first = true; first || rows->step == QUERY_ROW; first = false) {
        size_t count = first;
        for (; rows->step == QUERY_ROW && count < PAGE_ROWS && table.texts.length < PAGE_BYTES;
             count++, rows_advance(rows))
            add_row(&table);
        if (fit_columns(&table) && first && count == 2 && rows->step != QUERY_ROW) {
            print_record(&table);
            break;
        }
        for (size_t i = 0; i < count; i++)
            print_row(&table, table.cells.items + i * columns,
                      first && i == 0 ? STYLE_BOLD : STYLE_PLAIN);
        table.cells.count = 0;
        text_clear(&table.texts);
    }
    free(table.columns);
    free(table.cells.items);
    text_free(&table.texts);
}

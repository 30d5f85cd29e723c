/* How the model's rows map to SQL tables. The reader and the writer both follow these, so a new
 * column is a struct field, a line here and a line in the schema. */
#ifndef STORE_LAYOUT_H
#define STORE_LAYOUT_H

#include "trace/trace.h"

typedef enum {
    COLUMN_U32,
    COLUMN_I32,
    COLUMN_I64,      /* any 64 bits */
    COLUMN_AMOUNT,   /* nanoseconds or bytes that get summed: an int64_t of at most 60 bits */
    COLUMN_TIME,     /* from 0 to TRACE_TIME_LIMIT_NS */
    COLUMN_DURATION, /* the field is an end; the column is that less the column before it */
    COLUMN_ID,       /* a row of the table at `target`, or NULL for 0 */
    COLUMN_LABEL,    /* an enum, stored as its label */
    COLUMN_CODE,     /* an enum, stored as its value, for tables with millions of rows */
    COLUMN_TEXT,
} ColumnType;

typedef struct {
    const char *name;
    ColumnType type;
    size_t offset;
    size_t target; /* the offset of a table in Trace */
    const char *const *labels;
} Column;

enum {
    LAYOUT_BULK = 1 << 0,    /* grows with the run; a report does without it */
    LAYOUT_REVISED = 1 << 1, /* rows may change after they are added */
    LAYOUT_COLUMN_LIMIT = 24,
};

typedef struct {
    const char *name;
    size_t offset; /* of the table in Trace */
    size_t row_bytes;
    unsigned flags;
    Column columns[LAYOUT_COLUMN_LIMIT]; /* after `id`, and ending in one with no name */
} Layout;

/* Each list ends in a layout with no name. */
extern const Layout recording_layouts[], results_layouts[], summary_layouts[];

/* All of the above in turn; NULL past the last. */
const Layout *layout_at(size_t index);
size_t layout_count(void);
size_t layout_column_count(const Layout *layout);

/* Where layout_at() has the table at this offset in Trace. */
size_t layout_index(size_t table_offset);

static inline AnyTable *layout_table(const Trace *trace, size_t offset)
{
    return (AnyTable *)((const char *)trace + offset);
}

/* Shorthands for the lists. `Row` must be defined as the row's type. */
#define LAYOUT_OF(sql_name, table) .name = (sql_name), offsetof(Trace, table), sizeof(Row)
#define FIELD(sql_name, column_type, field) \
    .name = (sql_name), .type = COLUMN_##column_type, .offset = offsetof(Row, field)
#define PLAIN(column_type, field) FIELD(#field, column_type, field)
#define LINK(field, table) FIELD(#field "_id", ID, field), .target = offsetof(Trace, table)
#define LABEL(field, list) FIELD(#field, LABEL, field), .labels = (list)
#define DURATION FIELD("duration_ns", DURATION, end_ns)

#endif

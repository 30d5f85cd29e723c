#include "store/reader.h"

#include <string.h>

#include "base/text.h"
#include "store/database.h"
#include "store/layout.h"
#include "trace/labels.h"

enum { PROGRESS_ROWS = 1 << 16 };

/* The table being read. Rows arrive through an aggregate function, which is faster than stepping.
 */
typedef struct {
    Trace *trace;
    const Layout *layout;
    AnyTable *table;
    uint64_t limits[LAYOUT_COLUMN_LIMIT]; /* the largest value that each column may hold */
    bool dropped[LAYOUT_COLUMN_LIMIT];    /* ids into a table that is not being read */
    Progress *progress;
} Scan;

typedef struct {
    sqlite3 *db;
    const char *path;
    ReadDepth depth;
    Id *counts; /* of rows, for each layout */
    Scan scan;
} Reader;

static bool damaged(const Reader *reader, const char *cause, Error *err)
{
    return error_set(err, "%s is damaged (%s); copy or record it again", reader->path, cause);
}

static bool is_read(const Reader *reader, const Layout *layout)
{
    return reader->depth == READ_ALL || !(layout->flags & LAYOUT_BULK);
}

static const char *copy_text(Trace *trace, sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    size_t length = text ? strnlen(text, TRACE_TEXT_LIMIT_BYTES) : 0;
    return length ? memcpy(arena_alloc(&trace->arena, length + 1), text, length) : "";
}

static bool read_column(Scan *scan, int index, sqlite3_value *source, char *row)
{
    const Column *column = &scan->layout->columns[index];
    void *field = row + column->offset;
    if (column->type == COLUMN_TEXT) {
        *(const char **)field = copy_text(scan->trace, source);
        return true;
    }
    int64_t value;
    if (column->type == COLUMN_LABEL) {
        const char *label = (const char *)sqlite3_value_text(source);
        value = label ? labels_find(column->labels, label) : -1;
    } else {
        value = sqlite3_value_int64(source);
    }
    switch (column->type) {
    case COLUMN_I32:
        *(int32_t *)field = (int32_t)value;
        return value >= INT32_MIN && value <= INT32_MAX;
    case COLUMN_AMOUNT:
        *(int64_t *)field = value;
        return value > -((int64_t)1 << 60) && value < (int64_t)1 << 60;
    case COLUMN_DURATION: {
        int64_t start_ns = *(const int64_t *)(row + column[-1].offset);
        if (value < 0 || value > TRACE_TIME_LIMIT_NS - start_ns)
            return false;
        *(int64_t *)field = start_ns + value;
        return true;
    }
    case COLUMN_I64:
    case COLUMN_TIME:
        *(int64_t *)field = value;
        break;
    default:
        *(uint32_t *)field = scan->dropped[index] ? 0 : (uint32_t)value;
    }
    return (uint64_t)value <= scan->limits[index];
}

static void reject_row(sqlite3_context *context, const Scan *scan, const char *column)
{
    Error cause;
    error_set(&cause, "row %u of %s has an impossible %s", scan->table->count + 1,
              scan->layout->name, column);
    sqlite3_result_error(context, cause.message, -1);
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    Scan *scan = sqlite3_user_data(context);
    AnyTable *table = scan->table;
    Id id = table->count + 1;
    if (sqlite3_value_int64(values[0]) != id) {
        reject_row(context, scan, "id");
        return;
    }
    if (id >= table->capacity)
        table_reserve(table, id, scan->layout->row_bytes);
    char *row =
        memset((char *)table->rows + id * scan->layout->row_bytes, 0, scan->layout->row_bytes);
    for (int i = 1; i < count; i++) {
        if (!read_column(scan, i - 1, values[i], row)) {
            reject_row(context, scan, scan->layout->columns[i - 1].name);
            return;
        }
    }
    table->count = id;
    if (id % PROGRESS_ROWS == 0 && !progress_advance(scan->progress, PROGRESS_ROWS))
        sqlite3_result_error_code(context, SQLITE_INTERRUPT);
}

static void end_rows(sqlite3_context *context)
{
    (void)context;
}

static void set_limit(Reader *reader, size_t index)
{
    const Column *column = &reader->scan.layout->columns[index];
    uint64_t limit = column->type == COLUMN_I64    ? UINT64_MAX
                     : column->type == COLUMN_TIME ? TRACE_TIME_LIMIT_NS
                                                   : UINT32_MAX;
    reader->scan.dropped[index] = false;
    if (column->labels)
        for (limit = 0; column->labels[limit + 1];)
            limit++;
    for (size_t i = 0; column->type == COLUMN_ID && layout_at(i); i++) {
        if (layout_at(i)->offset == column->target) {
            limit = reader->counts[i];
            reader->scan.dropped[index] = !is_read(reader, layout_at(i));
        }
    }
    reader->scan.limits[index] = limit;
}

static bool read_table(Reader *reader, size_t index, Error *err)
{
    Scan *scan = &reader->scan;
    scan->layout = layout_at(index);
    scan->table = layout_table(scan->trace, scan->layout->offset);
    scan->table->count = 0;
    Text sql = {0};
    text_add(&sql, "SELECT take_row(id");
    for (size_t i = 0; scan->layout->columns[i].name; i++) {
        text_printf(&sql, ", %s", scan->layout->columns[i].name);
        set_limit(reader, i);
    }
    text_printf(&sql, ") FROM %s NOT INDEXED", scan->layout->name);
    int status = sqlite3_exec(reader->db, sql.bytes, NULL, NULL, NULL);
    text_free(&sql);
    if (status == SQLITE_INTERRUPT)
        return error_set(err, "reading %s was cancelled", reader->path);
    if (status != SQLITE_OK)
        return damaged(reader, sqlite3_errmsg(reader->db), err);
    return scan->table->count == reader->counts[index] || damaged(reader, "rows are missing", err);
}

static bool check_format(const Reader *reader, Error *err)
{
    sqlite3_int64 application, version;
    if (!database_integer(reader->db, "PRAGMA application_id", &application) ||
        !database_integer(reader->db, "PRAGMA user_version", &version))
        return damaged(reader, sqlite3_errmsg(reader->db), err);
    if (application != STORE_APPLICATION_ID)
        return error_set(err, "%s is not a streamscope trace", reader->path);
    if (version > STORE_FORMAT_VERSION)
        return error_set(err,
                         "%s: format %lld is newer than this build reads (%d); upgrade to open it",
                         reader->path, version, STORE_FORMAT_VERSION);
    return true;
}

static bool count_rows(Reader *reader, Error *err)
{
    uint64_t total = 0;
    for (size_t i = 0; layout_at(i); i++) {
        const Layout *layout = layout_at(i);
        Text sql = {0};
        text_printf(&sql, "SELECT max(id) FROM %s", layout->name);
        sqlite3_int64 count = 0;
        bool ok = database_has_table(reader->db, layout->name) &&
                  database_integer(reader->db, sql.bytes, &count) && count >= 0 &&
                  count < INT32_MAX;
        text_free(&sql);
        if (!ok) {
            error_set(err, "table %s cannot be read", layout->name);
            return damaged(reader, err->message, err);
        }
        reader->counts[i] = (Id)count;
        total += is_read(reader, layout) ? reader->counts[i] : 0;
    }
    progress_begin(reader->scan.progress, "Reading", total);
    return true;
}

/* What rows.h promises beyond the range of each column. */
static const char *find_contradiction(const Trace *trace)
{
    if (trace->infos.count != 1)
        return "table info must have one row";
    if (trace_info(trace)->analysed &&
        (trace->results.outlook.count != 1 || trace->summary.overview.count != 1))
        return "its results are missing";
    TABLE_EACH (frame, trace->frames)
        if (trace->frames.rows[frame].caller >= frame)
            return "a call stack loops";
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if ((uint64_t)form->first_access + form->access_count > (uint64_t)trace->accesses.count + 1)
            return "a call names accesses that are not there";
    }
    return NULL;
}

static bool read_trace(Reader *reader, Error *err)
{
    /* One transaction, so that a trace that is still being recorded reads as of one commit. */
    sqlite3_exec(reader->db, "BEGIN", NULL, NULL, NULL);
    if (!check_format(reader, err) || !count_rows(reader, err))
        return false;
    sqlite3_create_function(reader->db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            &reader->scan, NULL, take_row, end_rows);
    for (size_t i = 0; layout_at(i); i++)
        if (is_read(reader, layout_at(i)) && !read_table(reader, i, err))
            return false;
    const char *contradiction = find_contradiction(reader->scan.trace);
    return !contradiction || damaged(reader, contradiction, err);
}

bool reader_load(Trace *trace, const char *path, ReadDepth depth, Progress *progress, Error *err)
{
    *trace = (Trace){0};
    sqlite3 *db = database_open(path, SQLITE_OPEN_READONLY, err);
    if (!db)
        return false;
    trace_init(trace);
    Reader reader = {db, path, depth, memory_zeroed(layout_count(), sizeof(Id)),
                     .scan = {.trace = trace, .progress = progress}};
    bool ok = read_trace(&reader, err);
    sqlite3_close(db);
    free(reader.counts);
    if (!ok)
        trace_free(trace);
    return ok;
}

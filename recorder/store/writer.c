#include "store/writer.h"

#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "store/database.h"
#include "store/layout.h"

extern const char store_schema_sql[];

enum {
    BATCH_ROWS = 64,
    /* Below this a scan answers a time range in a few tens of milliseconds. */
    INDEXED_ROWS = 500000,
};

struct Writer {
    sqlite3 *db;
    char *path;
    Id *written; /* for each layout, the rows committed */
};

static bool failed(const Writer *writer, Error *err)
{
    return error_set(err, "cannot write %s: %s", writer->path, sqlite3_errmsg(writer->db));
}

static bool run(Writer *writer, const char *sql, Error *err)
{
    return sqlite3_exec(writer->db, sql, NULL, NULL, NULL) == SQLITE_OK || failed(writer, err);
}

static Writer *open_as(const char *path, const char *shown_path, bool live, Error *err)
{
    sqlite3 *db = database_open(path, SQLITE_OPEN_READWRITE, err);
    if (!db)
        return NULL;
    Writer *writer = memory_zeroed(1, sizeof *writer);
    *writer = (Writer){db, memory_copy_text(shown_path), memory_zeroed(layout_count(), sizeof(Id))};

    Text sql = {0};
    text_printf(&sql,
                "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA journal_mode = %s;"
                "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s",
                live ? "WAL" : "OFF", STORE_APPLICATION_ID, STORE_FORMAT_VERSION, store_schema_sql);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        text_printf(&sql, "INSERT INTO causes VALUES (%d, '%s');", cause, cause_labels[cause]);
    text_add(&sql, "COMMIT");
    if (!run(writer, sql.bytes, err)) {
        writer_close(writer);
        writer = NULL;
    }
    text_free(&sql);
    return writer;
}

Writer *writer_open(const char *path, bool live, Error *err)
{
    return open_as(path, path, live, err);
}

static void bind_column(sqlite3_stmt *insert, int at, const Column *column, const char *row)
{
    const void *field = row + column->offset;
    switch (column->type) {
    case COLUMN_ID:
        if (*(const Id *)field == 0)
            sqlite3_bind_null(insert, at);
        else
            sqlite3_bind_int64(insert, at, *(const Id *)field);
        break;
    case COLUMN_U32:
    case COLUMN_CODE:
        sqlite3_bind_int64(insert, at, *(const uint32_t *)field);
        break;
    case COLUMN_I32:
        sqlite3_bind_int64(insert, at, *(const int32_t *)field);
        break;
    case COLUMN_I64:
    case COLUMN_AMOUNT:
    case COLUMN_TIME:
        sqlite3_bind_int64(insert, at, *(const int64_t *)field);
        break;
    case COLUMN_DURATION:
        sqlite3_bind_int64(insert, at,
                           *(const int64_t *)field - *(const int64_t *)(row + column[-1].offset));
        break;
    case COLUMN_LABEL:
        sqlite3_bind_text(insert, at, column->labels[*(const uint32_t *)field], -1, SQLITE_STATIC);
        break;
    case COLUMN_TEXT:
        sqlite3_bind_text(insert, at, *(const char *const *)field, -1, SQLITE_STATIC);
        break;
    }
}

/* Leaves ids to SQLite, which counts up from 1 as the model does. */
static sqlite3_stmt *prepare_insert(Writer *writer, const Layout *layout, Id rows)
{
    Text sql = {0};
    text_printf(&sql, "INSERT OR FAIL INTO %s ", layout->name);
    size_t columns = layout_column_count(layout);
    for (size_t i = 0; i < columns; i++)
        text_printf(&sql, "%c%s", i ? ',' : '(', layout->columns[i].name);
    text_add(&sql, ") VALUES ");
    for (size_t i = 0; i < rows * columns; i++)
        text_add(&sql, i == 0 ? "(?" : i % columns ? ",?" : "),(?");
    text_add(&sql, ")");
    sqlite3_stmt *insert = NULL;
    sqlite3_prepare_v2(writer->db, sql.bytes, -1, &insert, NULL);
    text_free(&sql);
    return insert;
}

/* Inserts as many whole batches of `rows` as the table has after `*written`. */
static bool insert_batches(Writer *writer, const Layout *layout, const AnyTable *table, Id rows,
                           Id *written, Error *err)
{
    if (table->count - *written < rows)
        return true;
    sqlite3_stmt *insert = prepare_insert(writer, layout, rows);
    bool ok = insert != NULL;
    for (; ok && table->count - *written >= rows; *written += rows) {
        const char *row = (const char *)table->rows + (*written + 1) * layout->row_bytes;
        int at = 1;
        for (Id i = 0; i < rows; i++, row += layout->row_bytes)
            for (const Column *column = layout->columns; column->name; column++)
                bind_column(insert, at++, column, row);
        sqlite3_step(insert);
        ok = sqlite3_reset(insert) == SQLITE_OK;
    }
    ok = ok || failed(writer, err);
    sqlite3_finalize(insert);
    return ok;
}

static bool write_table(Writer *writer, const Trace *trace, size_t index, bool last, Error *err)
{
    const Layout *layout = layout_at(index);
    Id *written = &writer->written[index];
    bool anew =
        layout->offset == offsetof(Trace, infos) || (last && layout->flags & LAYOUT_REVISED);
    if (anew && *written) {
        Text sql = {0};
        text_printf(&sql, "DELETE FROM %s", layout->name);
        bool ok = run(writer, sql.bytes, err);
        text_free(&sql);
        if (!ok)
            return false;
        *written = 0;
    }
    const AnyTable *table = layout_table(trace, layout->offset);
    return insert_batches(writer, layout, table, BATCH_ROWS, written, err) &&
           insert_batches(writer, layout, table, 1, written, err);
}

static bool commit(Writer *writer, const Trace *trace, bool last, Error *err)
{
    bool ok = run(writer, "BEGIN", err);
    for (size_t i = 0; ok && layout_at(i); i++)
        ok = write_table(writer, trace, i, last, err);
    return ok && run(writer, "COMMIT", err);
}

bool writer_commit(Writer *writer, const Trace *trace, Error *err)
{
    return commit(writer, trace, false, err);
}

bool writer_finish(Writer *writer, const Trace *trace, Error *err)
{
    if (!commit(writer, trace, true, err))
        return false;
    if (trace->ops.count >= INDEXED_ROWS &&
        !run(writer, "CREATE INDEX ops_by_start ON op_rows (start_ns)", err))
        return false;
    /* A reader that still has the file open keeps it in WAL mode, which loses nothing. */
    int status = sqlite3_exec(writer->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    return status == SQLITE_OK || status == SQLITE_BUSY || failed(writer, err);
}

void writer_close(Writer *writer)
{
    if (!writer)
        return;
    sqlite3_close(writer->db);
    free(writer->path);
    free(writer->written);
    free(writer);
}

bool writer_save(const Trace *trace, const char *path, bool overwrite, Error *err)
{
    Output output;
    if (!output_begin(&output, path, overwrite, err))
        return false;
    Writer *writer = open_as(output.draft_path, path, false, err);
    bool ok = writer && writer_finish(writer, trace, err);
    writer_close(writer);
    return output_end(&output, ok, err);
}

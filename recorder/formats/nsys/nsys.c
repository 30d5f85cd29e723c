#include "formats/nsys/nsys.h"

#include <string.h>

#include "base/text.h"
#include "formats/nsys/tables.h"
#include "store/database.h"

enum { PROGRESS_ROWS = 1 << 16, LEAST_ROW_BYTES = 4 };

/* Rows arrive through an aggregate function, which is faster than stepping. */
typedef struct {
    Nsys nsys;
    sqlite3 *db;
    const char *path;
    Progress *progress;
    const NsysTable *table;
    sqlite3_int64 rows_left; /* more than the file has room for: damaged pages can be met twice */
} Scan;

static const char *string_of(const Nsys *nsys, sqlite3_value *id)
{
    uint64_t bytes = map_get(&nsys->strings, (uint64_t)sqlite3_value_int64(id));
    return bytes && !value_is_null(id) ? (const char *)(uintptr_t)bytes : "";
}

const char *nsys_name(const Nsys *nsys, sqlite3_value *id)
{
    const char *name = string_of(nsys, id);
    return strnlen(name, NSYS_NAME_LIMIT_BYTES) < NSYS_NAME_LIMIT_BYTES ? name : "";
}

TextId nsys_text(Nsys *nsys, sqlite3_value *id)
{
    if (value_is_null(id))
        return 0;
    uint64_t key = (uint64_t)sqlite3_value_int64(id);
    TextId text = (TextId)map_get(&nsys->texts, key);
    if (!text) {
        text = trace_intern_text(nsys->trace, string_of(nsys, id));
        map_put(&nsys->texts, key, text);
    }
    return text;
}

static void take_string(Nsys *nsys, sqlite3_value **row)
{
    const char *text = value_text(row[1]);
    size_t length = strnlen(text, TRACE_TEXT_LIMIT_BYTES);
    char *copy = memcpy(arena_alloc(&nsys->string_bytes, length + 1), text, length);
    map_put(&nsys->strings, (uint64_t)sqlite3_value_int64(row[0]), (uintptr_t)copy);
}

static const NsysTable string_tables[] = {{"StringIds", "id value", take_string}, {0}};

static void take_row(sqlite3_context *context, int count, sqlite3_value **row)
{
    (void)count;
    Scan *scan = sqlite3_user_data(context);
    if (--scan->rows_left < 0)
        sqlite3_result_error_code(context, SQLITE_CORRUPT);
    else if (scan->rows_left % PROGRESS_ROWS == 0 &&
             !progress_advance(scan->progress, PROGRESS_ROWS))
        sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    else
        scan->table->take(&scan->nsys, row);
}

static void end_rows(sqlite3_context *context)
{
    (void)context;
}

/* Whether `sql`, from sqlite3_mprintf(), gives a row. Frees it. */
static bool finds_row(const Scan *scan, char *sql)
{
    sqlite3_int64 found;
    bool has = sql && database_integer(scan->db, sql, &found);
    sqlite3_free(sql);
    return has;
}

static bool has_name(const Scan *scan, const char *name)
{
    return finds_row(scan, sqlite3_mprintf("SELECT 1 FROM sqlite_master WHERE name = %Q", name));
}

static bool has_column(const Scan *scan, const char *name, int length)
{
    return finds_row(scan,
                     sqlite3_mprintf("SELECT 1 FROM pragma_table_info(%Q) WHERE name = '%.*s'",
                                     scan->table->name, length, name));
}

static bool damaged(const Scan *scan, const char *cause, Error *err)
{
    return error_set(err, "%s is damaged (%s); export it again with 'nsys export --type sqlite'",
                     scan->path, cause);
}

static bool read_table(Scan *scan, Error *err)
{
    const char *name = scan->table->name;
    if (!database_has_table(scan->db, name)) {
        if (!has_name(scan, name))
            return true;
        error_set(err, "%s is not a plain table", name);
        return damaged(scan, err->message, err);
    }
    Text sql = {0};
    const char *separator = "SELECT take_row(";
    for (const char *column = scan->table->columns; *column; separator = ", ") {
        int length = (int)strcspn(column, "? ");
        if (column[length] == '?' && !has_column(scan, column, length))
            text_printf(&sql, "%sNULL", separator);
        else
            text_printf(&sql, "%s[%.*s]", separator, length, column);
        column += length;
        column += strspn(column, "? ");
    }
    text_printf(&sql, ") FROM %s NOT INDEXED", name);
    int status = sqlite3_exec(scan->db, sql.bytes, NULL, NULL, NULL);
    text_free(&sql);
    if (status == SQLITE_OK)
        return true;
    if (status == SQLITE_INTERRUPT)
        return error_set(err, "reading %s was cancelled", scan->path);
    error_set(err, "in %s: %s", name, sqlite3_errmsg(scan->db));
    return damaged(scan, err->message, err);
}

static bool read_tables(Scan *scan, const NsysTable *tables, Error *err)
{
    for (scan->table = tables; scan->table->name; scan->table++)
        if (!read_table(scan, err))
            return false;
    return true;
}

static uint64_t count_rows(sqlite3 *db, const NsysTable *tables)
{
    uint64_t total = 0;
    for (const NsysTable *table = tables; table->name; table++) {
        char *sql = sqlite3_mprintf("SELECT max(rowid) FROM %s", table->name);
        sqlite3_int64 count;
        if (sql && database_has_table(db, table->name) && database_integer(db, sql, &count))
            total += (uint64_t)count;
        sqlite3_free(sql);
    }
    return total;
}

static const char *describe_stranger(const Scan *scan)
{
    if (has_name(scan, "StringTable"))
        return "is from nvprof, which is not supported; use 'streamscope record' or Nsight Systems";
    for (const NsysTable *table = nsys_activity_tables; table->name; table++)
        if (has_name(scan, table->name))
            return "lacks the table StringIds; run 'nsys export --type sqlite' without --tables";
    return "is a database, but neither a streamscope trace nor an Nsight Systems export";
}

static bool read_export(Scan *scan, Error *err)
{
    sqlite3_exec(scan->db, "BEGIN", NULL, NULL, NULL);
    scan->rows_left = database_size_bytes(scan->db) / LEAST_ROW_BYTES;
    if (!database_integer(scan->db, "SELECT count(*) FROM sqlite_master", &(sqlite3_int64){0}))
        return error_set(err, "%s is damaged or cut short (%s); copy it again", scan->path,
                         sqlite3_errmsg(scan->db));
    if (!has_name(scan, "StringIds"))
        return error_set(err, "%s %s", scan->path, describe_stranger(scan));
    progress_begin(scan->progress, "Importing",
                   count_rows(scan->db, string_tables) + count_rows(scan->db, nsys_chain_tables) +
                       count_rows(scan->db, nsys_activity_tables));
    sqlite3_create_function(scan->db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, scan, NULL,
                            take_row, end_rows);
    if (!read_tables(scan, string_tables, err) || !read_tables(scan, nsys_chain_tables, err))
        return false;
    nsys_build_stacks(&scan->nsys);
    if (!read_tables(scan, nsys_activity_tables, err) ||
        !read_tables(scan, nsys_target_tables, err))
        return false;
    nsys_complete_target(&scan->nsys);
    draft_finish(&scan->nsys.draft);
    return true;
}

bool nsys_load(Trace *trace, const char *path, Progress *progress, Error *err)
{
    *trace = (Trace){0};
    Scan scan = {.nsys.trace = trace, .path = path, .progress = progress};
    scan.db = database_open(path, SQLITE_OPEN_READONLY, err);
    if (!scan.db)
        return false;
    Nsys *nsys = &scan.nsys;
    draft_init(&nsys->draft, trace, SOURCE_NSYS);
    nsys->draft.keeps_zero = true; /* so that times are those that Nsight Systems shows */
    bool ok = read_export(&scan, err);
    sqlite3_close(scan.db);
    draft_free(&nsys->draft);
    arena_free(&nsys->string_bytes);
    map_free(&nsys->strings);
    map_free(&nsys->texts);
    map_free(&nsys->stacks);
    map_free(&nsys->gpus);
    map_free(&nsys->gpus_by_ordinal);
    free(nsys->links.items);
    free(nsys->gpu_rows.items);
    if (!ok)
        trace_free(trace);
    return ok;
}

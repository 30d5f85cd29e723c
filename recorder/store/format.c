#include "store/format.h"

#include <string.h>

#include "base/text.h"

bool format_damaged(const char *path, const char *cause, Error *err)
{
    return error_set(err, "%s is damaged (%s); copy or record it again", path, cause);
}

static bool unreadable(sqlite3 *db, const char *path, Error *err)
{
    int status = sqlite3_errcode(db);
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR)
        return format_damaged(path, sqlite3_errmsg(db), err);
    return error_set(err, "cannot read %s: %s", path, database_failure(db));
}

bool format_check_table(sqlite3 *db, const char *path, const Layout *layout, Error *err)
{
    Text sql = {0};
    text_add(&sql, "SELECT rowid");
    for (const Column *column = layout->columns; column->name; column++)
        text_printf(&sql, ", %s", column->name);
    text_printf(&sql, " FROM %s", layout->name);
    sqlite3_stmt *select = NULL;
    bool ok = false;
    if (!database_has_table(db, layout->name))
        error_set(err, "table %s is missing", layout->name);
    else if (sqlite3_prepare_v2(db, sql.bytes, -1, &select, NULL) != SQLITE_OK)
        error_set(err, "%s: %s", layout->name, sqlite3_errmsg(db));
    else /* without the key, each lookup would go through the whole table */
        ok = strcmp(sqlite3_column_name(select, 0), "id") == 0 ||
             error_set(err, "table %s has lost its key", layout->name);
    sqlite3_finalize(select);
    text_free(&sql);
    return ok || format_damaged(path, err->message, err);
}

static bool check(sqlite3 *db, const char *path, Error *err)
{
    sqlite3_int64 application, version, tables;
    if (!database_integer(db, "PRAGMA application_id", &application) ||
        !database_integer(db, "PRAGMA user_version", &version))
        return unreadable(db, path, err);
    if (application != STORE_APPLICATION_ID)
        return error_set(err, "%s is not a streamscope trace", path);
    if (version > STORE_FORMAT_VERSION)
        return error_set(err,
                         "%s: format %lld is newer than this build reads (%d); upgrade to open it",
                         path, version, STORE_FORMAT_VERSION);
    if (!database_integer(db, "SELECT count(*) FROM sqlite_master", &tables))
        return unreadable(db, path, err);
    for (size_t i = 0; layout_at(i); i++)
        if (!format_check_table(db, path, layout_at(i), err))
            return false;
    return true;
}

sqlite3 *format_open(const char *path, Error *err)
{
    sqlite3 *db = database_open(path, SQLITE_OPEN_READONLY, err);
    if (!db)
        return NULL;
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    if (check(db, path, err))
        return db;
    sqlite3_close(db);
    return NULL;
}

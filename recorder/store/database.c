#include "store/database.h"

#include <string.h>

#include "base/text.h"

sqlite3 *database_open(const char *path, int flags, Error *err)
{
    Text name = {0};
    text_printf(&name, "%s%s", path[0] == '/' ? "" : "./", path);
    sqlite3 *db = NULL;
    int status = sqlite3_open_v2(name.bytes, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    text_free(&name);
    if (status != SQLITE_OK) {
        int cause = sqlite3_system_errno(db);
        error_set(err, "cannot open %s: %s", path,
                  cause ? strerror(cause) : sqlite3_errstr(status));
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db, 2000);
    if (flags & SQLITE_OPEN_READONLY) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    }
    return db;
}

bool database_integer(sqlite3 *db, const char *sql, sqlite3_int64 *value)
{
    sqlite3_stmt *statement;
    bool ok = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
              sqlite3_step(statement) == SQLITE_ROW;
    if (ok)
        *value = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return ok;
}

bool database_has_table(sqlite3 *db, const char *name)
{
    char *sql = sqlite3_mprintf(
        "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = %Q AND rootpage > 0"
        " AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(%Q) WHERE hidden)",
        name, name);
    sqlite3_int64 found;
    bool has = sql && database_integer(db, sql, &found);
    sqlite3_free(sql);
    return has;
}

#include "store/database.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* SQLite keeps a write-ahead log, and an index of it, in two files beside the real one. */
static bool has_side_file(const char *path, const char *suffix)
{
    char *real = realpath(path, NULL);
    Text name = {0};
    text_printf(&name, "%s%s", real ? real : path, suffix);
    bool found = access(name.bytes, F_OK) == 0;
    text_free(&name);
    free(real);
    return found;
}

void database_remove_side_files(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        Text name = {0};
        text_printf(&name, "%s%s", path, suffixes[i]);
        unlink(name.bytes);
        text_free(&name);
    }
}

static sqlite3 *open_uri(const char *path, const char *options, int flags, Error *err)
{
    Text uri = {0};
    text_add(&uri, path[0] == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++)
        text_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
    text_add(&uri, options);
    sqlite3 *db = NULL;
    int status =
        sqlite3_open_v2(uri.bytes, &db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    text_free(&uri);
    if (status != SQLITE_OK) {
        error_set(err, "cannot open %s: %s", path, database_failure(db));
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db, 2000);
    return db;
}

sqlite3_file *database_file(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}

static unsigned header_byte(sqlite3 *db, int offset)
{
    sqlite3_file *file = database_file(db);
    unsigned char byte = 0;
    if (file && file->pMethods)
        file->pMethods->xRead(file, &byte, 1, offset);
    return byte;
}

bool database_is_in_log_mode(sqlite3 *db)
{
    enum { READ_VERSION_OFFSET = 19, WAL_VERSION = 2 };
    return header_byte(db, READ_VERSION_OFFSET) == WAL_VERSION;
}

size_t database_page_bytes(sqlite3 *db)
{
    enum { PAGE_SIZE_OFFSET = 16 }; /* two bytes, in which 1 stands for 65,536 */
    unsigned high = header_byte(db, PAGE_SIZE_OFFSET), low = header_byte(db, PAGE_SIZE_OFFSET + 1);
    return high << 8 | (low & 1) << 16;
}

int64_t database_size_bytes(sqlite3 *db)
{
    sqlite3_int64 pages = 0, page_bytes = 0;
    database_integer(db, "PRAGMA page_count", &pages);
    database_integer(db, "PRAGMA page_size", &page_bytes);
    return pages * page_bytes;
}

sqlite3 *database_open(const char *path, int flags, Error *err)
{
    sqlite3 *db = open_uri(path, "", flags, err);
    if (!db || !(flags & SQLITE_OPEN_READONLY))
        return db;
    /* SQLite would create the side files that are missing. Without them nobody is writing, so
     * locks can go: the log, if there is one, is indexed in memory. */
    if (database_is_in_log_mode(db) &&
        !(has_side_file(path, "-wal") && has_side_file(path, "-shm"))) {
        sqlite3_close(db);
        db = open_uri(path, has_side_file(path, "-wal") ? "?vfs=unix-none" : "?immutable=1", flags,
                      err);
        if (!db)
            return NULL;
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_exec(db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    }
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return db;
}

static int last_errno(sqlite3 *db, int which_file)
{
    sqlite3_file *file = NULL;
    int cause = 0;
    sqlite3_file_control(db, "main", which_file, &file);
    if (file && file->pMethods)
        file->pMethods->xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

const char *database_failure(sqlite3 *db)
{
    int status = sqlite3_errcode(db), cause = sqlite3_system_errno(db);
    if (status == SQLITE_IOERR && !cause) /* a failed commit leaves it in the log or the file */
        cause = last_errno(db, SQLITE_FCNTL_JOURNAL_POINTER);
    if (status == SQLITE_IOERR && !cause)
        cause = last_errno(db, SQLITE_FCNTL_FILE_POINTER);
    return cause && (status == SQLITE_CANTOPEN || status == SQLITE_IOERR) ? strerror(cause)
                                                                          : sqlite3_errmsg(db);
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
        " AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(%Q)"
        " WHERE hidden OR length(dflt_value) > 64)",
        name, name);
    sqlite3_int64 found;
    bool has = sql && database_integer(db, sql, &found);
    sqlite3_free(sql);
    return has;
}

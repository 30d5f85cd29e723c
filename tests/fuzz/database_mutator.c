#include <sqlite3.h>

#include "fuzz/fuzz.h"
#include "support/unit.h"

/* In SQL here, # stands for a table, @ for one of its columns and $ for a random number. */
static const char *const values[] = {
    "0",
    "1",
    "NULL",
    "-1",
    "@ + 1",
    "@ - 1",
    "@ * 2",
    "@ / 2",
    "@ + 1000000",
    "rowid",
    "rowid % 3",
    "4294967295",
    "2147483647",
    "1 << 50",
    "(1 << 50) - @",
    "(1 << 60) - 1",
    "9223372036854775807",
    "-9223372036854775807",
    "''",
    "@ || @",
    "x'ff1b'",
    "(SELECT @ FROM # ORDER BY rowid * $ % 101 LIMIT 1)",
    "(SELECT @ FROM # ORDER BY rowid * $ % 13 LIMIT 1)",
};

static void add_sql(sqlite3_str *sql, const char *pattern, sqlite3_stmt *column, uint64_t number)
{
    for (; *pattern; pattern++) {
        if (*pattern == '#' || *pattern == '@')
            sqlite3_str_appendf(sql, "\"%w\"", sqlite3_column_text(column, *pattern == '@'));
        else if (*pattern == '$')
            sqlite3_str_appendf(sql, "%d", (int)number);
        else
            sqlite3_str_appendchar(sql, 1, *pattern);
    }
}

static void change_rows(sqlite3 *db, uint64_t *seed)
{
    static const char *const rows[] = {"", " WHERE rowid % 2 = $ % 2", " WHERE rowid % 7 = $ % 7",
                                       " WHERE rowid = 1 + $ % (SELECT count(*) FROM #)"};
    sqlite3_stmt *column = NULL;
    sqlite3_prepare_v2(
        db,
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' ORDER BY (t.rowid * 31 + cid) * ? % 1000003 LIMIT 1",
        -1, &column, NULL);
    sqlite3_bind_int64(column, 1, (sqlite3_int64)random_below(seed, 1000003));
    sqlite3_str *sql = sqlite3_str_new(db);
    if (sqlite3_step(column) == SQLITE_ROW) {
        uint64_t number = random_below(seed, 1000);
        bool deletes = random_below(seed, 20) == 0;
        add_sql(sql, deletes ? "DELETE FROM #" : "UPDATE # SET @ = ", column, number);
        if (!deletes)
            add_sql(sql, values[random_below(seed, COUNT_OF(values))], column, number);
        add_sql(sql, rows[random_below(seed, COUNT_OF(rows))], column, number);
    }
    sqlite3_finalize(column);
    char *text = sqlite3_str_finish(sql);
    if (text)
        sqlite3_exec(db, text, NULL, NULL, NULL);
    sqlite3_free(text);
}

size_t fuzz_mutate_database(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    uint64_t state = seed;
    if (size == 0 || random_below(&state, 8) == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    sqlite3 *db;
    sqlite3_open(":memory:", &db);
    sqlite3_deserialize(db, "main", bytes, (sqlite3_int64)size, (sqlite3_int64)most, 0);
    for (uint64_t changes = 1 + random_below(&state, 3); changes > 0; changes--)
        change_rows(db, &state);
    sqlite3_int64 new_size = 0;
    sqlite3_serialize(db, "main", &new_size, SQLITE_SERIALIZE_NOCOPY);
    sqlite3_close(db);
    return new_size > 0 ? (size_t)new_size : size;
}

#include "store/pages.h"

#include <endian.h>
#include <string.h>

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    MOST_LEVELS = 6,
    /* Zeros after a page, so that a cell that begins inside it is read before it is checked. */
    SLACK_BYTES = 32 + 9 * LAYOUT_COLUMN_LIMIT,
};

struct Pages {
    sqlite3_file *file;
    size_t page_bytes;
    size_t columns;
    uint32_t root;
    uint32_t numbers[MOST_LEVELS]; /* of the pages last read on the way down */
    uint8_t *levels;
};

static bool has_plain_columns(sqlite3 *db, const Layout *layout)
{
    char *sql = sqlite3_mprintf("SELECT * FROM main.%s", layout->name);
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(db, sql, -1, &select, NULL);
    bool plain = sqlite3_column_count(select) == 1 + (int)layout_column_count(layout);
    for (int i = 0; plain && layout->columns[i].name; i++) {
        const Column *column = &layout->columns[i];
        plain = column->type != COLUMN_TEXT && column->type != COLUMN_LABEL &&
                strcmp(sqlite3_column_name(select, i + 1), column->name) == 0;
    }
    sqlite3_finalize(select);
    sqlite3_free(sql);
    return plain;
}

Pages *pages_open(sqlite3 *db, const Layout *layout)
{
    if (sqlite3_db_readonly(db, "main") != 1 || database_is_in_log_mode(db) ||
        !has_plain_columns(db, layout))
        return NULL;
    char *sql = sqlite3_mprintf("SELECT rootpage FROM sqlite_master WHERE name = %Q", layout->name);
    sqlite3_int64 root = 0;
    database_integer(db, sql, &root);
    sqlite3_free(sql);
    Pages *pages = memory_zeroed(1, sizeof *pages);
    *pages = (Pages){database_file(db), database_page_bytes(db), layout_column_count(layout),
                     .root = (uint32_t)root};
    pages->levels = memory_zeroed(MOST_LEVELS, pages->page_bytes + SLACK_BYTES);
    return pages;
}

void pages_close(Pages *pages)
{
    if (pages)
        free(pages->levels);
    free(pages);
}

static uint64_t read_big_endian(const uint8_t *at, unsigned size_bytes)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return be64toh(word) >> (64 - 8 * size_bytes);
}

/* Ids need at most five bytes. A longer number is cut there, and then matches no id. */
static uint64_t read_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int i = 0; i < 5; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return UINT64_MAX;
}

/* The first page, which begins with the file's header, is never one of our tables'. */
static const uint8_t *fetch(Pages *pages, int level, uint32_t number)
{
    uint8_t *page = pages->levels + (size_t)level * (pages->page_bytes + SLACK_BYTES);
    if (number < 2)
        return NULL;
    if (pages->numbers[level] != number) {
        sqlite3_int64 offset = (number - 1) * (sqlite3_int64)pages->page_bytes;
        int status =
            pages->file->pMethods->xRead(pages->file, page, (int)pages->page_bytes, offset);
        pages->numbers[level] = status == SQLITE_OK ? number : 0;
    }
    bool fits = 12 + 2 * read_big_endian(page + 3, 2) <= pages->page_bytes;
    return pages->numbers[level] && fits ? page : NULL;
}

static const uint8_t *find_cell(const Pages *pages, const uint8_t *page, size_t index)
{
    size_t offset = read_big_endian(page + (page[0] == LEAF_PAGE ? 8 : 12) + 2 * index, 2);
    return page + MIN(offset, pages->page_bytes);
}

/* An interior cell is a child's page number and the last id in that child. */
static const uint8_t *find_leaf(Pages *pages, Id id)
{
    uint32_t number = pages->root;
    for (int level = 0; level < MOST_LEVELS; level++) {
        const uint8_t *page = fetch(pages, level, number);
        if (!page || page[0] != INTERIOR_PAGE)
            return page && page[0] == LEAF_PAGE ? page : NULL;
        size_t cells = read_big_endian(page + 3, 2), low = 0, high = cells;
        while (low < high) {
            const uint8_t *key = find_cell(pages, page, (low + high) / 2) + 4;
            if (read_varint(&key) < id)
                low = (low + high) / 2 + 1;
            else
                high = (low + high) / 2;
        }
        number = (uint32_t)read_big_endian(low < cells ? find_cell(pages, page, low) : page + 8, 4);
    }
    return NULL;
}

/* A leaf's cell is the record's size, the id, and the record: its header's size, a type for each
 * column, and the values. The id's own column is NULL there. */
static bool read_row(const Pages *pages, const uint8_t *page, size_t index, Id id, int64_t *values)
{
    enum { REAL = 7, ONE = 9 };
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 0, 0, 0}; /* by type */
    const uint8_t *cell = find_cell(pages, page, index), *record = cell + 1;
    if (cell[0] >= 0x80 || read_varint(&record) != id || record[0] != pages->columns + 2 ||
        record[1])
        return false;
    const uint8_t *at = record + record[0];
    for (size_t i = 0; i < pages->columns; i++) {
        uint8_t type = record[2 + i];
        if (type > ONE || type == REAL)
            return false;
        values[i] =
            sizes[type] ? (int64_t)read_big_endian(at, 8) >> (64 - 8 * sizes[type]) : type == ONE;
        at += sizes[type];
    }
    return at == record + cell[0] && at <= page + pages->page_bytes;
}

Id pages_read(Pages *pages, Id first, Id most, int64_t *values)
{
    const uint8_t *leaf = find_leaf(pages, first);
    if (!leaf)
        return 0;
    const uint8_t *first_id = find_cell(pages, leaf, 0) + 1;
    uint64_t index = first - read_varint(&first_id), cells = read_big_endian(leaf + 3, 2);
    Id count = 0;
    while (count < most && index < cells &&
           read_row(pages, leaf, index++, first + count, values + count * pages->columns))
        count++;
    return count;
}

/* Reads rows of a trace's tables into the model's structs, and checks every value. */
#ifndef STORE_SCAN_H
#define STORE_SCAN_H

#include "store/database.h"
#include "store/layout.h"

/* A connection's means to read. It belongs to one thread. */
typedef struct Scan Scan;

/* The number of rows of each table, in the order of layout_at(). The caller frees them. Returns
 * NULL, with only the cause in `err`, if the file is too small to hold so many. */
Id *scan_count_rows(sqlite3 *db, Error *err);

/* `counts` bound the ids in rows. Texts go into `arena`, which may be NULL if none are read. All
 * three must outlive the scan. */
Scan *scan_open(sqlite3 *db, const Id *counts, Arena *arena);
void scan_close(Scan *scan);

/* Fills `rows`, from index 0, with `count` rows of layout_at(`table`) from id `first`. On failure
 * `err` has only the cause. */
bool scan_rows(Scan *scan, size_t table, Id first, Id count, void *rows, Error *err);

#endif

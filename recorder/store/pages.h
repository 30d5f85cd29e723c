/* Reads rows of integers straight from a table's pages, as SQLite's file format defines them.
 *
 * The long tables are all of this kind, and going through SQL takes four times as long. This knows
 * only the usual case. It declines anything else, damage included, and SQL then has the last word.
 */
#ifndef STORE_PAGES_H
#define STORE_PAGES_H

#include "store/database.h"
#include "store/layout.h"

typedef struct Pages Pages;

/* `db` must stay in one read transaction. Returns NULL unless it is read-only with all its pages in
 * the file, and the table has exactly the layout's columns, none of them text. */
Pages *pages_open(sqlite3 *db, const Layout *layout);

/* Accepts NULL. */
void pages_close(Pages *pages);

/* Fills `values` with the columns of up to `most` rows from id `first`, row by row, with 0 for
 * NULL. Returns how many rows; 0 if it declines. */
Id pages_read(Pages *pages, Id first, Id most, int64_t *values);

#endif

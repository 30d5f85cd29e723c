/* Goes through the rows of a long view: those within bounds, in order of id or of some columns. */
#ifndef STORE_WALK_H
#define STORE_WALK_H

#include "store/scan.h"

enum { VIEW_COLUMN_LIMIT = 32 };

typedef struct {
    enum { FROM_FORM, FROM_ID, FROM_TIME, FROM_DURATION, FROM_LINK, FROM_ROW } from;
    const Column *field; /* of the table's row, for a time, a duration or a link */
    char *name;
} ViewColumn;

/* A view with a row for each row of a table. Its columns are the table's own, or depend on the
 * row's form alone; at most one is FROM_ROW, which the ordinary view gives row by row. */
typedef struct {
    const char *name;
    size_t table; /* for layout_at() */
    size_t form_offset;
    Id row_count;
    Id form_count;
    sqlite3 *db;
    Scan *scan;
    bool is_partial; /* it leaves out the rows of some forms */
    int column_count;
    ViewColumn columns[VIEW_COLUMN_LIMIT];
} LongView;

/* On a column from a time or a link. Rows outside it may be left out. */
typedef struct {
    int column;
    int64_t least;
    int64_t most;
} Bound;

typedef struct {
    int column; /* from the form */
    bool descending;
} OrderTerm;

enum { WALK_BOUND_LIMIT = 8 };

typedef struct {
    uint64_t used_columns; /* a bit for each */
    int bound_count;
    Bound bounds[WALK_BOUND_LIMIT];
    int order_count;
    OrderTerm order[VIEW_COLUMN_LIMIT];
} WalkPlan;

typedef struct Walk Walk;

/* Stands before the first row. */
Walk *walk_open(const LongView *view, const WalkPlan *plan);
void walk_close(Walk *walk);

/* Sets `*id` to the next row's, or to 0 past the last. On failure `err` has only the cause. */
bool walk_next(Walk *walk, Id *id, Error *err);

/* Gives SQLite a used column of the current row. Returns false if the file is damaged. */
bool walk_column(const Walk *walk, int index, sqlite3_context *context);

#endif

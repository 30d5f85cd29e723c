/* Prints the rows of a statement. */
#ifndef CLI_QUERY_PRINTERS_H
#define CLI_QUERY_PRINTERS_H

#include "cli/terminal.h"
#include "store/query.h"

/* A started statement on its way to the output. */
typedef struct {
    Query *query;
    QueryStep step; /* the first step has been taken, so that an early failure prints nothing */
    Terminal terminal;
    bool readable; /* a table has units, and is cut to the terminal's width */
    bool exact;    /* CSV leaves text that a spreadsheet would run as it is */
    Error *err;
} Rows;

/* Takes the next step. Once the output is broken there are no more rows. */
static inline void rows_advance(Rows *rows)
{
    rows->step =
        ferror_unlocked(rows->terminal.out) ? QUERY_DONE : query_next(rows->query, rows->err);
}

/* Each leaves `rows->step` done or failed. */
void print_table(Rows *rows);
void print_csv(Rows *rows);
void print_json(Rows *rows);

#endif

/* Values as text. */
#ifndef CLI_QUERY_CELLS_H
#define CLI_QUERY_CELLS_H

#include "base/text.h"
#include "store/query.h"

typedef enum { UNIT_NONE, UNIT_DURATION, UNIT_TIME, UNIT_BYTES, UNIT_ADDRESS, UNIT_PERCENT } Unit;

/* From a column's name, such as `total_ns`, `bytes` or `sum(end_ns - start_ns)`. */
Unit cells_unit_of(const char *column_name);

/* A number that reads back as the same number. */
void cells_add_exact(Text *text, QueryValue number);

/* A number for people: "24.1 ms". */
void cells_add_readable(Text *text, QueryValue number, Unit unit);

#endif

/* Functions that people expect in SQL about timings, and that the SQLite library lacks: median(X),
 * percentile(X, P), stdev(X) and the REGEXP operator. */
#ifndef STORE_FUNCTIONS_H
#define STORE_FUNCTIONS_H

#include "store/database.h"

void functions_add(sqlite3 *db);

#endif

/* The right names, for a statement that used a wrong one. */
#ifndef STORE_HINT_H
#define STORE_HINT_H

#include "base/text.h"
#include "store/database.h"

/* Adds to `message`, which is SQLite's complaint about `sql`, if it is about an unknown name. */
void hint_add(Text *message, sqlite3 *db, const char *sql);

#endif

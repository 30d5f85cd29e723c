/* The SQL that a command line stands for. */
#ifndef CLI_QUERY_SCRIPT_H
#define CLI_QUERY_SCRIPT_H

#include "base/error.h"
#include "base/text.h"

/* Adds the text of the file at `path`, or of standard input for "-". */
bool script_read(Text *sql, const char *path, Error *err);

/* Adds what `operand` stands for: SQL itself, a cookbook query's name, a view's name, a file
 * whose name ends in .sql, or "-". */
bool script_resolve(Text *sql, const char *operand, Error *err);

#endif

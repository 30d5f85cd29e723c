/* Lines of the user's source files. A trace holds a hash of a line and never its text, so it is
 * safe to share, and a line that was edited since is not shown in its place. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include <stdint.h>

#include "base/text.h"

/* Adds lines `first` to `last` (from 1) of the file, each ending in a newline. Returns false if
 * the file is not a regular one of at most 16 MiB, or ends before `first`. */
bool source_read_lines(Text *text, const char *path, uint32_t first, uint32_t last);

/* A hash of one line without the white space around it; 0 if it cannot be read. */
uint32_t source_line_hash(const char *path, uint32_t line);

/* Adds the line without the white space around it, if it still has `hash`. */
bool source_add_line(Text *text, const char *path, uint32_t line, uint32_t hash);

#endif

/* A new file that appears whole or not at all, and replaces another only when asked to. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/error.h"

typedef struct {
    char *path;
    char *draft_path; /* an empty file beside `path`: write here */
    bool overwrite;
} Output;

/* Fails at once if `path` cannot be written, or exists and `overwrite` is false. Until the output
 * ends, the draft goes if SIGINT, SIGTERM, SIGHUP or a lack of memory ends the process. One at a
 * time. */
bool output_begin(Output *output, const char *path, bool overwrite, Error *err);

/* Puts the draft in place if `written`, else removes it. Returns whether it is in place, and
 * leaves `err` alone if not `written`. */
bool output_end(Output *output, bool written, Error *err);

#endif

/* The trace file of a recording: its name, and claiming it without harm to another. */
#ifndef CLI_RECORD_DESTINATION_H
#define CLI_RECORD_DESTINATION_H

#include "base/text.h"
#include "store/writer.h"

typedef struct {
    Text path;
    bool overwrite;
    Writer *writer; /* NULL until the file is ours */
} Destination;

/* Expands %h, %p, %q{VAR} and %% in `pattern`; with none, takes the first free name of the form
 * PROGRAM-1.sqlite. A file that is to be replaced is left alone until destination_claim(). */
bool destination_open(Destination *destination, const char *pattern, const char *program,
                      bool overwrite, Error *err);

/* Makes the file ours, if it is not yet. */
bool destination_claim(Destination *destination, Error *err);

/* The bytes that the trace takes so far. */
int64_t destination_size_bytes(const Destination *destination);

/* Removes the file, if it is ours, unless `keep`. */
void destination_close(Destination *destination, bool keep);

#endif

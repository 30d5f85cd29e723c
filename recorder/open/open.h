/* From any path to a loaded, analysed trace, for the commands and the viewer alike. */
#ifndef OPEN_OPEN_H
#define OPEN_OPEN_H

#include "store/reader.h"

/* Zero asks for the whole trace. */
typedef struct {
    ReadDepth depth; /* READ_BRIEF is honoured when the file already holds its results */
    Progress *progress;
} OpenOptions;

/* Fills `trace`, which the caller frees; on failure there is nothing to free. Never writes to
 * `path`. */
bool open_trace(Trace *trace, const char *path, const OpenOptions *options, Error *err);

#endif

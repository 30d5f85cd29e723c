/* From any path to a loaded, analysed trace, for the commands and the viewer alike. */
#ifndef OPEN_OPEN_H
#define OPEN_OPEN_H

#include "store/reader.h"

/* Zero asks for the whole trace. */
typedef struct {
    ReadDepth depth; /* READ_BRIEF is honoured when the file already holds its results */
    bool reanalyse;  /* ignore the results that the file holds */
    /* Only this part, analysed anew, as users type it: a span on the trace's clock ("10ms:25ms",
     * ":1s", "2s:"), or the name of an NVTX range. NULL for all of it. */
    const char *range;
    Progress *progress;
} OpenOptions;

/* Opens a streamscope trace, an Nsight Systems export or a PyTorch trace, whatever its name.
 * Fills `trace`, which the caller frees; on failure there is nothing to free. Never writes to
 * `path`. */
bool open_trace(Trace *trace, const char *path, const OpenOptions *options, Error *err);

/* The same for one file or more, such as one for each node of a job, as one trace on one clock. */
bool open_traces(Trace *trace, char *const *paths, size_t count, const OpenOptions *options,
                 Error *err);

/* Whether `path` is a streamscope trace that holds its results, so that SQL can run on the file
 * itself. For any other file, open it and save it somewhere else first. */
bool open_is_finished_trace(const char *path);

/* Whether both exist and are one file, by whatever names. */
bool open_is_same_file(const char *path, const char *other_path);

#endif

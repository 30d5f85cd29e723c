/* What `import` and `export` share: read traces of any kind, and write one file. */
#ifndef CLI_CONVERT_H
#define CLI_CONVERT_H

#include "base/error.h"

/* The options of both, for their help. */
#define CONVERT_OPTIONS_HELP                                                                 \
    "  -r, --range RANGE  Only a span of time (10ms:25ms, :1s, 2s:) or a named NVTX range\n" \
    "  -f, --force        Replace OUT if it exists\n"

/* Runs the command. Unless `may_write_json`, the output is a trace whatever its name. */
int convert_run(int argc, char **argv, bool may_write_json, Error *err);

#endif

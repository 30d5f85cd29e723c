/* What the user asked `record` for. */
#ifndef CLI_RECORD_REQUEST_H
#define CLI_RECORD_REQUEST_H

#include "base/error.h"
#include "spool/control.h"

typedef struct {
    char **command;
    const char *output;
    const char *kept_spool;
    bool overwrite;
    bool quiet;
    Trigger trigger;
    const char *trigger_range;
    int64_t delay_ns;
    int64_t duration_ns; /* 0 for no limit, like the next */
    int64_t max_size_bytes;
} RecordRequest;

#endif

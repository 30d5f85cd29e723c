/* What a CUDA call does, told from its name, which is all that other tools keep of it. */
#ifndef FORMATS_DRAFT_API_H
#define FORMATS_DRAFT_API_H

#include "trace/trace.h"

/* Beside CALL_ASYNC in a draft's flags. They do not reach the trace. */
enum {
    API_DRIVER = 1 << 16,
    API_BEGINS_CAPTURE = 1 << 17,
    API_ENDS_CAPTURE = 1 << 18,
    API_ALLOWS_EARLY_START = 1 << 19,
    API_STACK_ONLY = 1 << 20, /* a second row for some call, made to carry its stack */
    API_FLAGS = 0x1f << 16,
};

/* A form with the name, less its version suffixes, the kind and the flags. */
CallForm api_describe(Trace *trace, const char *name);

#endif

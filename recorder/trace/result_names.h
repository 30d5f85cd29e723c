/* The names of CUDA's errors, which a statically linked runtime, and other tools, do not give. */
#ifndef TRACE_RESULT_NAMES_H
#define TRACE_RESULT_NAMES_H

#include "trace/trace.h"

/* "cudaErrorInvalidValue", or "error 1234" for a rare one. 0 for success. */
TextId result_names_find(Trace *trace, uint32_t result, bool from_driver);

#endif

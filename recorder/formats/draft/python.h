/* Python frames as PyTorch's profiler names them. */
#ifndef FORMATS_DRAFT_PYTHON_H
#define FORMATS_DRAFT_PYTHON_H

#include "trace/trace.h"

/* From "train.py(88): step". A module, such as "nn.Module: Linear_0", has a name alone. */
Frame python_frame(Trace *trace, const char *name);

/* Whether it is neither Python's own nor a framework's. */
bool python_is_users(const Trace *trace, const Frame *frame);

#endif

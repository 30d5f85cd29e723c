/* C++ symbols as people write them. Other names, and overlong ones, stay as they are. */
#ifndef COLLECT_DEMANGLE_H
#define COLLECT_DEMANGLE_H

#include "trace/trace.h"

/* "void scale<float>(float*, int)" */
TextId demangle_whole(Trace *trace, const char *symbol);

/* "scale<float>", and "step" for a compiler's copy such as "step.constprop.0". */
TextId demangle_name(Trace *trace, const char *symbol);

#endif

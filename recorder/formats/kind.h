/* Tells what a file is from its contents. */
#ifndef FORMATS_KIND_H
#define FORMATS_KIND_H

#include "base/error.h"

typedef enum {
    FILE_TRACE,          /* streamscope's own */
    FILE_OTHER_DATABASE, /* which may be an Nsight Systems export */
    FILE_JSON,           /* plain or gzipped, which may be a PyTorch trace */
} FileKind;

/* For anything else, fails with what the file is and how to make it readable. */
bool kind_of_file(const char *path, FileKind *kind, Error *err);

#endif

/* Tells the user's code from CUDA's, the system's and libraries', by names and paths. */
#ifndef TRACE_OWNERSHIP_H
#define TRACE_OWNERSHIP_H

#include <stdbool.h>

typedef enum {
    OWNER_USER,
    OWNER_LIBRARY,     /* or the system, or code that nvcc wrote */
    OWNER_INTERPRETER, /* Python itself */
    OWNER_RUNTIME,     /* the CUDA runtime */
    OWNER_TRACER,      /* the driver, CUPTI, and us */
} Owner;

typedef struct {
    Owner owner;
    const char *library;   /* the name that users know it by, or NULL */
    const char *framework; /* set if the library is a Python framework */
} Ownership;

Ownership ownership_of_module(const char *path);

/* For a function in a module of the user's. Either name may be empty. */
Ownership ownership_of_function(const char *function, const char *file);

/* `is_script` if this frame and all that led to it are in one file. */
bool ownership_is_users_python(const char *file, bool is_script);

/* Whether the file is part of a framework's own profiler. */
bool ownership_is_profiler(const char *file);

#endif

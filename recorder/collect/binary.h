/* A program or a library on disk, and what its symbols and debug information say of an address.
 * Addresses are the file's own, without the bias that it was loaded at. */
#ifndef COLLECT_BINARY_H
#define COLLECT_BINARY_H

#include "spool/format.h"
#include "trace/trace.h"

typedef struct Binary Binary;

/* One function at an address; those inlined there come before the one that holds them. */
typedef struct {
    TextId function; /* 0 without symbols */
    TextId file;     /* 0 without debug information */
    uint32_t line;
    uint32_t first_line;     /* of the function; 0 if unknown */
    TextId stream_parameter; /* the name of its parameter that is a stream, if any */
} Place;

typedef ARRAY(Place) Places;

/* Reads nothing yet. A file that is gone, or was rebuilt since it was loaded, gives no names. */
Binary *binary_open(const SpoolModule *module, Trace *trace);
void binary_close(Binary *binary);
const char *binary_path(const Binary *binary);

/* Appends at least one place; with lines only if `with_lines`, since they are slow to read. */
void binary_locate(Binary *binary, uint64_t address, bool with_lines, Places *places);

/* A function that ends by jumping to another leaves no frame. If the call at `call` went to such a
 * function, on the way to `reached` in `inner`, returns the address of its jump; else 0. */
uint64_t binary_find_tail_call(Binary *binary, uint64_t call, Binary *inner, uint64_t reached);

/* variables_observe(), for data whose owner is in this file, at `bias`. Accepts NULL. */
bool binary_observe(Binary *binary, uint64_t bias, const StackData *data, Trace *trace,
                    Observation *observation);

#endif

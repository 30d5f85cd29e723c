/* Reads CPython's structures, for the calling thread alone. All that depends on the interpreter's
 * version is here. */
#ifndef INJECT_PYTHON_INTERPRETER_H
#define INJECT_PYTHON_INTERPRETER_H

#include "inject/python.h"

#include <stdbool.h>

/* Whether the process holds an interpreter that can be read. The rest needs one. */
bool interpreter_find(void);

/* The calling thread's own frames, innermost first. */
size_t interpreter_walk(PythonFrame *frames, size_t limit);

/* These two take a frame that the calling thread is still inside. `name` is ASCII. */
bool interpreter_function_is(const PythonFrame *frame, const char *name);
void interpreter_describe(const PythonFrame *frame, PythonPlace *place);

#endif

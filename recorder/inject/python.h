/* The Python call stack behind a CUDA call, in CPython 3.10 to 3.14.
 *
 * Frameworks call CUDA with the interpreter's lock released. Nothing here takes that lock, makes
 * an object, changes a reference count or waits: a thread reads only its own frames, which stand
 * still while it is inside a call. */
#ifndef INJECT_PYTHON_H
#define INJECT_PYTHON_H

#include <stddef.h>
#include <stdint.h>

/* Has no padding, so a stack of them can be hashed as bytes. */
typedef struct {
    const void *code;
    uint32_t instruction;
    uint32_t identity; /* tells apart code objects that reuse an address */
} PythonFrame;

/* UTF-8. A text that does not fit loses its beginning. The line is 0 if there is none. */
typedef struct {
    char file[512];
    char function[128];
    uint32_t line;
} PythonPlace;

/* Looks for an interpreter in the process. Call it once, before the others. */
void python_init(void);

/* Stores up to `limit` of the calling thread's frames, innermost first, and returns how many.
 * Returns 0 without Python, with an unknown version, a debug or free-threaded build, on a thread
 * that Python does not know, and once the interpreter has begun to shut down.
 *
 * On PyTorch's autograd threads, the frames that called `backward()` follow the thread's own.
 * They are learnt from the caller's captures, so capture on every launch. */
size_t python_capture(PythonFrame *frames, size_t limit);

/* Names a frame of this thread's latest capture. Call it before returning to the program, and
 * only for stacks not seen before: it costs far more than a capture. */
void python_describe(const PythonFrame *frame, PythonPlace *place);

#endif

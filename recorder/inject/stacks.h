/* Call stacks, native and Python, and the loaded files that their addresses lie in. */
#ifndef INJECT_STACKS_H
#define INJECT_STACKS_H

#include "inject/thread.h"

/* Once, before the rest. */
void stacks_init(void);

/* Returns the key of the calling thread's stack, which is defined if it is new. */
uint64_t stacks_capture(Thread *thread, bool through_runtime);

/* The calling thread's frames above `base`, with their registers, innermost first. Far slower. */
size_t stacks_walk(const void *base, StackFrame *frames, size_t limit);

/* Tells the spool which files hold these addresses. */
void stacks_declare_modules(Thread *thread, const uint64_t *addresses, size_t count);

#endif

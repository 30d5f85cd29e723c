/* Recognises a call stack that a thread has had before, for a tenth of the cost of unwinding it.
 *
 * A return address tells how large its function's frame is, and so where the next one lies. From a
 * known stack pointer, a stack is therefore a path through a tree of such words. Each word is read
 * only once those inside it have matched, so every read is of a live frame. A function with a frame
 * pointer may vary in size, so that pointer is one of the words. */
#ifndef INJECT_SHORTCUTS_H
#define INJECT_SHORTCUTS_H

#include <stdbool.h>
#include <stddef.h>

#include "spool/stack_data.h"

enum { SHORTCUT_ROOTS = 256, SHORTCUT_NODES = 8192 };

typedef struct {
    uint64_t word;
    uint32_t next_offset; /* from the base to the word that its children hold; 0 at the end */
    uint16_t child;
    uint16_t sibling;
} ShortcutNode;

/* Zero knows no stack. */
typedef struct {
    uint16_t roots[SHORTCUT_ROOTS];
    uint32_t node_count;
    uint32_t lessons;
    ShortcutNode nodes[SHORTCUT_NODES]; /* from 1 on */
} Shortcuts;

/* Stores the return addresses above `base` and returns their count, or 0 if this stack was not
 * learnt with this `limit`. */
size_t shortcuts_follow(const Shortcuts *shortcuts, const void *base, size_t limit,
                        uint64_t *addresses);

/* Whether to try learning one more stack. Tries are limited, since each needs a slow walk. */
bool shortcuts_may_learn(Shortcuts *shortcuts);

/* `frames` are those above `base`, innermost first. Learns nothing unless each one's return address
 * is just below its stack pointer, as on x86-64. */
void shortcuts_learn(Shortcuts *shortcuts, const void *base, size_t limit, const StackFrame *frames,
                     size_t count);

/* For a new thread, whose stack may lie where an old one did. */
void shortcuts_forget(Shortcuts *shortcuts);

#endif

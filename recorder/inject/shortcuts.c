#include "inject/shortcuts.h"

#include <string.h>

enum {
    LESSON_LIMIT = 1024,
    FRAME_LIMIT = 64,
    GUARD =
        1, /* added to an offset: the word there is a frame pointer, and no part of the result */
    SAVED_BYTES = 56, /* a frame starts with its return address and the registers that it saves */
};

/* ASan knows nothing of return addresses. */
__attribute__((no_sanitize("address"))) static uint64_t word_at(const void *base, uint64_t offset)
{
    return *(const uint64_t *)((const char *)base + (offset & ~(uint64_t)GUARD));
}

static uint64_t root_word(const void *base, size_t limit)
{
    return (uintptr_t)base ^ (uint64_t)limit << 56;
}

static size_t root_slot(const void *base)
{
    return (uintptr_t)base / 16 % SHORTCUT_ROOTS;
}

/* Among `node` and its siblings; 0 if none. */
static uint16_t find(const Shortcuts *shortcuts, uint16_t node, uint64_t word)
{
    while (node && shortcuts->nodes[node].word != word)
        node = shortcuts->nodes[node].sibling;
    return node;
}

size_t shortcuts_follow(const Shortcuts *shortcuts, const void *base, size_t limit,
                        uint64_t *addresses)
{
    uint16_t at = find(shortcuts, shortcuts->roots[root_slot(base)], root_word(base, limit));
    for (size_t count = 0; at;) {
        const ShortcutNode *node = &shortcuts->nodes[at];
        if (!node->next_offset)
            return count;
        uint64_t word = word_at(base, node->next_offset);
        if (!(node->next_offset & GUARD))
            addresses[count++] = word;
        at = find(shortcuts, node->child, word);
    }
    return 0;
}

bool shortcuts_may_learn(Shortcuts *shortcuts)
{
    if (shortcuts->lessons == LESSON_LIMIT)
        return false;
    shortcuts->lessons++;
    return true;
}

/* Where a function that frame `index` called has saved its frame pointer; 0 if none has. */
static uint64_t find_guard(const void *base, const StackFrame *frames, size_t index)
{
    for (size_t i = index + 1; i-- > 0;) {
        uint64_t top = frames[i].sp - (uintptr_t)base;
        for (uint64_t below = 16; below <= SAVED_BYTES && below <= top; below += 8)
            if (word_at(base, top - below) == frames[index].fp)
                return top - below + GUARD;
    }
    return 0;
}

/* Lists the words that tell this stack, and ends with 0. Returns false if there are none. */
static bool list_offsets(const void *base, const StackFrame *frames, size_t count,
                         uint32_t *offsets)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = frames[i].sp - 8 - (uintptr_t)base;
        if (offset == 0 || offset > INT32_MAX || offset % 8 != 0 ||
            word_at(base, offset) != frames[i].pc)
            return false;
        *offsets++ = (uint32_t)offset;
        if (i + 1 < count && frames[i].fp + 16 == frames[i + 1].sp) {
            *offsets = (uint32_t)find_guard(base, frames, i);
            if (!*offsets++)
                return false;
        }
    }
    *offsets = 0;
    return count > 0;
}

void shortcuts_learn(Shortcuts *shortcuts, const void *base, size_t limit, const StackFrame *frames,
                     size_t count)
{
    uint32_t offsets[2 * FRAME_LIMIT + 1];
    if (count > limit || count > FRAME_LIMIT ||
        shortcuts->node_count + 2 * count + 1 >= SHORTCUT_NODES ||
        !list_offsets(base, frames, count, offsets))
        return;
    uint16_t *siblings = &shortcuts->roots[root_slot(base)];
    uint64_t word = root_word(base, limit);
    for (const uint32_t *offset = offsets;; offset++) {
        uint16_t at = find(shortcuts, *siblings, word);
        if (!at) {
            at = (uint16_t)++shortcuts->node_count;
            shortcuts->nodes[at] = (ShortcutNode){word, *offset, .sibling = *siblings};
            *siblings = at;
        }
        if (!*offset || shortcuts->nodes[at].next_offset != *offset)
            return;
        word = word_at(base, *offset);
        siblings = &shortcuts->nodes[at].child;
    }
}

void shortcuts_forget(Shortcuts *shortcuts)
{
    memset(shortcuts, 0, offsetof(Shortcuts, nodes));
}

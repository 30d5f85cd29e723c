/* Notices that the pinned source of an async upload has changed, by sampling a few of its words.
 * Whether the upload could still have been pending, and who wrote, is for the analysis.
 *
 * Any thread may call any of these. They leave errno alone, never fault, and keep what they sample
 * to themselves. A forked child must call none of them. */
#ifndef INJECT_WATCH_UPLOADS_H
#define INJECT_WATCH_UPLOADS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address; /* of the source's first byte */
    uint64_t width_bytes;
    uint64_t height; /* height and depth are 1 for plain memory */
    uint64_t depth;
    uint64_t pitch_bytes;
    uint64_t slice_pitch_bytes;
    uint64_t context; /* any keys, as long as `uploads_drained` is given the same */
    uint64_t stream;
    uint32_t correlation;
} Upload;

/* Called at most once for an upload, with a byte that changed. It must read the clock itself: a
 * time from before the poll could precede the sync that allowed the change. It runs under this
 * module's lock. */
typedef void UploadChanged(uint32_t correlation, uint64_t address);

/* Nothing is watched before this. */
void uploads_start(UploadChanged *report);

/* After a block was pinned. `fragile` is for memory that the program could unmap while it is
 * pinned (registered memory), or that is slow to read (write-combined). */
void uploads_pinned(uint64_t address, uint64_t size_bytes, bool fragile);

/* Before a block is freed or unregistered. Accepts any address. */
void uploads_unpinning(uint64_t address);

/* Before a context is destroyed, reset or released, which may free any block. */
void uploads_unpinning_all(void);

/* On entry to an async copy from the host, in place of `uploads_poll`. Ignores sources that are
 * not inside one pinned block. */
void uploads_watch(const Upload *upload);

/* On entry to any other CUDA call. `may_wait` is for calls that can tell the host that work has
 * finished: syncs, queries, blocking copies, frees. They are the last chance to see a change. */
void uploads_poll(bool may_wait);

/* After a sync or query showed that a stream, or the whole context, has drained. */
#define UPLOADS_EVERY_STREAM UINT64_MAX
void uploads_drained(uint64_t context, uint64_t stream);

#endif

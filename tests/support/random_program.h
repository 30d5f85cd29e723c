/* Seeded random CUDA programs, as synthetic traces whose times obey CUDA's ordering. */
#ifndef SUPPORT_RANDOM_PROGRAM_H
#define SUPPORT_RANDOM_PROGRAM_H

#include "trace/trace.h"

/* Every access lies in one of two blocks of this size: device memory, and pinned memory. */
enum { RANDOM_BLOCK_BYTES = 2048, RANDOM_DEVICE_BLOCK = 0x10000, RANDOM_PINNED_BLOCK = 0x20000 };

/* Initializes `trace` with `call_count` calls after the two that allocate: kernels, 1D, 2D and 3D
 * copies, memsets, callbacks, event records and waits, syncs and queries. They come from up to
 * three threads, never overlap, and are numbered in order; each has its own line. The seed also
 * picks the streams' kinds and how much the program synchronizes. */
void random_program(Trace *trace, uint64_t seed, uint32_t call_count);

#endif

/* The launch shape that the kernels share. */
#ifndef GRID_CUH
#define GRID_CUH

/* One warp for each of an SM's schedulers, and at most 16 blocks: kernels side by side do not slow
 * each other down. */
enum { BLOCK_THREADS = 128, MOST_BLOCKS = 16, BLOCK_WORDS = 16384 };

static inline unsigned few_blocks(unsigned count)
{
    const unsigned blocks = count / BLOCK_WORDS;
    return blocks < 1 ? 1 : blocks > MOST_BLOCKS ? MOST_BLOCKS : blocks;
}

#define FOR_EACH_WORD(i, count)                                           \
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); \
         i += gridDim.x * blockDim.x)

#endif

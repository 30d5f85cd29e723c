/* Prints what watching uploads adds to a CUDA call, in loops of small pinned copies. */
#include <stdio.h>
#include <time.h>

#include "inject/watch/uploads.h"

enum { CALLS = 4000000, COPY_BYTES = 256 };

static char pinned[4096 * COPY_BYTES];

static void ignore(uint32_t correlation, uint64_t address)
{
    (void)correlation, (void)address;
}

/* Every other call is an upload from one of `sources` places. */
static void measure(const char *label, uint32_t sources, bool fragile, bool may_wait)
{
    uploads_start(ignore);
    uploads_pinned((uint64_t)pinned, sizeof pinned, fragile);
    clock_t start = clock();
    for (uint32_t i = 0; i < CALLS / 2; i++) {
        if (sources)
            uploads_watch(&(Upload){(uint64_t)pinned + i % sources * COPY_BYTES, COPY_BYTES, 1, 1,
                                    .correlation = i});
        else
            uploads_poll(false);
        uploads_poll(may_wait);
    }
    printf("%-40s %5.1f ns a call\n", label,
           (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / CALLS);
    uploads_unpinning_all();
}

int main(void)
{
    measure("nothing watched", 0, false, false);
    measure("one source, launches", 1, false, false);
    measure("4,096 sources, launches", 4096, false, false);
    measure("4,096 sources, event syncs", 4096, false, true);
    measure("one registered source, event syncs", 1, true, true);
    return 0;
}

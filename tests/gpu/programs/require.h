/* How the test programs fail. A comment that opens with a [tag] marks the statement below it, for
 * the tests to look up in the trace. */
#ifndef PROGRAMS_REQUIRE_H
#define PROGRAMS_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

static inline void require_zero(int status, const char *what, const char *file, int line)
{
    if (status != 0) {
        fprintf(stderr, "%s:%d: %s failed (%d)\n", file, line, what, status);
        exit(1);
    }
}

/* The runtime, the driver and cuBLAS all return 0 for success. */
#define CHECK(call) require_zero((int)(call), #call, __FILE__, __LINE__)
#define REQUIRE(condition) require_zero(!(condition), #condition, __FILE__, __LINE__)

#endif

/* The trace loader at each depth, and all that follows it. */
#include "fuzz/fuzz.h"
#include "store/reader.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    return fuzz_mutate_database(bytes, size, most, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_write("input", bytes, size);
    Trace trace;
    Error err;
    if (reader_load(&trace, path, READ_BRIEF, NULL, &err)) {
        if (trace_info(&trace)->analysed)
            fuzz_report(&trace);
        trace_free(&trace);
    }
    if (reader_preview(&trace, path, &(TraceSize){0}, &err))
        trace_free(&trace);
    if (reader_load(&trace, path, READ_ALL, NULL, &err))
        fuzz_exercise(&trace);
    return 0;
}

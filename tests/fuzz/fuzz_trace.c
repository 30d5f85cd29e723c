/* The trace loader at each depth, and all that follows it. */
#include "base/hash.h"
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
    uint64_t dice = hash_bytes(bytes, size) % 8; /* opening is what takes the time, so open once */
    if (dice > 1) {
        if (reader_load(&trace, path, READ_ALL, NULL, &err))
            fuzz_exercise(&trace);
    } else if (dice ? reader_load(&trace, path, READ_BRIEF, NULL, &err)
                    : reader_preview(&trace, path, &(TraceSize){0}, &err)) {
        if (dice && trace_info(&trace)->analysed)
            fuzz_report(&trace);
        trace_free(&trace);
    }
    return 0;
}

/* The importer of Nsight Systems exports, and all that follows it. */
#include "formats/nsys/nsys.h"
#include "fuzz/fuzz.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    return fuzz_mutate_database(bytes, size, most, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Trace trace;
    Error err;
    if (nsys_load(&trace, fuzz_write("input", bytes, size), NULL, &err)) {
        fuzz_check_imported(&trace);
        fuzz_exercise(&trace);
    }
    return 0;
}

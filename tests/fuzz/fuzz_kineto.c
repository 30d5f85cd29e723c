/* Telling a file's kind, the importer of PyTorch traces, and all that follows it. */
#include "formats/kind.h"
#include "formats/kineto/kineto.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_write("input", bytes, size);
    FileKind kind;
    Trace trace;
    Error err;
    if (kind_of_file(path, &kind, &err) && kineto_load(&trace, path, NULL, &err)) {
        fuzz_check_imported(&trace);
        fuzz_exercise(&trace);
    }
    return 0;
}

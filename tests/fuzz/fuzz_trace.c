/* The trace loader at each depth, the cookbook, and all that follows them. */
#include "base/hash.h"
#include "fuzz/fuzz.h"
#include "store/cookbook.h"
#include "store/query.h"
#include "store/reader.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    return fuzz_mutate_database(bytes, size, most, seed);
}

static void run_cookbook(const char *path)
{
    static const char *const parameters[] = {"op", "name", "from", "to"};
    Error err;
    Query *query = query_open_file(path, &err);
    if (!query)
        return;
    for (size_t i = 0; i < COUNT_OF(parameters); i++)
        query_set(query, parameters[i], (QueryValue){QUERY_INTEGER, .integer = 1 << 6 * i});
    for (Recipe recipe = {0}; cookbook_next(&recipe);)
        for (bool more = query_start(query, recipe.sql.bytes, NULL, NULL, &err); more;)
            more = query_next(query, &err) == QUERY_ROW;
    query_close(query);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_write("input", bytes, size);
    Trace trace;
    Error err;
    uint64_t dice = hash_bytes(bytes, size) % 16; /* opening is what takes the time, so open once */
    if (dice == 2) {
        run_cookbook(path);
    } else if (dice > 2) {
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

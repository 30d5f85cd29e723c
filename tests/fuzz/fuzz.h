/* What the harnesses share, and libFuzzer's entry points. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "trace/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

/* Writes a file of that name in the working folder, and returns the name. */
const char *fuzz_write(const char *name, const uint8_t *bytes, size_t size);

/* Prints the report to nowhere. */
void fuzz_report(const Trace *trace);

/* Does what the commands do with a loaded trace, and aborts if that breaks a promise: what is
 * analysed and saved must load again. Frees the trace. */
void fuzz_exercise(Trace *trace);

/* Aborts unless the calls of each thread are in order and do not overlap. */
void fuzz_check_imported(const Trace *trace);

/* Most changes to a database's bytes only get it refused, so this mostly changes rows. */
size_t fuzz_mutate_database(uint8_t *bytes, size_t size, size_t most, unsigned seed);

#endif

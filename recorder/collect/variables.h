/* Finds the stack variable that a host callback was given, in the program's debug information, to
 * tell a change to it from a change to its neighbours. */
#ifndef COLLECT_VARIABLES_H
#define COLLECT_VARIABLES_H

#include <elfutils/libdwfl.h>

#include "spool/stack_data.h"
#include "trace/trace.h"

/* Remembers the answers for one process. Zero is empty. */
typedef struct {
    Map known; /* from a place in a frame to 1 + an index into `found` */
    ARRAY(struct Variable) found;
} Variables;

/* Returns whether `data` shows that the callback's own data changed or was gone. If so, sets the
 * kind, address, variable and variable_bytes of `observation`. `dwfl` holds the process's modules
 * at the addresses they had there, or is NULL. */
bool variables_observe(Variables *variables, Dwfl *dwfl, const StackData *data, Trace *trace,
                       Observation *observation);

void variables_free(Variables *variables);

#endif

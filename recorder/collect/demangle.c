#include "collect/demangle.h"

#include <string.h>

#include <libiberty/demangle.h>

/* The demangler's own limit refuses real kernel names, and with none it could use up the stack. */
enum { SYMBOL_LIMIT_BYTES = 12000 };

static TextId demangle(Trace *trace, const char *symbol, int options)
{
    char *name = strlen(symbol) < SYMBOL_LIMIT_BYTES
                     ? cplus_demangle_v3(symbol, options | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT)
                     : NULL;
    TextId id = trace_intern_text(trace, name ? name : symbol);
    free(name);
    return id;
}

TextId demangle_whole(Trace *trace, const char *symbol)
{
    return demangle(trace, symbol, DMGL_PARAMS);
}

TextId demangle_name(Trace *trace, const char *symbol)
{
    char *plain = memory_copy_text(symbol);
    plain[strcspn(plain, ".@")] = '\0';
    TextId id = demangle(trace, plain, 0);
    free(plain);
    return id;
}

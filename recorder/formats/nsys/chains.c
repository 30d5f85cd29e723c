/* The call stacks that `nsys profile --cudabacktrace` keeps: functions and modules, no lines. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "formats/nsys/tables.h"
#include "trace/ownership.h"

static void take_link(Nsys *nsys, sqlite3_value **row)
{
    enum { CHAIN, DEPTH, SYMBOL, MODULE };
    const char *module = nsys_name(nsys, row[MODULE]);
    ChainLink link = {value_u32(row[CHAIN]), value_u32(row[DEPTH]), nsys_text(nsys, row[SYMBOL]),
                      trace_intern_text(nsys->trace, text_base_name(module)), module};
    ARRAY_PUSH(nsys->links, link);
}

const NsysTable nsys_chain_tables[] = {
    {"CUDA_CALLCHAINS", "id stackDepth symbol module", take_link},
    {0},
};

/* What Nsight Systems could not name, the static runtime, or the program's own start. */
static bool is_plumbing(const char *function)
{
    static const char *const starts[] = {"0x",        "[",        "_start",   "__wrapper__device",
                                         "libcudart", "cudart::", "cudaError"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(function, starts[i]))
            return true;
    return !*function || (text_starts_with(function, "cuda") && function[4] >= 'A' &&
                          function[4] <= 'Z' && !strchr(function, '('));
}

static Ownership owner_of(const Trace *trace, const ChainLink *link)
{
    char path[NSYS_NAME_LIMIT_BYTES + 1];
    snprintf(path, sizeof path, "%s%s", *link->module_path == '/' ? "" : "/", link->module_path);
    Ownership ownership = ownership_of_module(path);
    const char *function = trace_text(trace, link->function);
    if (ownership.owner != OWNER_USER)
        return ownership;
    if (*link->module_path == '[' || is_plumbing(function))
        return (Ownership){.owner = OWNER_RUNTIME};
    char start[256]; /* a name may be long, and stand in every chain */
    snprintf(start, sizeof start, "%.255s",
             function + (text_starts_with(function, "void ") ? strlen("void ") : 0));
    return ownership_of_function(start, "");
}

/* `links` run from the outermost frame in. */
static Id find_site(Trace *trace, const ChainLink *links, size_t count)
{
    const char *library = NULL;
    while (count-- > 0) {
        Ownership ownership = owner_of(trace, &links[count]);
        if (ownership.owner == OWNER_USER)
            return trace_intern_site(trace, &(Site){.kind = SITE_NATIVE,
                                                    .function = links[count].function,
                                                    .library = trace_intern_text(trace, library)});
        const char *name = ownership.framework ? ownership.framework : ownership.library;
        library = name ? name : library;
    }
    return 0;
}

static int outermost_first(const void *left, const void *right)
{
    const ChainLink *a = left, *b = right;
    uint64_t a_key = map_pair(a->chain, ~a->depth), b_key = map_pair(b->chain, ~b->depth);
    return (a_key > b_key) - (a_key < b_key);
}

void nsys_build_stacks(Nsys *nsys)
{
    const ChainLink *links = nsys->links.items;
    size_t count = nsys->links.count;
    if (count)
        qsort(nsys->links.items, count, sizeof *links, outermost_first);
    for (size_t first = 0, end = 0; first < count; first = end) {
        Stack stack = {0};
        for (; end < count && links[end].chain == links[first].chain; end++)
            stack.frame = trace_intern_frame(nsys->trace, &(Frame){.function = links[end].function,
                                                                   .module = links[end].module,
                                                                   .caller = stack.frame});
        stack.site = find_site(nsys->trace, links + first, end - first);
        map_put(&nsys->stacks, links[first].chain, trace_intern_stack(nsys->trace, &stack));
    }
}

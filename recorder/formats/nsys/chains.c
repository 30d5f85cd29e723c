/* The call stacks that `nsys profile --cudabacktrace` keeps: functions and modules, no lines. */
#include <string.h>

#include "base/text.h"
#include "formats/nsys/tables.h"

static void take_link(Nsys *nsys, sqlite3_value **row)
{
    enum { CHAIN, DEPTH, SYMBOL, MODULE };
    const char *module = text_base_name(nsys_name(nsys, row[MODULE]));
    ChainLink link = {value_u32(row[CHAIN]), value_u32(row[DEPTH]), nsys_text(nsys, row[SYMBOL]),
                      trace_intern_text(nsys->trace, module)};
    ARRAY_PUSH(nsys->links, link);
}

const NsysTable nsys_chain_tables[] = {
    {"CUDA_CALLCHAINS", "id stackDepth symbol module", take_link},
    {0},
};

/* Modules that are not the user's, by how their names begin. */
static const struct {
    const char *start;
    const char *library;
} modules[] = {
    {"libcublas", "cuBLAS"},
    {"libcudnn", "cuDNN"},
    {"libcufft", "cuFFT"},
    {"libcurand", "cuRAND"},
    {"libcusolver", "cuSOLVER"},
    {"libcusparse", "cuSPARSE"},
    {"libnccl", "NCCL"},
    {"libtorch", "PyTorch"},
    {"libc10", "PyTorch"},
    {"libcuda", NULL},
    {"libcupti", NULL},
    {"libToolsInjection", NULL},
    {"libc.", NULL},
    {"libc-", NULL},
    {"libpthread", NULL},
    {"libstdc++", NULL},
    {"libpython", NULL},
    {"python", NULL},
    {"ld-", NULL},
    {"[", NULL},
};

/* An address with no symbol, the static runtime, nvcc's stubs, or a library made of headers. */
static bool is_plumbing(const char *function)
{
    static const char *const starts[] = {
        "0x",       "[",         "__device_stub", "__wrapper__device",
        "__cuda",   "libcudart", "cudart::",      "cudaError",
        "thrust::", "cub::",     "void thrust::", "void cub::",
        "_start"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(function, starts[i]))
            return true;
    return !*function || (text_starts_with(function, "cuda") && function[4] >= 'A' &&
                          function[4] <= 'Z' && !strchr(function, '('));
}

/* `links` run from the outermost frame in. */
static Id find_site(Trace *trace, const ChainLink *links, size_t count)
{
    const char *library = NULL;
    while (count-- > 0) {
        const char *function = trace_text(trace, links[count].function);
        size_t known = 0;
        while (known < COUNT_OF(modules) &&
               !text_starts_with(trace_text(trace, links[count].module), modules[known].start))
            known++;
        if (known < COUNT_OF(modules))
            library = modules[known].library ? modules[known].library : library;
        else if (!is_plumbing(function))
            return trace_intern_site(trace, &(Site){.kind = SITE_NATIVE,
                                                    .function = links[count].function,
                                                    .library = trace_intern_text(trace, library)});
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

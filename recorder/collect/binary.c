#include "collect/binary.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/sort.h"
#include "base/text.h"
#include "collect/demangle.h"
#include "collect/variables.h"

enum { SCOPE_DEPTH_LIMIT = 128 };
#define UNKNOWN UINT64_MAX

/* Address ranges sorted by start, each with the index of a symbol or the offset of a unit. */
typedef struct {
    ARRAY(SortItem) starts;
    ARRAY(struct Extent {
        uint64_t end;
        uint64_t value;
    }) extents;
    bool built;
} Index;

struct Binary {
    Trace *trace;
    char *path;
    uint8_t build_id[sizeof((SpoolModule *)0)->build_id];
    bool opened;
    bool rebuilt;
    Dwfl *dwfl;
    Dwfl_Module *module; /* NULL if the file cannot be used */
    /* libdw searches symbols one by one, and misses units that clang wrote. */
    Index symbols;
    Index units;
    Map functions; /* from a hash of a symbol's name to its address, or to UNKNOWN if it has several
                    */
    Map callees;   /* from a return address to the function that was called, or to UNKNOWN */
    Map tail_calls; /* from a hash of a callee and what it led to, to the jump, or to UNKNOWN */
    Variables variables;
};

Binary *binary_open(const SpoolModule *module, Trace *trace)
{
    Binary *binary = memory_zeroed(1, sizeof *binary);
    binary->trace = trace;
    binary->path = memory_copy_text(module->path);
    memcpy(binary->build_id, module->build_id, sizeof binary->build_id);
    return binary;
}

void binary_close(Binary *binary)
{
    dwfl_end(binary->dwfl);
    free(binary->path);
    free(binary->symbols.starts.items);
    free(binary->symbols.extents.items);
    free(binary->units.starts.items);
    free(binary->units.extents.items);
    map_free(&binary->functions);
    map_free(&binary->callees);
    map_free(&binary->tail_calls);
    variables_free(&binary->variables);
    free(binary);
}

const char *binary_path(const Binary *binary)
{
    return binary->path;
}

static Dwfl_Module *module_of(Binary *binary)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    static const uint8_t no_id[sizeof binary->build_id];
    struct stat status;
    if (binary->opened)
        return binary->module;
    binary->opened = true;
    if (stat(binary->path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;

    unsetenv("DEBUGINFOD_URLS"); /* or libdw would ask servers about the user's files */
    binary->dwfl = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(binary->dwfl, binary->path, binary->path, -1, 0, true);
    dwfl_report_end(binary->dwfl, NULL, NULL);
    const unsigned char *id;
    GElf_Addr where;
    if (module && memcmp(binary->build_id, no_id, sizeof no_id) != 0 &&
        (dwfl_module_build_id(module, &id, &where) < (int)sizeof no_id ||
         memcmp(id, binary->build_id, sizeof no_id) != 0)) {
        binary->rebuilt = true;
        return NULL;
    }
    return binary->module = module;
}

static void index_add(Index *index, uint64_t start, uint64_t end, uint64_t value)
{
    ARRAY_PUSH(index->starts, (SortItem){(int64_t)start, (uint32_t)index->extents.count});
    ARRAY_PUSH(index->extents, (struct Extent){end, value});
}

static void index_finish(Index *index)
{
    sort_items(index->starts.items, index->starts.count);
    index->built = true;
}

/* The value of the range that holds `address`, or 0. */
static uint64_t index_find(const Index *index, uint64_t address)
{
    size_t after = sort_count_through(index->starts.items, index->starts.count, (int64_t)address);
    const struct Extent *extent =
        after ? &index->extents.items[index->starts.items[after - 1].id] : NULL;
    return extent && address < extent->end ? extent->value : 0;
}

static const char *find_symbol(Binary *binary, uint64_t address)
{
    GElf_Sym symbol;
    GElf_Addr start;
    if (!binary->symbols.built) {
        int count = dwfl_module_getsymtab(binary->module);
        for (int i = 1; i < count; i++)
            if (dwfl_module_getsym_info(binary->module, i, &symbol, &start, NULL, NULL, NULL) &&
                GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
                index_add(&binary->symbols, start, start + symbol.st_size, (uint64_t)i);
        index_finish(&binary->symbols);
    }
    int found = (int)index_find(&binary->symbols, address);
    return found ? dwfl_module_getsym_info(binary->module, found, &symbol, &start, NULL, NULL, NULL)
                 : NULL;
}

static bool find_unit(Binary *binary, Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *root)
{
    if (!binary->units.built) {
        for (Dwarf_CU *unit = NULL;
             dwarf_get_units(dwarf, unit, &unit, NULL, NULL, root, NULL) == 0;) {
            Dwarf_Addr base, start, end;
            for (ptrdiff_t at = 0; (at = dwarf_ranges(root, at, &base, &start, &end)) > 0;)
                if (start > 1) /* the linker leaves dropped code at 0 or 1 */
                    index_add(&binary->units, start, end, dwarf_dieoffset(root));
        }
        index_finish(&binary->units);
    }
    uint64_t offset = index_find(&binary->units, address);
    return offset && dwarf_offdie(dwarf, offset, root);
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return (uint32_t)value;
}

/* A build that maps its paths leaves them relative to some folder above the program. They stay so
 * if that is where we are, since then the trace works in any copy of the project. */
static TextId resolve_file(const Binary *binary, Dwarf_Die *unit, const char *file)
{
    if (!file)
        return 0;
    if (text_starts_with(text_base_name(file), "tmpxft_")) /* nvcc removed it long ago */
        return trace_intern_text(binary->trace, text_base_name(file));
    const char *build_folder = string_of(unit, DW_AT_comp_dir);
    Text path = {0};
    if (file[0] != '/' && build_folder && build_folder[0] == '/')
        text_printf(&path, "%s/", build_folder);
    while (text_starts_with(file, "./"))
        file += 2;
    text_add(&path, file);
    const char *above = binary->path + strlen(binary->path);
    while (file[0] != '/' && access(path.bytes, F_OK) != 0 &&
           (above = memrchr(binary->path, '/', (size_t)(above - binary->path))) != NULL) {
        Text nearby = {0};
        text_printf(&nearby, "%.*s/%s", (int)(above - binary->path), binary->path, file);
        if (access(nearby.bytes, F_OK) == 0) {
            text_clear(&path);
            text_add(&path, nearby.bytes);
        }
        text_free(&nearby);
    }
    TextId id = trace_intern_text(binary->trace, path.bytes);
    text_free(&path);
    return id;
}

static bool is_stream(Dwarf_Die *parameter)
{
    Dwarf_Die die = *parameter;
    Dwarf_Attribute attribute;
    for (int depth = 0; depth < 8; depth++) {
        const char *name = dwarf_diename(&die);
        if (name && (strcasecmp(name, "stream") == 0 || text_starts_with(name, "CUstream") ||
                     strcmp(name, "cudaStream_t") == 0))
            return true;
        if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die))
            break;
    }
    return false;
}

static const char *find_stream_parameter(Dwarf_Die *function)
{
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && is_stream(&child))
            return dwarf_diename(&child);
    return NULL;
}

typedef struct {
    Dwarf_Addr address;
    Dwarf_Die functions[SCOPE_DEPTH_LIMIT]; /* outermost first */
    size_t count;
} Scopes;

/* Descends to the address. A function may lie inside a namespace, a class or another function
 * that does not hold it, which dwarf_getscopes() does not allow for. */
static bool find_scopes(Scopes *scopes, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    for (int end = depth == SCOPE_DEPTH_LIMIT || dwarf_child(parent, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&child, scopes->address) == 1) {
            scopes->functions[scopes->count++] = child;
            find_scopes(scopes, &child, depth + 1);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && find_scopes(scopes, &child, depth + 1))
            return true;
    }
    return false;
}

static bool locate_lines(Binary *binary, uint64_t address, Places *places)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
    Dwarf_Die unit;
    Dwarf_Line *row = dwarf && find_unit(binary, dwarf, address - bias, &unit)
                          ? dwarf_getsrc_die(&unit, address - bias)
                          : NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return false;
    Place place = {.file = resolve_file(binary, &unit, dwarf_linesrc(row, NULL, NULL)),
                   .line = (uint32_t)line};

    Scopes scopes = {.address = address - bias};
    if (!find_scopes(&scopes, &unit, 0)) {
        const char *symbol = find_symbol(binary, address);
        place.function = symbol ? demangle_name(binary->trace, symbol) : 0;
        ARRAY_PUSH(*places, place);
    }
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit, &files, NULL);
    while (scopes.count > 0) {
        Dwarf_Die *function = &scopes.functions[--scopes.count];
        const char *symbol = string_of(function, DW_AT_linkage_name);
        const char *name = dwarf_diename(function);
        name = name && strcmp(name, "operator()") == 0 ? "lambda" : name; /* others have a symbol */
        place.function =
            symbol ? demangle_name(binary->trace, symbol) : trace_intern_text(binary->trace, name);
        place.first_line = number_of(function, DW_AT_decl_line);
        place.stream_parameter = trace_intern_text(binary->trace, find_stream_parameter(function));
        ARRAY_PUSH(*places, place);
        if (scopes.count == 0)
            break;
        place.line = number_of(function, DW_AT_call_line);
        place.file = resolve_file(
            binary, &unit, dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL));
    }
    return true;
}

void binary_locate(Binary *binary, uint64_t address, bool with_lines, Places *places)
{
    if (module_of(binary) && with_lines && locate_lines(binary, address, places))
        return;
    if (binary->rebuilt && with_lines)
        trace_note(binary->trace, "%s was rebuilt after it ran, so its calls have no source lines.",
                   text_base_name(binary->path));
    const char *symbol = binary->module ? find_symbol(binary, address) : NULL;
    ARRAY_PUSH(*places, (Place){.function = symbol ? demangle_name(binary->trace, symbol) : 0});
}

/* The address of the one function of that name, or UNKNOWN. */
static uint64_t find_named(Binary *binary, const char *name)
{
    int count = binary->functions.count ? 0 : dwfl_module_getsymtab(binary->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *own =
            dwfl_module_getsym_info(binary->module, i, &symbol, &start, NULL, NULL, NULL);
        if (own && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size) {
            uint64_t key = hash_bytes(own, strlen(own));
            map_put(&binary->functions, key, map_get(&binary->functions, key) ? UNKNOWN : start);
        }
    }
    uint64_t start = name ? map_get(&binary->functions, hash_bytes(name, strlen(name))) : 0;
    return start ? start : UNKNOWN;
}

/* A call that the debug information lists. */
typedef struct {
    uint64_t address; /* of some byte of the instruction */
    uint64_t callee;  /* or UNKNOWN */
    const char *callee_name;
    bool is_tail;
} CallSite;

typedef ARRAY(CallSite) CallSites;

static uint64_t address_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    dwarf_formaddr(dwarf_attr(die, name, &attribute), &address);
    return address;
}

/* Reads DWARF 5's form and the GNU one before it. */
static CallSite read_call(Binary *binary, Dwarf_Die *die, Dwarf_Addr bias)
{
    uint64_t after = address_of(die, DW_AT_call_return_pc) | address_of(die, DW_AT_low_pc);
    CallSite call = {.address = bias + (after ? after - 1 : address_of(die, DW_AT_call_pc)),
                     .callee = UNKNOWN,
                     .is_tail = dwarf_hasattr(die, DW_AT_call_tail_call) ||
                                dwarf_hasattr(die, DW_AT_GNU_tail_call)};
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    if (dwarf_formref_die(dwarf_attr(die, DW_AT_call_origin, &attribute), &callee) ||
        dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &callee)) {
        const char *symbol = string_of(&callee, DW_AT_linkage_name);
        call.callee_name = symbol ? symbol : dwarf_diename(&callee);
        uint64_t start = address_of(&callee, DW_AT_low_pc);
        call.callee = start ? bias + start : find_named(binary, call.callee_name);
    }
    return call;
}

static void add_calls(Binary *binary, Dwarf_Die *scope, Dwarf_Addr bias, int depth,
                      CallSites *calls)
{
    Dwarf_Die child;
    for (int end = depth == SCOPE_DEPTH_LIMIT || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            ARRAY_PUSH(*calls, read_call(binary, &child, bias));
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            add_calls(binary, &child, bias, depth + 1, calls);
    }
}

/* The calls of the function at `address`; none if it also holds `unless`. */
static CallSites calls_of(Binary *binary, uint64_t address, uint64_t unless)
{
    CallSites calls = {0};
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
    Dwarf_Die unit;
    Scopes scopes = {.address = address - bias};
    if (dwarf && find_unit(binary, dwarf, scopes.address, &unit) &&
        find_scopes(&scopes, &unit, 0) && dwarf_haspc(&scopes.functions[0], unless - bias) != 1)
        add_calls(binary, &scopes.functions[0], bias, 0, &calls);
    return calls;
}

static uint64_t callee_at(Binary *binary, uint64_t call)
{
    if (!map_get(&binary->callees, call)) {
        map_put(&binary->callees, call, UNKNOWN);
        CallSites calls = calls_of(binary, call, UNKNOWN);
        for (size_t i = 0; i < calls.count; i++)
            map_put(&binary->callees, calls.items[i].address, calls.items[i].callee);
        free(calls.items);
    }
    return map_get(&binary->callees, call);
}

uint64_t binary_find_tail_call(Binary *binary, uint64_t call, Binary *inner, uint64_t reached)
{
    uint64_t callee = module_of(binary) ? callee_at(binary, call) : UNKNOWN;
    if (callee == UNKNOWN)
        return 0;
    uint64_t key = hash_bytes((uint64_t[]){callee, (uintptr_t)inner, reached}, 3 * sizeof key);
    if (!map_get(&binary->tail_calls, key)) {
        CallSites calls = calls_of(binary, callee, inner == binary ? reached : UNKNOWN);
        const char *name = calls.count && module_of(inner) ? find_symbol(inner, reached) : NULL;
        /* The only jump, or else the only one to the function that was reached. */
        uint64_t jumps[2] = {0};
        for (const CallSite *site = calls.items; site && site < calls.items + calls.count; site++) {
            bool named = name && site->callee_name && strcmp(name, site->callee_name) == 0;
            if (site->is_tail)
                jumps[named] = jumps[named] ? UNKNOWN : site->address;
        }
        map_put(&binary->tail_calls, key, jumps[1] ? jumps[1] : jumps[0] ? jumps[0] : UNKNOWN);
        free(calls.items);
    }
    uint64_t jump = map_get(&binary->tail_calls, key);
    return jump == UNKNOWN ? 0 : jump;
}

bool binary_observe(Binary *binary, uint64_t bias, const StackData *data, Trace *trace,
                    Observation *observation)
{
    StackData rebased = *data;
    rebased.owner.pc -= bias;
    if (binary && module_of(binary))
        return variables_observe(&binary->variables, binary->dwfl, &rebased, trace, observation);
    Variables none = {0};
    bool observed = variables_observe(&none, NULL, data, trace, observation);
    variables_free(&none);
    return observed;
}

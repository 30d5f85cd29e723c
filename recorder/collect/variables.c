#include "collect/variables.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    DEPTH_LIMIT = 64,       /* of nested scopes and types */
    TYPE_LIMIT = 10000,     /* types searched for a lock */
    LONGEST_NON_STRING = 8, /* shorter arrays of char may be flags, one for each callback */
    UNKNOWN_BYTES = 4,      /* compared without debug information: more would take in a neighbour */
};

#ifdef __aarch64__
enum { REGISTER_SP = 31 };
#else
enum { REGISTER_SP = 7 };
#endif

/* The object at the callback's pointer: a variable, or a member or element of one. */
typedef struct Variable {
    TextId name;
    uint32_t size_bytes; /* from the pointer on; 0 if unknown */
    bool shared;         /* holds a lock or an atomic, so threads are meant to change it */
} Variable;

typedef struct {
    const StackData *data;
    Dwarf_Addr pc; /* in the module's debug information */
    uint64_t frame_base;
    Dwarf_Die variable;
    Dwarf_Die type;
    uint64_t offset_bytes; /* of the pointer in the object */
    uint64_t size_bytes;
    bool found;
} Search;

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size_bytes;
    return dwarf_aggregate_size(type, &size_bytes) ? 0 : size_bytes;
}

static uint64_t register_value(const Search *search, unsigned number)
{
    return number == REGISTER_SP         ? search->data->owner.sp
           : number == STACK_FP_REGISTER ? search->data->owner.fp
                                         : 0;
}

/* The address that a location attribute gives at the search's pc, or 0 if it is not on the stack.
 */
static uint64_t locate(const Search *search, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *op;
    size_t length;
    if (!dwarf_attr(die, name, &attribute) ||
        dwarf_getlocation_addr(&attribute, search->pc, &op, &length, 1) != 1 || length != 1)
        return 0;
    if (op->atom == DW_OP_call_frame_cfa)
        return search->data->owner_cfa;
    if (name == DW_AT_frame_base && op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
        return register_value(search, op->atom - DW_OP_reg0);

    uint64_t base = 0;
    if (op->atom == DW_OP_fbreg)
        base = search->frame_base;
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        base = register_value(search, op->atom - DW_OP_breg0);
    return base ? base + op->number : 0;
}

static void try_variable(Search *search, Dwarf_Die *variable)
{
    Dwarf_Die type;
    uint64_t start = locate(search, variable, DW_AT_location);
    if (!start || !type_of(variable, &type) || search->data->address - start >= size_of(&type))
        return;
    search->variable = *variable;
    search->type = type;
    search->size_bytes = size_of(&type);
    search->offset_bytes = search->data->address - start;
    search->found = true;
}

/* Looks only in the scopes around the pc, since the others may share their stack slots. */
static void search_scope(Search *search, Dwarf_Die *scope, unsigned depth, bool in_function)
{
    Dwarf_Die child;
    if (depth == DEPTH_LIMIT || dwarf_child(scope, &child))
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            if (in_function)
                try_variable(search, &child);
        } else if (dwarf_haspc(&child, search->pc) == 1) {
            if (tag == DW_TAG_subprogram)
                search->frame_base = locate(search, &child, DW_AT_frame_base);
            search_scope(search, &child, depth + 1, true);
        } else {
            /* Namespaces, classes and other functions may hold the function: a lambda, say. */
            search_scope(search, &child, depth + 1, false);
        }
    } while (!search->found && !dwarf_siblingof(&child, &child));
}

static bool search_module(Search *search, Dwfl *dwfl)
{
    Dwarf_Addr pc = search->data->owner.pc - 1;
    Dwfl_Module *module = dwfl && search->data->owner.pc ? dwfl_addrmodule(dwfl, pc) : NULL;
    Dwarf_Addr bias;
    Dwarf *dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
    if (!dwarf)
        return false;

    /* Asks each unit, since clang writes no table of their addresses. */
    search->pc = pc - bias;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (!search->found && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL)) {
        if (dwarf_haspc(&root, search->pc) == 1)
            search_scope(search, &root, 0, false);
    }
    return search->found;
}

static bool is_member(Dwarf_Die *die)
{
    return (dwarf_tag(die) == DW_TAG_member || dwarf_tag(die) == DW_TAG_inheritance) &&
           !dwarf_hasattr(die, DW_AT_declaration);
}

static bool names_a_lock(const char *name)
{
    static const char *const words[] = {"mutex",    "atomic",    "pthread_",  "condition_variable",
                                        "spinlock", "semaphore", "promise",   "latch",
                                        "barrier",  "once_flag", "omp_lock_t"};
    static const char *const names[] = {"sem_t", "mtx_t", "cnd_t"};
    for (size_t i = 0; name && i < COUNT_OF(words); i++) {
        const char *at = strcasestr(name, words[i]);
        if (at && !memchr(name, '<', (size_t)(at - name)))
            return true;
    }
    for (size_t i = 0; name && i < COUNT_OF(names); i++) {
        if (!strcmp(name, names[i]))
            return true;
    }
    return false;
}

static bool holds_a_lock(Dwarf_Die *type, unsigned depth, unsigned *visited)
{
    int tag = dwarf_tag(type);
    if (depth == DEPTH_LIMIT || ++*visited > TYPE_LIMIT || tag == DW_TAG_pointer_type ||
        tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
        return false;
    if (tag == DW_TAG_atomic_type || tag == DW_TAG_volatile_type ||
        (!is_member(type) && names_a_lock(dwarf_diename(type))))
        return true;

    Dwarf_Die inner;
    if (type_of(type, &inner))
        return holds_a_lock(&inner, depth + 1, visited);
    for (int end = dwarf_child(type, &inner); !end; end = dwarf_siblingof(&inner, &inner)) {
        if (is_member(&inner) && holds_a_lock(&inner, depth + 1, visited))
            return true;
    }
    return false;
}

/* 0 if it is not a constant. */
static uint64_t dimension_length(Dwarf_Die *dimension)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (!dwarf_formudata(dwarf_attr(dimension, DW_AT_count, &attribute), &value))
        return value;
    return dwarf_formudata(dwarf_attr(dimension, DW_AT_upper_bound, &attribute), &value)
               ? 0
               : value + 1;
}

/* Steps from an array to the element at the offset, but stops at the start of a string. */
static bool enter_element(Search *search, Dwarf_Die *array, Text *name)
{
    Dwarf_Die element;
    Dwarf_Die plain;
    Dwarf_Die dimension;
    if (!type_of(array, &element) || dwarf_peel_type(&element, &plain))
        return false;
    bool of_chars = dwarf_diename(&plain) && !strcmp(dwarf_diename(&plain), "char");
    for (int end = dwarf_child(array, &dimension); !end;
         end = dwarf_siblingof(&dimension, &dimension)) {
        uint64_t length = dimension_length(&dimension);
        if (!length || search->size_bytes < length ||
            (of_chars && !search->offset_bytes && length == search->size_bytes &&
             length > LONGEST_NON_STRING))
            return false;
        search->size_bytes /= length;
        text_printf(name, "[%" PRIu64 "]", search->offset_bytes / search->size_bytes);
        search->offset_bytes %= search->size_bytes;
    }
    search->type = element;
    return true;
}

static bool enter_member(Search *search, Dwarf_Die *record, Text *name)
{
    Dwarf_Die member;
    for (int end = dwarf_child(record, &member); !end; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start = 0;
        Dwarf_Die type;
        dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start);
        if (!is_member(&member) || !type_of(&member, &type) ||
            search->offset_bytes - start >= size_of(&type))
            continue;
        const char *member_name = dwarf_diename(&member);
        if (member_name && member_name[0] != '_') /* not the inside of std::array */
            text_printf(name, ".%s", member_name);
        search->offset_bytes -= start;
        search->type = type;
        search->size_bytes = size_of(&type);
        return true;
    }
    return false;
}

/* Whether the record starts with an array of records, or is nothing but an array. A pointer to its
 * start may then mean only the first element. */
static bool starts_with_elements(const Search *search, Dwarf_Die *record)
{
    Search first = *search;
    Text name = {0};
    Dwarf_Die array;
    Dwarf_Die element;
    bool is_array = enter_member(&first, record, &name) && !dwarf_peel_type(&first.type, &array) &&
                    dwarf_tag(&array) == DW_TAG_array_type;
    text_free(&name);
    return is_array && (size_of(&array) == size_of(record) ||
                        (type_of(&array, &element) && !dwarf_peel_type(&element, &element) &&
                         dwarf_haschildren(&element) == 1));
}

/* Narrows the variable to the largest object that starts at the pointer, but never to a whole
 * array: programs fill the next element while the first one's callback is pending. */
static void narrow(Search *search, Text *name)
{
    Dwarf_Die plain;
    for (unsigned depth = 0; depth < DEPTH_LIMIT && !dwarf_peel_type(&search->type, &plain);
         depth++) {
        bool entered = dwarf_tag(&plain) == DW_TAG_array_type
                           ? enter_element(search, &plain, name)
                           : (search->offset_bytes || starts_with_elements(search, &plain)) &&
                                 enter_member(search, &plain, name);
        if (!entered)
            return;
    }
}

static Variable find_variable(Dwfl *dwfl, const StackData *data, Trace *trace)
{
    Search search = {.data = data};
    if (!search_module(&search, dwfl))
        return (Variable){0};

    Text name = {0};
    const char *own_name = dwarf_diename(&search.variable);
    text_add(&name, own_name ? own_name : "");
    unsigned visited = 0;
    bool shared = holds_a_lock(&search.type, 0, &visited);
    narrow(&search, &name);
    Variable variable = {
        .name = own_name ? trace_intern_text(trace, text_string(&name)) : 0,
        .size_bytes = (uint32_t)MIN(search.size_bytes - search.offset_bytes, UINT32_MAX),
        .shared = shared,
    };
    text_free(&name);
    return variable;
}

bool variables_observe(Variables *variables, Dwfl *dwfl, const StackData *data, Trace *trace,
                       Observation *observation)
{
    uint64_t place[] = {data->owner.pc, data->address - data->owner.sp};
    uint64_t key = data->owner.pc ? hash_bytes(place, sizeof place) : 0;
    if (!map_get(&variables->known, key)) {
        ARRAY_PUSH(variables->found, find_variable(dwfl, data, trace));
        map_put(&variables->known, key, variables->found.count);
    }
    Variable variable = variables->found.items[map_get(&variables->known, key) - 1];

    uint32_t size_bytes =
        MIN(variable.size_bytes ? variable.size_bytes : UNKNOWN_BYTES, (uint32_t)STACK_DATA_BYTES);
    uint32_t first = 0;
    while (!data->gone && first < size_bytes && !(data->changed[first / 64] >> first % 64 & 1))
        first++;
    if (!data->gone && (first == size_bytes || variable.shared))
        return false;

    observation->kind = data->gone ? OBSERVED_DATA_GONE : OBSERVED_DATA_CHANGED;
    observation->address = data->address + first;
    observation->variable = variable.name;
    observation->variable_bytes = variable.size_bytes;
    return true;
}

void variables_free(Variables *variables)
{
    map_free(&variables->known);
    free(variables->found.items);
    *variables = (Variables){0};
}

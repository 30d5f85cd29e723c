/* From a process's return addresses to steps in source code. */
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "collect/tracee.h"

typedef ARRAY(TrailStep) TrailSteps;

void stacks_take_module(Tracee *tracee, const SpoolModule *record)
{
    Recording *recording = tracee->recording;
    uint64_t key = hash_bytes(record->build_id, sizeof record->build_id + strlen(record->path));
    if (!map_get(&recording->module_by_file, key)) {
        ARRAY_PUSH(recording->modules, (Module){.binary = binary_open(record, tracee->trace),
                                                .ownership = ownership_of_module(record->path)});
        map_put(&recording->module_by_file, key, recording->modules.count);
    }
    Mapping mapping = {record->start, record->end, record->bias,
                       map_get(&recording->module_by_file, key) - 1};
    for (size_t i = 0; i < tracee->mappings.count; i++) {
        if (tracee->mappings.items[i].start == mapping.start) {
            tracee->mappings.items[i] = mapping;
            return;
        }
    }
    ARRAY_PUSH(tracee->mappings, mapping);
}

static const Mapping *mapping_at(const Tracee *tracee, uint64_t address)
{
    for (size_t i = tracee->mappings.count; i-- > 0;)
        if (address >= tracee->mappings.items[i].start && address < tracee->mappings.items[i].end)
            return &tracee->mappings.items[i];
    return NULL;
}

static Module *module_of(const Tracee *tracee, const Mapping *mapping)
{
    return &tracee->recording->modules.items[mapping->module];
}

static uint64_t look_up(Trace *trace, Module *module, uint64_t address)
{
    bool is_users = module->ownership.owner == OWNER_USER;
    Places places = {0};
    binary_locate(module->binary, address, is_users, &places);
    uint64_t found = map_pair((uint32_t)module->steps.count + 1, (uint32_t)places.count);
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        Ownership ownership = is_users ? ownership_of_function(trace_text(trace, place->function),
                                                               trace_text(trace, place->file))
                                       : module->ownership;
        ARRAY_PUSH(module->steps, (TrailStep){
                                      .place = *place,
                                      .module = trace_intern_text(
                                          trace, text_base_name(binary_path(module->binary))),
                                      .library = trace_intern_text(trace, ownership.library),
                                      .address = (uint32_t)address,
                                      .owner = ownership.owner,
                                  });
    }
    free(places.items);
    map_put(&module->steps_at, address, found);
    return found;
}

static void add_steps(Tracee *tracee, const Mapping *mapping, uint64_t address, TrailSteps *steps)
{
    Module *module = module_of(tracee, mapping);
    uint64_t found = map_get(&module->steps_at, address - mapping->bias);
    found = found ? found : look_up(tracee->trace, module, address - mapping->bias);
    for (uint32_t i = 0; i < (uint32_t)found; i++)
        ARRAY_PUSH(*steps, module->steps.items[(found >> 32) - 1 + i]);
}

/* `words` are two return addresses, the outer of which is in `mapping`. */
static void add_tail_call(Tracee *tracee, const Mapping *mapping, const uint64_t words[2],
                          TrailSteps *steps)
{
    const Mapping *inner = mapping_at(tracee, words[0]);
    const Module *module = module_of(tracee, mapping);
    uint64_t jump =
        inner && module->ownership.owner == OWNER_USER
            ? binary_find_tail_call(module->binary, words[1] - 1 - mapping->bias,
                                    module_of(tracee, inner)->binary, words[0] - 1 - inner->bias)
            : 0;
    if (jump)
        add_steps(tracee, mapping, jump + mapping->bias, steps);
}

/* Leaves out what is inside the CUDA call, and the interpreter where Python frames say more. */
static void add_native_steps(Tracee *tracee, const SpoolStack *record, TrailSteps *steps)
{
    size_t first = 0;
    bool in_shared_runtime = false;
    for (size_t i = 0; i < record->native_count; i++) {
        const Mapping *mapping = mapping_at(tracee, record->words[i]);
        Owner owner = mapping ? module_of(tracee, mapping)->ownership.owner : OWNER_USER;
        if (owner == OWNER_TRACER || owner == OWNER_RUNTIME) {
            first = i + 1;
            in_shared_runtime |= owner == OWNER_RUNTIME;
        } else if (first > 0) {
            break;
        }
    }
    /* A static runtime's function is the first step, even where no symbol says so. */
    first += record->through_runtime && !in_shared_runtime && first > 0;

    for (size_t i = first; i < record->native_count; i++) {
        const Mapping *mapping = mapping_at(tracee, record->words[i]);
        if (!mapping)
            continue;
        const Ownership *ownership = &module_of(tracee, mapping)->ownership;
        if (ownership->owner == OWNER_INTERPRETER && record->python_count)
            break;
        if (ownership->framework && record->python_count) {
            Id process = identities_process(tracee);
            tracee->trace->processes.rows[process].framework =
                trace_intern_text(tracee->trace, ownership->framework);
        }
        if (i > 0)
            add_tail_call(tracee, mapping, &record->words[i - 1], steps);
        add_steps(tracee, mapping, record->words[i] - 1, steps); /* in the call, not after it */
    }
}

static void add_python_steps(Tracee *tracee, const SpoolStack *record, TrailSteps *steps)
{
    Trace *trace = tracee->trace;
    const SpoolPlace *places = (const SpoolPlace *)(record->words + record->native_count);
    size_t script_start = record->python_count;
    while (script_start > 0 &&
           places[script_start - 1].file == places[record->python_count - 1].file)
        script_start--;
    for (size_t i = 0; i < record->python_count; i++) {
        const char *file = identities_text(tracee, places[i].file);
        Place place = {.function =
                           trace_intern_text(trace, identities_text(tracee, places[i].function)),
                       .file = trace_intern_text(trace, file),
                       .line = (uint32_t)places[i].line};
        Owner owner =
            ownership_is_users_python(file, i >= script_start) ? OWNER_USER : OWNER_LIBRARY;
        ARRAY_PUSH(*steps, (TrailStep){.place = place, .python = true, .owner = owner});
        if (ownership_is_profiler(file))
            trace_note(trace, "The program ran torch.profiler, whose own output has no GPU work: "
                              "CUPTI serves one tool at a time. This trace is whole.");
    }
}

void stacks_take(Tracee *tracee, const SpoolStack *record)
{
    if (map_get(&tracee->stacks, record->key))
        return;
    Trace *trace = tracee->trace;
    TrailSteps steps = {0};
    add_native_steps(tracee, record, &steps);
    add_python_steps(tracee, record, &steps);
    map_put(&tracee->stacks, record->key,
            trails_add(&tracee->recording->trails, trace, steps.items, steps.count));
    free(steps.items);
}

TextId stacks_function_at(Tracee *tracee, uint64_t address)
{
    const Mapping *mapping = mapping_at(tracee, address);
    TrailSteps steps = {0};
    if (mapping)
        add_steps(tracee, mapping, address, &steps);
    TextId function = steps.count ? steps.items[steps.count - 1].place.function : 0;
    free(steps.items);
    return function;
}

bool stacks_observe(Tracee *tracee, const StackData *data, Observation *observation)
{
    const Mapping *mapping = mapping_at(tracee, data->owner.pc);
    return binary_observe(mapping ? module_of(tracee, mapping)->binary : NULL,
                          mapping ? mapping->bias : 0, data, tracee->trace, observation);
}

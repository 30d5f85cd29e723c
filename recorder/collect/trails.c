#include "collect/trails.h"

#include <stdio.h>
#include <string.h>

#include "base/source.h"
#include "trace/names.h"

enum { WRAPPER_LINE_LIMIT = 15, STATEMENT_LINES = 2 };
#define MANY UINT64_MAX

static uint64_t function_key(const TrailStep *step)
{
    return map_pair(step->place.function, step->place.file ? step->place.file : step->module);
}

static void note_line(Trails *trails, const TrailStep *step)
{
    uint64_t line = 1 + (uint64_t)(step->place.file ? step->place.line : step->address);
    uint64_t known = map_get(&trails->lines, function_key(step));
    map_put(&trails->lines, function_key(step), !known || known == line ? line : MANY);
}

Id trails_add(Trails *trails, Trace *trace, const TrailStep *steps, size_t count)
{
    Id frame = 0;
    for (size_t i = count; i-- > 0;) {
        const Place *place = &steps[i].place;
        frame = trace_intern_frame(
            trace, &(Frame){place->function, place->file, place->line, steps[i].module, frame});
    }
    Trail trail = {.first_step = trails->steps.count};
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(trails->steps, steps[i]);
        if (steps[i].owner == OWNER_USER)
            note_line(trails, &steps[i]);
    }
    trail.step_count = count;
    ARRAY_PUSH(trails->trails, trail);
    Id stack = TABLE_ADD(trace->stacks, (Stack){.frame = frame});
    trails_settle(trails, trace, stack);
    return stack;
}

/* nvcc gives each kernel a host function of the same name, which calls the launch stub. */
static bool is_kernel_shim(const Trace *trace, const Trail *trail, const TrailStep *step,
                           const TrailStep *inner)
{
    Text name = {0}, other = {0};
    names_add_short(&name, trace_text(trace, step->place.function));
    names_add_short(&other, trace_text(trace, trail->kernel));
    bool same = name.length && strcmp(name.bytes, text_string(&other)) == 0;

    const char *stub =
        inner ? strstr(trace_text(trace, inner->place.function), "__device_stub_") : NULL;
    if (stub && name.length && !same) {
        text_clear(&other);
        text_printf(&other, "%zu%s", name.length,
                    name.bytes); /* as it is mangled in the stub's name */
        stub += strlen("__device_stub_");
        same = strstr(stub, other.bytes) ||
               (text_starts_with(stub, name.bytes) && stub[name.length] == '<');
    }
    text_free(&name);
    text_free(&other);
    return same;
}

/* Whether the text from a launch's "<<<" on gives no stream, or the number 0. */
static bool names_no_stream(const char *launch)
{
    const char *end = strstr(launch, ">>>"), *last = launch;
    int commas = 0, depth = 0;
    for (const char *at = launch; end && at < end; at++) {
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        if (*at == ',' && depth == 0) {
            commas++;
            last = at + 1 + strspn(at + 1, " \t\n");
        }
    }
    return end && (commas < 3 || *last == '0' || text_starts_with(last, "NULL") ||
                   text_starts_with(last, "nullptr"));
}

/* Whether the launch's own line, if it can be read, leaves out the stream that its function got. */
static bool drops_stream(const Trace *trace, const Place *place)
{
    Text lines = {0};
    const char *launch = source_read_lines(&lines, trace_text(trace, place->file), place->line,
                                           place->line + STATEMENT_LINES)
                             ? strstr(lines.bytes, "<<<")
                             : NULL;
    const char *next_statement = launch ? strstr(lines.bytes, ";\n") : NULL;
    bool dropped =
        launch && (!next_statement || launch < next_statement) && names_no_stream(launch);
    text_free(&lines);
    return dropped;
}

/* A function that does nothing but launch a kernel into the stream that it is given. Its callers
 * are different sites, unless the mistake is its own. */
static bool is_thin_wrapper(const Trails *trails, const Trace *trace, const Trail *trail,
                            const TrailStep *step)
{
    const Place *place = &step->place;
    if (!trail->launches || step->python || map_get(&trails->lines, function_key(step)) == MANY)
        return false;
    if (!place->file)
        return strcasestr(trace_text(trace, place->function), "launch") != NULL;
    return place->stream_parameter && place->line - place->first_line <= WRAPPER_LINE_LIMIT &&
           !(trail->on_default_stream && drops_stream(trace, place));
}

/* The user's innermost native step, or NULL. */
static const TrailStep *find_native(const Trails *trails, const Trace *trace, const Trail *trail)
{
    const TrailStep *first = &trails->steps.items[trail->first_step],
                    *end = first + trail->step_count;
    const TrailStep *start = first, *chosen = NULL;
    /* A statically linked library has nameless insides: start outside the last step that it owns.
     */
    for (const TrailStep *step = first;
         step < end && !step->python && !(step->owner == OWNER_USER && step->place.file); step++)
        if (step->library && step->module == first->module)
            start = step;
    bool may_be_shim = trail->launches;
    for (const TrailStep *step = start; step < end && !step->python; step++) {
        if (step->owner != OWNER_USER) {
            if (chosen)
                break;
            continue;
        }
        chosen = step;
        bool is_shim =
            may_be_shim && is_kernel_shim(trace, trail, step, step > first ? step - 1 : NULL);
        may_be_shim = false;
        if (!is_shim && !is_thin_wrapper(trails, trace, trail, step))
            break;
    }
    return chosen;
}

/* The user's innermost Python step, or else a library's. */
static const TrailStep *find_python(const Trails *trails, const Trail *trail)
{
    const TrailStep *chosen = NULL;
    for (size_t i = 0; i < trail->step_count; i++) {
        const TrailStep *step = &trails->steps.items[trail->first_step + i];
        if (step->python && step->owner == OWNER_USER)
            return step;
        if (step->python && !chosen)
            chosen = step;
    }
    return chosen;
}

static uint32_t line_hash(Trails *trails, const Trace *trace, const Place *place)
{
    uint64_t key = map_pair(place->file, place->line);
    if (!map_get(&trails->line_hashes, key))
        map_put(&trails->line_hashes, key,
                map_pair(1, source_line_hash(trace_text(trace, place->file), place->line)));
    return (uint32_t)map_get(&trails->line_hashes, key);
}

static TextId name_by_address(Trace *trace, const TrailStep *step)
{
    char name[256];
    snprintf(name, sizeof name, "%.200s+0x%x", trace_text(trace, step->module), step->address);
    return trace_intern_text(trace, name);
}

void trails_settle(Trails *trails, Trace *trace, Id stack)
{
    const Trail *trail = trails_of(trails, stack);
    if (trail->step_count == 0)
        return;
    const TrailStep *first = &trails->steps.items[trail->first_step];
    const TrailStep *native = find_native(trails, trace, trail),
                    *python = find_python(trails, trail);
    const TrailStep *step = native && (native->place.file || !python) ? native : python;
    /* With none of the user's code, as on a library's own thread: the first step with a name. */
    for (size_t i = 0; !step && i < trail->step_count; i++)
        if (first[i].place.function && first[i].owner == OWNER_LIBRARY)
            step = &first[i];
    step = step ? step : first;

    Site site = {.kind = step->python ? SITE_PYTHON : SITE_NATIVE,
                 .file = step->place.file,
                 .line = step->place.line,
                 .function =
                     step->place.function ? step->place.function : name_by_address(trace, step)};
    site.line_hash = site.file ? line_hash(trails, trace, &step->place) : step->address;
    for (const TrailStep *inner = first; inner <= step; inner++)
        site.library = inner->library ? inner->library : site.library;
    trace->stacks.rows[stack].site = trace_intern_site(trace, &site);
}

void trails_free(Trails *trails)
{
    free(trails->steps.items);
    free(trails->trails.items);
    map_free(&trails->lines);
    map_free(&trails->line_hashes);
    *trails = (Trails){0};
}

/* Sites for calls that came without a stack: the Python function around the call, else the
 * operator or the range, else the kernel next to it. */
#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/sort.h"
#include "base/text.h"
#include "formats/draft/python.h"
#include "formats/draft/steps.h"
#include "trace/labels.h"
#include "trace/names.h"

/* A range or a Python function. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    TextId name;
    Id thread;
    bool is_python;
} Scope;

/* What a scope's name says, wherever the scope is. */
typedef struct {
    Frame frame;
    Id python_site; /* if it is the user's function */
} Meaning;

/* What holds for the calls inside a scope. */
typedef struct {
    int64_t end_ns;
    Id frame;
    Id stack;
    Id python_site;
    TextId label;
} Level;

typedef struct {
    Draft *draft;
    Trace *trace;
    CallDetail *details;
    Id *calls;          /* by thread, and then by start */
    size_t *thread_end; /* in `calls`, where the next thread's begin */
    Map levels;         /* from an outer frame and a scope's name to a row of `known` */
    TABLE(Level) known;
    TABLE(Level) open; /* around the call at hand, outermost first */
    Id *first_scope;   /* by place in `calls` */
    Id *next_scope;    /* by scope */
    ARRAY(SortItem) entering;
    Map meanings; /* from a scope's name to a row of `parsed` */
    TABLE(Meaning) parsed;
    Text text;
} Sites;

/* Scopes are numbered from 1 through the ranges, and on through the Python functions. */
static Scope scope_at(const Sites *sites, Id id)
{
    if (id > sites->trace->ranges.count) {
        const DraftPython *row = &sites->draft->python.rows[id - sites->trace->ranges.count];
        return (Scope){row->start_ns, row->end_ns, row->name, row->thread, true};
    }
    const Range *row = &sites->trace->ranges.rows[id];
    bool names_code = row->kind == RANGE_NVTX || row->kind == RANGE_OPERATOR;
    return (Scope){row->start_ns, row->end_ns, row->name, names_code ? row->thread : 0, false};
}

static void group_by_thread(Sites *sites)
{
    const Draft *draft = sites->draft;
    size_t *next = memory_zeroed((size_t)sites->trace->threads.count + 2, sizeof *next);
    TABLE_EACH (call, draft->calls)
        next[draft_call_form(draft, call)->thread + 1]++;
    TABLE_EACH (thread, sites->trace->threads)
        next[thread] += next[thread - 1];
    sites->calls = memory_zeroed(draft->calls.count, sizeof(Id));
    TABLE_EACH (call, draft->calls)
        sites->calls[next[draft_call_form(draft, call)->thread]++] = call;
    sites->thread_end = next;
}

/* The middle, since rounded times can put a call's edges outside the scope that made it. */
static int64_t moment_of(const Sites *sites, size_t place)
{
    const DraftCall *call = &sites->draft->calls.rows[sites->calls[place]];
    return (call->start_ns + call->end_ns) / 2;
}

/* The place in `calls` of the first call inside the scope, or -1. */
static int64_t first_call_in(const Sites *sites, Scope scope)
{
    if (!scope.thread || !scope.name)
        return -1;
    size_t low = sites->thread_end[scope.thread - 1], end = sites->thread_end[scope.thread];
    for (size_t high = end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (moment_of(sites, middle) < scope.start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && moment_of(sites, low) < scope.end_ns ? (int64_t)low : -1;
}

/* "step 17" and "step 18" are one place in the code, but "conv1" and "conv2" are two. */
static TextId label_of(Sites *sites, const char *name)
{
    const char *counters = strstr(name, ", seq = "); /* from torch.autograd's emit_nvtx */
    counters = counters ? counters : strstr(name, ", op_id = ");
    const char *end = counters ? counters : name + strlen(name);
    text_clear(&sites->text);
    for (const char *at = name; at < end;) {
        size_t word = 0;
        while (isalnum((unsigned char)at[word]))
            word++;
        if (word && strspn(at, "0123456789") == word)
            text_add(&sites->text, "N");
        else
            text_add_bytes(&sites->text, at, MAX(word, 1));
        at += MAX(word, 1);
    }
    return trace_intern_text(sites->trace, text_string(&sites->text));
}

static Id label_site(Trace *trace, TextId label)
{
    return label ? trace_intern_site(trace, &(Site){.kind = SITE_LABEL, .function = label}) : 0;
}

static uint32_t name_key(Scope scope)
{
    return scope.name * 2 + scope.is_python;
}

static Meaning meaning_of(Sites *sites, Scope scope)
{
    Id id = (Id)map_get(&sites->meanings, name_key(scope));
    if (id)
        return sites->parsed.rows[id];
    Trace *trace = sites->trace;
    const char *name = trace_text(trace, scope.name);
    Meaning meaning = {.frame = scope.is_python ? python_frame(trace, name)
                                                : (Frame){.function = label_of(sites, name)}};
    const Frame *frame = &meaning.frame;
    if (python_is_users(trace, frame))
        meaning.python_site = trace_intern_site(
            trace, &(Site){SITE_PYTHON, frame->file, frame->line, .function = frame->function});
    map_put(&sites->meanings, name_key(scope), TABLE_ADD(sites->parsed, meaning));
    return meaning;
}

static Level describe_level(Sites *sites, Level level, Scope scope)
{
    Trace *trace = sites->trace;
    Meaning meaning = meaning_of(sites, scope);
    Frame frame = meaning.frame;
    level.python_site = meaning.python_site ? meaning.python_site : level.python_site;
    /* Users write aten::to, and not the aten::copy_ inside it. */
    if (!scope.is_python && !(text_starts_with(trace_text(trace, scope.name), "aten::") &&
                              text_starts_with(trace_text(trace, level.label), "aten::")))
        level.label = frame.function;
    frame.caller = level.frame;
    level.frame = trace_intern_frame(trace, &frame);
    Id site = level.python_site ? level.python_site : label_site(trace, level.label);
    level.stack = trace_intern_stack(trace, &(Stack){level.frame, site});
    return level;
}

static Level level_inside(Sites *sites, Level outer, Scope scope)
{
    uint64_t key = map_pair(outer.frame, name_key(scope));
    uint64_t place = map_get(&sites->levels, key);
    if (!place) {
        place = TABLE_ADD(sites->known, describe_level(sites, outer, scope));
        map_put(&sites->levels, key, place);
    }
    Level level = sites->known.rows[place];
    level.end_ns = scope.end_ns;
    return level;
}

/* Lists each scope under the first call inside it. Most hold none. */
static void list_scopes(Sites *sites)
{
    Id count = sites->trace->ranges.count + sites->draft->python.count;
    sites->first_scope = memory_zeroed(sites->draft->calls.count, sizeof(Id));
    sites->next_scope = memory_zeroed((size_t)count + 1, sizeof(Id));
    for (Id id = count; id > 0; id--) {
        int64_t place = first_call_in(sites, scope_at(sites, id));
        if (place >= 0) {
            sites->next_scope[id] = sites->first_scope[place];
            sites->first_scope[place] = id;
        }
    }
}

/* Enters the scopes whose first call is at `place`: the longer first, and else Python's. */
static void enter_scopes(Sites *sites, size_t place)
{
    sites->entering.count = 0;
    for (Id id = sites->first_scope[place]; id; id = sites->next_scope[id]) {
        Scope scope = scope_at(sites, id);
        ARRAY_PUSH(sites->entering,
                   (SortItem){(scope.start_ns - scope.end_ns) * 2 - scope.is_python, id});
    }
    sort_items(sites->entering.items, sites->entering.count);
    for (size_t i = 0; i < sites->entering.count; i++)
        TABLE_ADD(sites->open, level_inside(sites, sites->open.rows[sites->open.count],
                                            scope_at(sites, sites->entering.items[i].id)));
}

static void assign_scopes(Sites *sites)
{
    TABLE_EACH (thread, sites->trace->threads) {
        sites->open.count = 0;
        for (size_t at = sites->thread_end[thread - 1]; at < sites->thread_end[thread]; at++) {
            while (sites->open.count > 0 &&
                   sites->open.rows[sites->open.count].end_ns <= moment_of(sites, at))
                sites->open.count--;
            enter_scopes(sites, at);
            Id *stack = &sites->details[sites->calls[at]].stack;
            Stack own = sites->trace->stacks.rows[*stack];
            Id around = sites->open.rows[sites->open.count].stack;
            if (!*stack) {
                *stack = around;
            } else if (!own.site) {
                own.site = sites->trace->stacks.rows[around].site;
                *stack = trace_intern_stack(sites->trace, &own);
            }
        }
    }
}

typedef enum { AT_KERNEL, BEFORE_KERNEL, AFTER_KERNEL } Side;

/* The kernel that the call launched, if any. */
static TextId kernel_of(const Sites *sites, Id call)
{
    const OpForm *form = trace_op_form(sites->trace, sites->details[call].op);
    return form->kind == OP_KERNEL && draft_call_form(sites->draft, call)->kind == CALL_LAUNCH
               ? form->name
               : 0;
}

/* Named after the kernel that it serves, a call keeps one site in every pass of a loop. */
static bool prepares_kernel(const Sites *sites, Id call)
{
    CallKind kind = draft_call_form(sites->draft, call)->kind;
    return kind == CALL_MEMSET || kind == CALL_ALLOC || kind == CALL_HOST_REGISTER ||
           kind == CALL_STREAM_WAIT || kind == CALL_PREFETCH || kind == CALL_MODULE_LOAD ||
           trace_op_form(sites->trace, sites->details[call].op)->direction == DIRECTION_UPLOAD;
}

/* Calls of different sorts beside one kernel are different lines of the program. */
static const char *noun_of(const Sites *sites, Id call)
{
    Direction direction = trace_op_form(sites->trace, sites->details[call].op)->direction;
    CallKind kind = draft_call_form(sites->draft, call)->kind;
    if (kind == CALL_COPY && (direction == DIRECTION_UPLOAD || direction == DIRECTION_DOWNLOAD))
        return direction_labels[direction];
    return kind == CALL_ALLOC ? "allocation" : call_kind_labels[kind];
}

static void name_after_kernel(Sites *sites, Map *stacks, Id call, Side side, TextId kernel)
{
    static const char *const sides[] = {"of", "before", "after"};
    Trace *trace = sites->trace;
    Id *stack = &sites->details[call].stack;
    Stack own = trace->stacks.rows[*stack];
    if (own.site || !kernel)
        return;
    const char *noun = noun_of(sites, call);
    uint64_t key =
        hash_bytes((uint64_t[]){(uintptr_t)noun, map_pair(side, kernel)}, 2 * sizeof key);
    Id bare = (Id)map_get(stacks, key);
    if (!bare) {
        text_clear(&sites->text);
        text_printf(&sites->text, "the %s %s ", noun, sides[side]);
        for (char *dash; (dash = strchr(sites->text.bytes, '-'));)
            *dash = ' ';
        names_add_short(&sites->text, trace_text(trace, kernel));
        Id site = label_site(trace, trace_intern_text(trace, text_string(&sites->text)));
        bare = trace_intern_stack(trace, &(Stack){.site = site});
        map_put(stacks, key, bare);
    }
    own.site = trace->stacks.rows[bare].site;
    *stack = own.frame ? trace_intern_stack(trace, &own) : bare;
}

static void assign_kernels(Sites *sites)
{
    Map stacks = {0};
    TABLE_EACH (thread, sites->trace->threads) {
        size_t end = sites->thread_end[thread], ahead = 0;
        TextId previous = 0;
        for (size_t at = sites->thread_end[thread - 1]; at < end; at++) {
            Id call = sites->calls[at];
            if (draft_call_form(sites->draft, call)->kind == CALL_OTHER)
                continue;
            for (ahead = MAX(ahead, at); ahead < end && !kernel_of(sites, sites->calls[ahead]);)
                ahead++;
            TextId next = ahead < end ? kernel_of(sites, sites->calls[ahead]) : 0;
            if (ahead == at)
                name_after_kernel(sites, &stacks, call, AT_KERNEL, previous = next);
            else if (next && (!previous || prepares_kernel(sites, call)))
                name_after_kernel(sites, &stacks, call, BEFORE_KERNEL, next);
            else
                name_after_kernel(sites, &stacks, call, AFTER_KERNEL, previous);
        }
    }
    map_free(&stacks);
}

void sites_assign(Draft *draft, CallDetail *details)
{
    Sites sites = {draft, draft->trace, .details = details};
    tables_init(&sites.known, sizeof sites.known);
    tables_init(&sites.open, sizeof sites.open);
    tables_init(&sites.parsed, sizeof sites.parsed);
    group_by_thread(&sites);
    list_scopes(&sites);
    assign_scopes(&sites);
    assign_kernels(&sites);
    void *blocks[] = {sites.calls,       sites.thread_end, sites.known.rows,     sites.open.rows,
                      sites.first_scope, sites.next_scope, sites.entering.items, sites.parsed.rows};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    map_free(&sites.meanings);
    map_free(&sites.levels);
    text_free(&sites.text);
}

/* Whether a thread was waiting for another before a call, rather than computing. We cannot see
 * mutexes. It counts as waiting if it is new, or if it woke just as the other thread fell silent
 * or came back from the GPU, unless threads often compute for just that long at that place. */
#include "analysis/heap.h"
#include "analysis/model/stages.h"

enum {
    /* A thread that makes no call for this long may be waiting for another. */
    PAUSE_NS = 50 * US,
    WAKE_LIMIT_NS = 100 * US,
    HABIT_COUNT = 2,
};

typedef enum { NEXT_SOON, NEXT_AFTER_PAUSE, NEXT_NEVER } NextCall;

/* The pauses before the calls of one site. */
typedef struct {
    int64_t computed_ns; /* the last that was no wait */
    unsigned repeats;    /* how many such pauses in a row were about that long */
} Habit;

typedef struct {
    Id last_call;
    Id last_return; /* of the calls that waited, the one that has returned last */
} Host;

typedef struct {
    Model *model;
    const Trace *trace;
    Id *last_calls; /* by thread */
    Habit *habits;  /* by site */
    Host *hosts;
    uint8_t *next_call; /* NextCall, by call */
    Heap returns;       /* of the waits in progress */
} Watcher;

static Host *host_of(const Watcher *w, Id call)
{
    return &w->hosts[w->trace->threads.rows[trace_call_form(w->trace, call)->thread].process];
}

static void find_pauses(Watcher *w)
{
    const Trace *trace = w->trace;
    Id *nexts = memory_zeroed((size_t)trace->threads.count + 1, sizeof *nexts);
    for (Id i = trace->calls.count; i-- > 0;) {
        Id call = issue_visit(&w->model->order, i, -1),
           *next = &nexts[trace_call_form(trace, call)->thread];
        int64_t pause_ns = trace->calls.rows[*next].start_ns - trace->calls.rows[call].end_ns;
        w->next_call[call] = !*next                ? NEXT_NEVER
                             : pause_ns > PAUSE_NS ? NEXT_AFTER_PAUSE
                                                   : NEXT_SOON;
        *next = call;
    }
    free(nexts);
}

static bool woke_after(const Watcher *w, Id call, int64_t pause_ns, Id other)
{
    int64_t since_ns = w->trace->calls.rows[call].start_ns - w->trace->calls.rows[other].end_ns;
    if (!other || since_ns < 0 || since_ns >= pause_ns)
        return false;
    if (w->next_call[other] == NEXT_NEVER)
        return true;
    return since_ns < MAX(MIN(WAKE_LIMIT_NS, pause_ns / 2), pause_ns / 8) &&
           (w->next_call[other] == NEXT_AFTER_PAUSE || w->model->calls[other].wait);
}

static bool was_waiting(const Watcher *w, Id call, Id previous, const Host *host)
{
    if (!previous)
        return host->last_call != 0;
    const Call *rows = w->trace->calls.rows;
    int64_t pause_ns = rows[call].start_ns - rows[previous].end_ns;
    if (pause_ns < PAUSE_NS)
        return false;
    Habit *habit = &w->habits[trace_call_site(w->trace, call)];
    bool is_alike = llabs(pause_ns - habit->computed_ns) < pause_ns / 10;
    if (!(is_alike && habit->repeats >= HABIT_COUNT) &&
        (woke_after(w, call, pause_ns, host->last_call) ||
         woke_after(w, call, pause_ns, host->last_return)))
        return true;
    habit->repeats = is_alike ? habit->repeats + 1 : 1;
    habit->computed_ns = pause_ns;
    return false;
}

static void watch_call(Watcher *w, Id call)
{
    const Call *row = &w->trace->calls.rows[call];
    Id *last_call = &w->last_calls[trace_call_form(w->trace, call)->thread];
    Host *host = host_of(w, call);
    while (w->returns.count && w->returns.items[0].key <= row->start_ns) {
        Id returned = heap_pop(&w->returns).id;
        host_of(w, returned)->last_return = returned;
    }
    w->model->calls[call].handoff = was_waiting(w, call, *last_call, host);
    if (w->model->calls[call].wait)
        heap_push(&w->returns, row->end_ns, call);
    *last_call = host->last_call = call;
}

void handoffs_find(Model *model)
{
    const Trace *trace = model->trace;
    if (model->order.calling_threads < 2)
        return;
    Watcher w = {.model = model,
                 .trace = trace,
                 .last_calls = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id)),
                 .habits = memory_zeroed((size_t)trace->sites.count + 1, sizeof(Habit)),
                 .hosts = memory_zeroed((size_t)trace->processes.count + 1, sizeof(Host)),
                 .next_call = memory_zeroed((size_t)trace->calls.count + 1, sizeof(uint8_t))};
    find_pauses(&w);
    for (Id i = 0; i < trace->calls.count; i++)
        watch_call(&w, issue_visit(&model->order, i, 1));
    free(w.last_calls);
    free(w.habits);
    free(w.hosts);
    free(w.next_call);
    free(w.returns.items);
}

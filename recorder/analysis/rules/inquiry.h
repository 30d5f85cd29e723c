/* What the slowdown rules share while they look for suspects. */
#ifndef ANALYSIS_RULES_INQUIRY_H
#define ANALYSIS_RULES_INQUIRY_H

#include "analysis/replay/plan.h"

/* A copy of up to this size takes the same time from any memory. */
enum { SMALL_COPY_BYTES = 64 * 1024 };

/* How the calls of a spot on the legacy stream fall among those on other streams. */
typedef enum { RHYTHM_NONE, RHYTHM_JOINS, RHYTHM_TURNS } Rhythm;

/* The calls that one edit of the program would change: those of one source line or, where a site
 * is only a function or a label, those of one API there. */
typedef struct {
    Id suspect;
    uint32_t count;
    Id stream;
    Id last_call;
    Rhythm rhythm;           /* if there are `homes` */
    Id program_suspect;      /* the last to accuse a call here, and */
    int64_t program_cost_ns; /* the cost here */
    bool recurs;          /* with kernels launched in between, so it is no start-up or tear-down */
    bool several_streams; /* its calls name more than one */
} Spot;

/* Where a call on the legacy stream belongs. */
typedef struct {
    uint32_t stream : 29;  /* 0 if it has to stay */
    uint32_t guessed : 1;  /* from the calls around it, for want of addresses */
    uint32_t is_loose : 1; /* no stream's own work binds it there */
    uint32_t guards : 1;   /* it is all that orders two streams' writes of one buffer */
} Home;

typedef struct {
    const Trace *trace;
    const Model *model;
    Plan *plan;
    Id *previous, *next; /* by call: its thread's, passing over those of kind CALL_OTHER */
    Id *form_spots;      /* by call form */
    TABLE(Spot) spots;
    Home *homes;         /* by call; NULL if the legacy stream is never used beside another */
    bool *has_blocking;  /* by context: some blocking stream has operations */
    Id *working_streams; /* by context: how many have operations */
    Id *other_streams;   /* the same without the legacy stream */
    bool *has_own_chain; /* by context: some work on the legacy stream belongs to no other */
} Inquiry;

void inquiry_init(Inquiry *inquiry, Plan *plan);
void inquiry_free(Inquiry *inquiry);

/* Says that `call` is an instance of `rule` that took about `cost_ns`, and how to fix it. A spot
 * has one suspect, under the rule with the greatest cost. */
void inquiry_accuse(Inquiry *inquiry, Id call, Rule rule, unsigned fixes, int64_t cost_ns,
                    Confidence confidence);

/* The same for a rule that has one suspect for the whole program. */
void inquiry_accuse_program(Inquiry *inquiry, Id call, Rule rule, unsigned fixes, int64_t cost_ns,
                            Confidence confidence);

/* Says that fixing the accused `call` also changes `other`, unless that is spoken for. */
void inquiry_include(Inquiry *inquiry, Id call, Id other, unsigned fixes);

/* The nearest call of the same thread that queued operations, or 0 if there is none near. */
Id inquiry_next_work(const Inquiry *inquiry, Id call);
Id inquiry_previous_work(const Inquiry *inquiry, Id call);

/* Whether the thread's next operations go to a stream other than `stream`, with no sync for `call`
 * first. */
bool inquiry_goes_elsewhere(const Inquiry *inquiry, Id call, Id stream);

/* The host's end of an upload or download; 0 if the trace does not say. */
uint64_t inquiry_host_address(const Inquiry *inquiry, Id call);

/* Whether the thread's next call is a sync that covers the work of `call`. */
bool inquiry_is_awaited_at_once(const Inquiry *inquiry, Id call);

/* The stream sync that a framework or library makes as part of the copy `call`, or 0. */
Id inquiry_own_sync(const Inquiry *inquiry, Id call);

/* How to make the blocking copy or memset `call` asynchronous: FIX_UNBLOCK, with FIX_MOVE and its
 * stream in the plan set if it is to leave the legacy stream. Returns 0 if it cannot be. Lowers
 * `confidence` if the stream is a guess. */
unsigned inquiry_unblock(Inquiry *inquiry, Id call, Confidence *confidence);

/* Fills `homes`. */
void homes_find(Inquiry *inquiry);

/* Sets each spot's rhythm. */
void rhythm_find(Inquiry *inquiry);

static inline Spot *inquiry_spot(const Inquiry *inquiry, Id call)
{
    return &inquiry->spots.rows[inquiry->form_spots[inquiry->trace->calls.rows[call].form]];
}

static inline bool inquiry_is_legacy(const Inquiry *inquiry, Id stream)
{
    return issue_stream_kind(&inquiry->model->order, stream) == STREAM_LEGACY;
}

/* The stream that a call belongs on; 0 for the legacy one's own. */
static inline Id inquiry_home(const Inquiry *inquiry, Id call)
{
    Id stream = model_stream(inquiry->model, call);
    if (!inquiry_is_legacy(inquiry, stream))
        return stream;
    return inquiry->homes ? inquiry->homes[call].stream : 0;
}

static inline bool inquiry_has_kind(const Inquiry *inquiry, CallKind kind)
{
    return issue_has_kind(&inquiry->model->order, kind);
}

/* Whether the context of `stream` has work that could overlap. A legacy stream that only serves the
 * one other stream makes a single chain with it. */
static inline bool inquiry_has_two_chains(const Inquiry *inquiry, Id stream)
{
    Id context = inquiry->model->order.contexts[stream];
    return inquiry->other_streams[context] + inquiry->has_own_chain[context] > 1;
}

/* Whether a call takes its turn in a stream although it has no operation there. */
static inline bool inquiry_is_bare_entry(const CallForm *form)
{
    if (form->kind == CALL_ALLOC || form->kind == CALL_FREE)
        return form->flags & CALL_ASYNC;
    return form->kind == CALL_EVENT_RECORD || form->kind == CALL_STREAM_WAIT ||
           form->kind == CALL_PREFETCH;
}

static inline bool inquiry_is_treated(const Inquiry *inquiry, Id call)
{
    return inquiry->plan->call_suspects[call] != 0;
}

static inline int64_t inquiry_call_ns(const Inquiry *inquiry, Id call)
{
    return inquiry->trace->calls.rows[call].end_ns - inquiry->trace->calls.rows[call].start_ns;
}

static inline int64_t inquiry_op_ns(const Inquiry *inquiry, Id op)
{
    return inquiry->trace->ops.rows[op].end_ns - model_op_begin(inquiry->model, op);
}

static inline Id inquiry_process(const Inquiry *inquiry, Id call)
{
    return inquiry->trace->threads.rows[trace_call_form(inquiry->trace, call)->thread].process;
}

static inline bool inquiry_in_framework(const Inquiry *inquiry, Id call)
{
    return inquiry->trace->processes.rows[inquiry_process(inquiry, call)].framework != 0;
}

/* Whether a library made the call on a framework's behalf, with buffers that no user can reach. */
static inline bool inquiry_is_beneath_framework(const Inquiry *inquiry, Id call)
{
    const Trace *trace = inquiry->trace;
    TextId library = trace->sites.rows[trace_call_site(trace, call)].library;
    TextId framework = trace->processes.rows[inquiry_process(inquiry, call)].framework;
    return framework && library && library != framework;
}

#endif

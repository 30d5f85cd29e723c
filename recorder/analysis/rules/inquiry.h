/* What the slowdown rules share while they look for suspects. */
#ifndef ANALYSIS_RULES_INQUIRY_H
#define ANALYSIS_RULES_INQUIRY_H

#include "analysis/replay/plan.h"

/* A copy of up to this size takes the same time from any memory. */
enum { SMALL_COPY_BYTES = 64 * 1024 };

/* The calls that one edit of the program would change: those of one source line or, where a site
 * is only a function or a label, those of one API there. */
typedef struct {
    Id suspect;
    uint32_t count;
    uint32_t kernels_before; /* launched before its first call */
    Id stream;
    Id program_suspect;      /* the last to accuse a call here, and */
    int64_t program_cost_ns; /* the cost here */
    bool recurs;          /* with kernels launched in between, so it is no start-up or tear-down */
    bool several_streams; /* its calls name more than one */
} Spot;

/* Where a call on the legacy stream belongs. */
typedef struct {
    uint32_t stream : 29; /* 0 if it has to stay */
    uint32_t guessed : 1; /* from the calls around it, for want of addresses */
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
    uint32_t call_kinds; /* a bit for each CallKind in the trace */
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

/* Whether the thread's next operations go to a stream other than `stream`, with no sync first. */
bool inquiry_goes_elsewhere(const Inquiry *inquiry, Id call, Id stream);

/* The stream sync that a framework or library makes as part of the copy `call`, or 0. */
Id inquiry_own_sync(const Inquiry *inquiry, Id call);

/* How to make the blocking copy or memset `call` asynchronous: FIX_UNBLOCK, with FIX_MOVE and the
 * treatment's stream set if it is to leave the legacy stream. Returns 0 if it cannot be. Lowers
 * `confidence` if the stream is a guess. */
unsigned inquiry_unblock(Inquiry *inquiry, Id call, Confidence *confidence);

/* Fills `homes`. */
void homes_find(Inquiry *inquiry);

static inline Spot *inquiry_spot(const Inquiry *inquiry, Id call)
{
    return &inquiry->spots.rows[inquiry->form_spots[inquiry->trace->calls.rows[call].form]];
}

static inline bool inquiry_has_kind(const Inquiry *inquiry, CallKind kind)
{
    return inquiry->call_kinds >> kind & 1;
}

static inline bool inquiry_is_treated(const Inquiry *inquiry, Id call)
{
    return inquiry->plan->treatments[call].suspect != 0;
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

#endif

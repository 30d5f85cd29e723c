/* What fixing each suspected mistake would change, call by call. Rules write it; the replay and
 * the findings read it. */
#ifndef ANALYSIS_REPLAY_PLAN_H
#define ANALYSIS_REPLAY_PLAN_H

#include "analysis/model/model.h"

enum {
    /* Edits of one spot in the program. */
    FIX_MOVE = 1 << 0,    /* its work goes to its stream in the plan */
    FIX_PIN = 1 << 1,     /* its host memory is pinned */
    FIX_UNBLOCK = 1 << 2, /* it queues its work and returns */
    FIX_DROP = 1 << 3,    /* it is not made */
    FIX_NARROW = 1 << 4,  /* it waits for its stream in the plan alone */
    FIX_OFFLOAD = 1 << 5, /* its callback's work runs on a thread of the program's own */
    FIXES_OF_SPOT = (1 << 6) - 1,

    /* Changes to the whole program. Each belongs to one suspect. */
    FIX_ASYNC_LAUNCH = 1 << 6, /* as FIX_UNBLOCK */
    FIX_OWN_QUEUE = 1 << 7,    /* its work waits behind no other stream's */
    FIX_BATCH = 1 << 8,    /* it costs nothing to issue, nor does the code that leads up to it */
    FIX_RESIDENT = 1 << 9, /* it and its work take no page faults */
    FIXES_ALL = (1 << 10) - 1,
};

typedef struct {
    uint16_t fixes : 10;
    uint16_t instance : 1; /* the suspect happened here; else the call only goes with its fix */
    uint16_t program_instance : 4; /* the same for the whole program's: see plan_program_bits() */
} Treatment;

/* A mistake that may or may not cost time. */
typedef struct {
    int64_t cost_ns; /* a rough measure of the time that it took; the replay knows better */
    int64_t rule_costs_ns[RULE_RACE];
    int64_t worst_ns;
    Id worst;        /* the call that cost most */
    int64_t last_ns; /* when it last happened */
    Rule rule;
    Confidence confidence;
    const char *doubt; /* a sentence on why it is only possible, if its rule thought it certain */
    uint32_t count;
    uint16_t fixes;
    bool reads_back; /* it waits for a download */

    /* Once weighed. */
    int64_t saving_ns;
    int64_t contribution_ns;
    Id finding;
    bool shares_sms; /* much of its saving needs kernels to share SMs */
} Suspect;

/* A pinned copy takes this long besides its bytes. */
enum { PLAN_COPY_LATENCY_NS = 2 * US };

typedef enum { SPEED_MEASURED, SPEED_OF_LINK, SPEED_ASSUMED } SpeedSource;

typedef struct {
    double bytes_per_ns;
    SpeedSource source;
} PinnedSpeed;

typedef struct {
    const Model *model;
    /* By call. They stand apart because an array that is never written takes no memory. */
    Treatment *treatments;
    Id *call_suspects; /* to which its FIXES_OF_SPOT belong */
    Id *call_streams;  /* for FIX_MOVE and FIX_NARROW */

    TABLE(Suspect) suspects;
    Id whole_program[RULE_RACE]; /* the suspect of each such rule */
    PinnedSpeed (*pinned)[2];    /* by device: up and down */
    Map op_faults, call_faults;  /* the time that page faults took in it, or just before the call */
    int64_t unshared_saving_ns;  /* the most that can be saved if no two kernels share an SM */
    Map slow_callbacks; /* from a delayed callback to the call whose callback is to blame */
} Plan;

static inline void plan_add_fixes(Plan *plan, Id call, unsigned fixes)
{
    plan->treatments[call].fixes = (plan->treatments[call].fixes | fixes) & FIXES_ALL;
}

static inline unsigned plan_program_bits(unsigned fixes)
{
    return fixes / FIX_ASYNC_LAUNCH;
}

/* Lists the suspects of which `call` is an instance, and returns how many there are. */
enum { PLAN_SUSPECTS_OF_CALL = RULE_RACE + 1 };
static inline size_t plan_suspects_of(const Plan *plan, Id call, Id suspects[PLAN_SUSPECTS_OF_CALL])
{
    const Treatment *treatment = &plan->treatments[call];
    size_t count = 0;
    if (treatment->instance)
        suspects[count++] = plan->call_suspects[call];
    for (Rule rule = 0; treatment->program_instance && rule < RULE_RACE; rule++)
        if (treatment->program_instance &
            plan_program_bits(plan->suspects.rows[plan->whole_program[rule]].fixes))
            suspects[count++] = plan->whole_program[rule];
    return count;
}

/* The fixes after which a call stalls no other thread. A copy moves by becoming asynchronous. */
static inline unsigned plan_unlocking_fixes(const Plan *plan, Id call)
{
    return FIX_UNBLOCK | FIX_DROP |
           (plan->model->calls[call].cause == CAUSE_BLOCKING_COPY ? FIX_MOVE : 0);
}

static inline PinnedSpeed plan_pinned_speed(const Plan *plan, const OpForm *form)
{
    Id device = plan->model->trace->streams.rows[form->stream].device;
    return plan->pinned[device][form->direction == DIRECTION_DOWNLOAD];
}

#endif

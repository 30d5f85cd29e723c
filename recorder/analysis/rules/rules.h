/* The slowdown rules: one file each. */
#ifndef ANALYSIS_RULES_RULES_H
#define ANALYSIS_RULES_RULES_H

#include "analysis/rules/inquiry.h"
#include "base/text.h"

typedef enum { FRAMEWORK_NONE, FRAMEWORK_PYTORCH, FRAMEWORK_JAX, FRAMEWORK_CUPY } Framework;

/* What there is to say of one finding. */
typedef struct {
    const Trace *trace;
    const Plan *plan;
    const Suspect *suspect;
    const CallForm *form; /* of its worst call */
    const OpForm *work;   /* of that call's operation */
    const char *api;
    const char *library; /* "" if the user made the call */
    Framework framework;
    bool unsure;        /* the rule itself found it only possible */
    const char *times;  /* "once", "16 times" */
    const char *holdup; /* "streams 13-16 for about 6.02 ms each"; "" if it held up none */

    int64_t blocked_ns; /* that the host spent in its calls, and in those that go with them */
    uint64_t bytes;     /* that its operations moved */
    int64_t work_ns;    /* that they took */
} Account;

typedef struct {
    /* Accuses calls. Rules run in the order of rules.c, and leave alone what is spoken for. */
    void (*find)(Inquiry *inquiry);
    /* Adds whole sentences on what happened, and on what to do. */
    void (*describe)(const Account *account, Text *message, Text *fix);
} SlowdownRule;

extern const SlowdownRule default_stream_barrier_rule, pageable_copy_rule, host_to_host_copy_rule,
    blocking_copy_rule, implicit_sync_rule, excess_sync_rule, callback_queue_rule,
    shared_queue_rule, launch_blocking_rule, launch_bound_rule, managed_thrash_rule;

const SlowdownRule *rules_get(Rule rule);

/* Runs every rule. The result is the same each time for one trace. */
void rules_make_plan(Plan *plan, const Model *model);
void rules_free_plan(Plan *plan);

/* Adds " That held up stream 13 for 6.02 ms.", if it held up any. */
void rules_add_holdup(const Account *account, Text *message);

#endif

/* A trace while it is being imported. Other tools list calls, GPU work and syncs apart, in any
 * order and on a clock of their own, tied by correlation ids. An importer adds them as they come,
 * and draft_finish() makes of them what trace/rows.h promises. */
#ifndef FORMATS_DRAFT_DRAFT_H
#define FORMATS_DRAFT_DRAFT_H

#include <stdbool.h>

#include "trace/trace.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    Id form; /* in the draft's `forms` */
    uint32_t correlation;
} DraftCall;

/* What the file says of the arguments of a sync, a wait or an event record. */
typedef struct {
    int64_t time_ns; /* within or soon after the call; INT64_MAX if unknown */
    Id process;
    uint32_t correlation;
    Id stream;
    uint32_t event;
    uint32_t context; /* that a device sync drained; 0 if unknown */
    /* Where the file describes an event record only from the side of the wait: */
    uint32_t record_correlation;
    Id record_stream;
} DraftSync;

/* The time that a thread spent in a Python function. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    TextId name; /* "train.py(88): step" */
    Id thread;
} DraftPython;

typedef struct {
    Trace *trace;           /* until the end, an operation's `call` is its correlation id */
    Trace forms;            /* only its call forms, which lack what is not known yet */
    TABLE(DraftCall) calls; /* once ordered, ids are those of the trace's calls */
    TABLE(DraftPython) python;
    ARRAY(DraftSync) syncs;
    Map apis, processes, devices, threads, streams, events;
    uint64_t untimed; /* rows left out because their times are impossible */
    bool keeps_zero;  /* the file's time 0 is worth keeping as the trace's, if it fits */
} Draft;

void draft_init(Draft *draft, Trace *trace, Source source);

/* Completes the trace. Set its `origin_ns` first, to the file's time 0. */
void draft_finish(Draft *draft);

/* Leaves the trace to its owner. */
void draft_free(Draft *draft);

/* Each finds a row, or adds it. */
Id draft_process(Draft *draft, uint32_t pid);
Id draft_thread(Draft *draft, Id process, int64_t tid);
Id draft_stream(Draft *draft, Id process, uint32_t ordinal, uint32_t context, uint32_t number);
uint32_t draft_event(Draft *draft, Id process, uint32_t number);

/* These only find, and give 0 for what has not been added. */
Id draft_find_process(const Draft *draft, uint32_t pid);
Id draft_find_device(const Draft *draft, Id process, uint32_t ordinal);
Id draft_find_thread(const Draft *draft, Id process, int64_t tid);
Id draft_find_stream(const Draft *draft, Id process, uint32_t context, uint32_t number);

/* The form of a call named `name`, for the importer to add the thread, result and stack to. */
CallForm draft_api(Draft *draft, const char *name);

void draft_add_call(Draft *draft, int64_t start_ns, int64_t end_ns, const CallForm *form,
                    uint32_t correlation);

/* Names the operation if it is not a kernel. A correlation of 0 means that it has no call. */
void draft_add_op(Draft *draft, int64_t start_ns, int64_t end_ns, OpForm *form,
                  uint32_t correlation);

/* Time that CUPTI reports as overhead, by its name there. `thread` is 0 if the file omits it. */
void draft_add_overhead(Draft *draft, int64_t start_ns, int64_t end_ns, const char *name,
                        Id thread);

static inline const CallForm *draft_call_form(const Draft *draft, Id call)
{
    return &draft->forms.call_forms.rows[draft->calls.rows[call].form];
}

#endif

/* Which streams share a legacy call's memory. A pass feeds it the calls forward, to learn who used
 * each point before, or backward, to learn who uses it next. */
#ifndef ANALYSIS_RULES_SHARERS_H
#define ANALYSIS_RULES_SHARERS_H

#include "analysis/rules/links.h"
#include "analysis/rules/reach.h"

enum { SEVERAL = (1 << 29) - 1 }; /* in place of a stream */

/* A call that used a point. A legacy call stands for the stream that it belongs on. */
typedef struct {
    Id stream;
    Id position;   /* in issue order, from 1 */
    Id through;    /* the spot of the legacy call, or of one in the crowd; else 0 */
    bool is_hint;  /* nothing binds the legacy call to that stream */
    bool joins;    /* the legacy call is a join or a fork, or serves only one */
    bool is_crowd; /* it also stands for other readers */
} User;

typedef struct {
    User users[TOUCH_COUNT];    /* each level has the users that did at least that much */
    User filler;                /* the nearest copy or memset that writes it on a blocking stream */
    bool copied_in, copied_out; /* at any time */
} Point;

typedef struct {
    Id bound;    /* the stream, in an order that only the legacy stream keeps */
    Id hinted;   /* the stream, in an order that the host keeps */
    Id peers;    /* the stream of other calls of its own spot that may write its memory too */
    bool joined; /* with a join or a fork, which stays and so keeps their order */
    bool has_peer, has_legacy; /* a call of its spot, or another legacy call, is among them */
    bool unsure;
    StreamSet unlinked; /* the streams that events do not order with all those that are bound */
} Sharers;

/* The nearest positions in one context that a pass has gone by. */
typedef struct {
    Id sync;
    Id stayer, mover; /* of legacy calls, once they have homes */
} Landmarks;

typedef struct {
    Inquiry *inquiry;
    const Trace *trace;
    const IssueOrder *order;
    Reach reach;
    Map point_ids; /* from a context and an address's index */
    ARRAY(Point) points;
    Landmarks *landmarks; /* by context */
    Id *stream_syncs;     /* by stream: the nearest position */
    Id event_sync;        /* the same for the host's waits for any event */
    Links links;
    bool forward;
    bool streams_share; /* other streams may pass data among themselves, with no sync between */
} Survey;

void sharers_init(Survey *s, Inquiry *inquiry);
void sharers_free(Survey *s);

void sharers_begin_pass(Survey *s, bool forward);
void sharers_end_pass(Survey *s);

/* For every call: takes in syncs and events. */
void sharers_note_order(Survey *s, Id call, Id stream, Id position);

/* For a free: those who have a block's addresses before and after it share nothing. */
void sharers_forget_block(Survey *s, Id call, Id stream);

/* Going backward, this also sets `guards` in the inquiry's homes. */
void sharers_note_use(Survey *s, Id call, Id stream, User user);

Sharers sharers_find(Survey *s, Id call, Id stream);

static inline Id sharers_merge(Id a, Id b)
{
    return !a || a == b ? b : b ? SEVERAL : a;
}

static inline Landmarks *sharers_landmarks(const Survey *s, Id stream)
{
    return &s->landmarks[s->order->contexts[stream]];
}

#endif

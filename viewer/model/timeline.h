/* A trace laid out in lanes. It never changes once built, so any thread may read it. */
#ifndef MODEL_TIMELINE_H
#define MODEL_TIMELINE_H

#include "model/track.h"
#include "trace/trace.h"

typedef enum { ITEM_NONE, ITEM_OP, ITEM_CALL, ITEM_RANGE, ITEM_FAULT, ITEM_KIND_COUNT } ItemKind;

/* Something that can be selected: a row of the trace. Zero is nothing. */
typedef struct {
    ItemKind kind;
    Id id;
} Item;

typedef enum {
    LANE_PROCESS,
    LANE_DEVICE, /* its one row holds all of its operations, to count how many run at once */
    LANE_STREAM,
    LANE_FAULTS,
    LANE_CALLBACKS,
    LANE_THREAD,
    LANE_RANGES,
    LANE_DRIVER, /* what the driver and the tracer did in any thread of a process */
    LANE_KIND_COUNT,
} LaneKind;

/* When the barriers in one default stream stood. */
typedef struct {
    TABLE(Span) times;
    Track track;
} Barriers;

/* Spans that overlap go to further rows. Past this many they share the last. */
enum { LANE_ROW_LIMIT = 64 };

typedef struct {
    LaneKind kind;
    Id owner;  /* the process, device, stream or thread */
    Id parent; /* the lane that folds it away */
    ItemKind items;
    ARRAY(Track) rows;
    size_t first_row;         /* numbers the rows of all lanes together */
    Track lost;               /* waits that belong to a finding, or to a pageable copy */
    const Barriers *barriers; /* that order this stream; NULL if none */
    Track hazards;            /* items that are a side of a hazard */
    int64_t busy_ns;
    const char *title;
    const char *subtitle;
} Lane;

typedef struct {
    Trace trace;
    TABLE(Lane) lanes; /* from top to bottom */
    size_t row_count;
    Id *lane_of[LANE_KIND_COUNT]; /* by owner; 0 if it has no such lane */
    SpanTable tables[ITEM_KIND_COUNT];
    Span *moments;             /* by instance: when it showed on the GPU */
    Track *instances;          /* by finding */
    Barriers *barriers;        /* by stream */
    const char **source_lines; /* by finding: its line, or NULL if that cannot be shown */
    IdList listed;             /* the findings worth showing, most important first */
    const char **short_names;  /* by text; NULL unless it names an operation */
    uint32_t styles_used;      /* a bit for each */
    uint32_t styles_lost;      /* the same for the time that operations and calls lost */
    Span span;                 /* of the operations */
    Span work;                 /* the same without stray operations at start-up and exit */
    Span opening;              /* `work`, and any certain finding that shows only outside it */
    Span extent;               /* of everything */
    float sampling;            /* a preview holds one operation in this many; else 1 */
    Arena arena;
} Timeline;

/* Takes over `trace`. */
Timeline *timeline_build(Trace *trace, float sampling);
void timeline_free(Timeline *timeline); /* accepts NULL */

Span timeline_span(const Timeline *timeline, Item item);
Style timeline_style(const Timeline *timeline, Item item);
Style timeline_rule_style(Rule rule);
const char *timeline_name(const Timeline *timeline, Item item);
const char *timeline_short_name(const Timeline *timeline, Item item);
Id timeline_lane(const Timeline *timeline, Item item);

/* An operation's call, or a call itself; else 0. */
Id timeline_call(const Timeline *timeline, Item item);

/* The first operation that starts at `start_ns`, or nothing. */
Item timeline_op_at(const Timeline *timeline, int64_t start_ns);

/* The row of its lane that holds `item`. */
size_t timeline_row(const Timeline *timeline, Item item);

/* The operation if there is one, else the call, else nothing. */
static inline Item item_of(Id op, Id call)
{
    return op ? (Item){ITEM_OP, op} : call ? (Item){ITEM_CALL, call} : (Item){0};
}

static inline bool item_equal(Item a, Item b)
{
    return a.kind == b.kind && a.id == b.id;
}

static inline bool range_is_drivers(const Range *range)
{
    return range->kind > RANGE_OPERATOR;
}

#define SPAN_TABLE(table, ...) \
    ((SpanTable){              \
        .rows = (const char *)(table).rows, .row_bytes = sizeof *(table).rows, __VA_ARGS__})

#endif

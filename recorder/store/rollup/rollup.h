/* Tables that exist only to make SQL quick. They are worked out from a finished trace and written
 * with it, and the reader leaves them alone. */
#ifndef STORE_ROLLUP_H
#define STORE_ROLLUP_H

#include "store/layout.h"

typedef enum {
    MEASURE_OP,        /* subject: the first form with the same kind, name and kind of copy */
    MEASURE_LATENCY,   /* from a call's start to its operation's; subject: as above */
    MEASURE_STREAM,    /* of operations; subject: their stream; no site */
    MEASURE_CALL,      /* subject: the name's text */
    MEASURE_OP_WAIT,   /* subject: the cause */
    MEASURE_CALL_WAIT, /* subject: the cause */
    MEASURE_IDLE,      /* subject: the cause */
    MEASURE_COUNT,
} Measure;

/* Of all the durations with one measure, subject and site. */
typedef struct {
    int64_t count;
    int64_t total_ns;
    int64_t min_ns;
    int64_t max_ns;
    int64_t bytes;
    Measure measure;
    uint32_t subject;
    Id site;
} Tally;

/* How long a GPU ran exactly this many operations. */
typedef struct {
    int64_t total_ns;
    uint32_t gpu;
    uint32_t running; /* ROLLUP_MOST_RUNNING stands for that many or more */
} Concurrency;

/* Why a GPU was idle, where no wait explains it. They follow the causes of waits in SQL. */
enum { IDLE_HOST = 100, IDLE_HANDOVER };

/* A time in which a GPU ran nothing. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t gpu;
    uint32_t cause; /* a Cause, or IDLE_... */
    Id previous_op;
    Id next_op;
    Id call; /* that blocked the host, or else that of `next_op` */
} Gap;

/* For the range with the same id: the operations of the calls that its thread began inside it. */
typedef struct {
    int64_t start_ns; /* the first start and the last end among them */
    int64_t end_ns;
    int64_t gpu_ns; /* the sum of their durations */
    uint32_t ops;
    Id parent; /* the innermost range that holds this one */
    uint32_t depth;
    Id first_run; /* they are those of these runs */
    Id last_run;
} RangeWork;

/* Operations with consecutive ids that were launched in turn, with no range's edge between them. */
typedef struct {
    Id first_op;
    Id last_op;
} OpRun;

/* The least and greatest value of a time or an id in one block of a long table's rows. Rows are
 * roughly in order of time, so these find them as an index would, at a thousandth of its size. */
typedef struct {
    int64_t least;
    int64_t most;
    const char *table_name;
    const char *column_name; /* a duration's zone is that of the end */
    uint32_t block;          /* it begins with id block * ROLLUP_BLOCK_ROWS + 1 */
} Zone;

enum {
    ROLLUP_MOST_RUNNING = 128,
    ROLLUP_MOST_GAPS = 10000, /* the longest are kept; the totals count all */
    ROLLUP_BLOCK_ROWS = 4096,
    ROLLUP_ZONED_ROWS = 50000, /* shorter tables have no zones */
};

typedef struct {
    TABLE(Tally) tallies;
    TABLE(Concurrency) concurrency;
    TABLE(Gap) gaps;
    TABLE(RangeWork) range_work;
    TABLE(OpRun) op_runs;
    TABLE(Zone) zones;

    /* Only tables stand above this line. */
    Map tally_ids[MEASURE_COUNT];
} Rollup;

/* Their offsets are into Rollup. The list ends in a layout with no name. */
extern const Layout rollup_layouts[];

void rollup_build(Rollup *rollup, const Trace *trace);
void rollup_free(Rollup *rollup);

/* The parts of rollup_build(). */
Tally *rollup_tally(Rollup *rollup, Measure measure, uint32_t subject, Id site,
                    int64_t duration_ns);
void rollup_add_activity(Rollup *rollup, const Trace *trace);
void rollup_add_ranges(Rollup *rollup, const Trace *trace);

/* Stops at the limits of int64_t, which only nonsense reaches. */
static inline int64_t rollup_sum(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

#endif

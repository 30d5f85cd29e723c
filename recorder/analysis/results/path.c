/* Walks back from the last operation, each time to the constraint that cleared last. */
#include "analysis/results/results.h"

enum {
    SHORT_PIECE_NS = 100 * US,
    /* Past this many operations, runs of them share a piece. */
    MANY_OPS = 20 * 1000,
    /* A path of more pieces than this is folded, a batch at a time. */
    MANY_PIECES = 1000 * 1000,
    BATCH_PIECES = 16 * 1000,
};

/* An operation or a call. */
typedef struct {
    Id op, call;
} Link;

typedef struct {
    Trace *trace;
    const Plan *plan;
    const Model *model;
    int64_t now_ns; /* the path is known from here on */
    Link step;      /* that comes before that */
    size_t steps_left;
    PathPiece later; /* the earliest piece, which may yet grow; not in the results */

    /* A wait that a finding caused puts all that the path does during it down to that finding. */
    Id finding;
    int64_t since_ns;
} Walk;

static bool can_merge(const Walk *walk, const PathPiece *later, PathPiece piece)
{
    const Trace *trace = walk->trace;
    if (later->finding != piece.finding || !later->op != !piece.op || !later->call != !piece.call)
        return false;
    if (piece.op)
        return trace->ops.count > MANY_OPS &&
               trace_op_form(trace, later->op)->kind == trace_op_form(trace, piece.op)->kind &&
               piece.end_ns - piece.start_ns <
                   MAX(SHORT_PIECE_NS, (walk->model->end_ns - walk->model->start_ns) / MANY_OPS);
    CallKind kind = trace_call_form(trace, piece.call)->kind;
    return piece.end_ns - piece.start_ns < SHORT_PIECE_NS &&
           (kind == CALL_OTHER || kind == trace_call_form(trace, later->call)->kind);
}

static void begin_piece(Walk *walk, PathPiece piece)
{
    if (walk->later.end_ns)
        TABLE_ADD(walk->trace->results.path, walk->later);
    walk->later = piece;
}

/* Extends the path back to `start_ns`. The step itself began at `begin_ns`. */
static void add_piece(Walk *walk, Link step, int64_t start_ns, int64_t begin_ns, Id own_finding)
{
    start_ns = MAX(start_ns, walk->model->start_ns);
    if (start_ns >= walk->now_ns)
        return;
    if (walk->now_ns - walk->since_ns <= (walk->now_ns - start_ns) / 2)
        walk->finding = 0;
    int64_t end_ns =
        step.op ? walk->trace->ops.rows[step.op].end_ns : walk->trace->calls.rows[step.call].end_ns;
    PathPiece piece = {
        start_ns, walk->now_ns, MAX(MIN(end_ns, walk->now_ns) - MAX(begin_ns, start_ns), 0),
        step.op,  step.call,    own_finding ? own_finding : walk->finding};
    walk->now_ns = start_ns;
    PathPiece *later = &walk->later;
    if (later->end_ns && can_merge(walk, later, piece)) {
        later->start_ns = start_ns;
        if (piece.op || trace_call_form(walk->trace, piece.call)->kind ==
                            trace_call_form(walk->trace, later->call)->kind)
            later->inside_ns += piece.inside_ns;
    } else {
        begin_piece(walk, piece);
    }
}

static void blame(Walk *walk, Id finding, int64_t since_ns)
{
    if (!finding)
        return;
    walk->since_ns = walk->finding == finding ? MIN(walk->since_ns, since_ns) : since_ns;
    walk->finding = finding;
}

static Id program_finding(const Walk *walk, Id call, Rule rule)
{
    const Suspect *suspect = &walk->plan->suspects.rows[walk->plan->whole_program[rule]];
    return walk->plan->treatments[call].fixes & suspect->fixes ? suspect->finding : 0;
}

static Link pass_op(Walk *walk, Id op)
{
    const Trace *trace = walk->trace;
    const OpTiming *timing = &walk->model->ops[op];
    PREFETCH(&trace->ops.rows[op - MIN(op, 2 * PREFETCH_AHEAD)]);
    PREFETCH(timing - MIN(op, 2 * PREFETCH_AHEAD));
    Id call = trace->ops.rows[op].call;
    const Call *issue = &trace->calls.rows[call];
    int64_t begin_ns = model_op_begin(walk->model, op);
    Id before = timing->holder ? timing->holder : timing->queued || !call ? timing->blocker : 0;
    HostWait wait = walk->model->calls[call].wait;
    int64_t from_ns = before                               ? trace->ops.rows[before].end_ns
                      : wait && wait != HOST_WAITS_CONTEXT ? issue->start_ns
                                                           : MIN(issue->end_ns, begin_ns);
    Id own =
        walk->plan->treatments[call].fixes & FIX_PIN ? waits_call_finding(walk->plan, call) : 0;
    add_piece(walk, (Link){.op = op}, from_ns, begin_ns,
              own ? own : program_finding(walk, call, RULE_MANAGED_THRASH));
    if (timing->holder)
        blame(walk, waits_delay_finding(walk->plan, op), begin_ns - (int64_t)timing->delay_ns);
    else if (before)
        blame(walk, waits_order_finding(walk->plan, op), issue->start_ns);
    return before ? (Link){.op = before} : (Link){.call = call};
}

static Link pass_call(Walk *walk, Id call)
{
    const Trace *trace = walk->trace;
    const CallTiming *timing = &walk->model->calls[call];
    const Call *row = &trace->calls.rows[call];
    PREFETCH(row - MIN(call, 4 * PREFETCH_AHEAD));
    Id finding = waits_call_finding(walk->plan, call);
    Pace pace = model_pace(walk->model, call);
    int64_t freed_ns = trace->ops.rows[pace.blocker].end_ns;
    /* Reached at its return, and not on the way from its own operation. */
    if (timing->blocked && walk->now_ns > row->start_ns &&
        (walk->now_ns >= row->end_ns || freed_ns < walk->now_ns)) {
        add_piece(walk, (Link){.call = call}, freed_ns, row->start_ns, finding);
        blame(walk, finding, row->start_ns);
        return (Link){.op = pace.blocker};
    }
    Id holder = model_lock_holder(walk->model, call);
    if (holder && walk->now_ns > row->start_ns) {
        finding = waits_stall_finding(walk->plan, call);
        add_piece(walk, (Link){.call = call}, trace->calls.rows[holder].end_ns, row->start_ns,
                  finding);
        blame(walk, finding, row->start_ns);
        return (Link){.call = holder};
    }
    if (!finding)
        finding = program_finding(walk, call, RULE_MANAGED_THRASH);
    int64_t from_ns = pace.after ? trace->calls.rows[pace.after].end_ns : 0;
    add_piece(walk, (Link){.call = call}, MIN(from_ns, row->start_ns), row->start_ns, finding);
    return (Link){.call = pace.after};
}

static Walk begin_walk(Trace *trace, const Plan *plan)
{
    Walk walk = {.trace = trace, .plan = plan, .model = plan->model, .now_ns = plan->model->end_ns};
    TABLE_EACH (op, trace->ops)
        if (trace->ops.rows[op].end_ns >= trace->ops.rows[walk.step.op].end_ns &&
            !trace_op_form(trace, op)->migration)
            walk.step.op = op;
    /* Nonsense times can make the constraints a cycle. */
    walk.steps_left = 2 * (size_t)trace->calls.count + trace->ops.count;
    return walk;
}

/* Adds up to about `count` pieces to the results, latest first. Returns whether more are to come.
 */
INLINE_CALLEES static bool walk_on(Walk *walk, Id count)
{
    const Results *results = &walk->trace->results;
    int64_t start_ns = walk->model->start_ns;
    count += results->path.count;
    for (Link step = walk->step;
         (step.op || step.call) && walk->now_ns > start_ns && walk->steps_left;
         walk->steps_left--) {
        if (results->path.count >= count) {
            walk->step = step;
            return true;
        }
        step = step.op ? pass_op(walk, step.op) : pass_call(walk, step.call);
    }
    if (walk->now_ns > start_ns)
        begin_piece(walk, (PathPiece){.start_ns = start_ns, .end_ns = walk->now_ns});
    begin_piece(walk, (PathPiece){0});
    return false;
}

/* Much of what runs during a wait would be on the path anyway. So each finding keeps as much of
 * its pieces as it contributes, spread evenly over them. */
typedef struct {
    double marked_ns, owed_ns;
} Claim;

static void add_claims(Claim *claims, const Results *results)
{
    TABLE_EACH (id, results->path) {
        const PathPiece *piece = &results->path.rows[id];
        claims[piece->finding].marked_ns += (double)(piece->end_ns - piece->start_ns);
    }
}

static void trim_to_contributions(Claim *claims, Results *results, Id first)
{
    for (Id id = first; id <= results->path.count; id++) {
        PathPiece *piece = &results->path.rows[id];
        Claim *claim = &claims[piece->finding];
        double length_ns = (double)(piece->end_ns - piece->start_ns);
        claim->owed_ns += length_ns *
                          (double)results->findings.rows[piece->finding].contribution_ns /
                          claim->marked_ns;
        if (claim->owed_ns >= length_ns / 2)
            claim->owed_ns -= length_ns;
        else
            piece->finding = 0;
    }
}

/* A long path is walked twice: to the end for the claims, and then again to be trimmed and folded.
 */
static void fold_long_path(Walk *walk, Walk again, Claim *claims, const Survey *survey)
{
    Results *results = &walk->trace->results;
    for (bool more = true; more; add_claims(claims, results)) {
        results->path.count = 0;
        more = walk_on(walk, BATCH_PIECES);
    }
    results->path.count = 0;
    for (bool more = true; more;) {
        Id folded = results->path.count;
        more = walk_on(&again, BATCH_PIECES);
        trim_to_contributions(claims, results, folded + 1);
        summary_fold_path(survey, folded);
    }
}

void path_add(Trace *trace, const Plan *plan, const Survey *survey)
{
    Results *results = &trace->results;
    Claim *claims = memory_zeroed((size_t)results->findings.count + 1, sizeof *claims);
    Walk start = begin_walk(trace, plan), walk = start;
    bool is_long = walk_on(&walk, MANY_PIECES);
    add_claims(claims, results);
    if (is_long)
        fold_long_path(&walk, start, claims, survey);
    for (Id low = 1, high = results->path.count; low < high; low++, high--) {
        PathPiece piece = results->path.rows[low];
        results->path.rows[low] = results->path.rows[high];
        results->path.rows[high] = piece;
    }
    if (!is_long)
        trim_to_contributions(claims, results, 1);
    free(claims);
}

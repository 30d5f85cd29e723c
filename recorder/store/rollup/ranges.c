/* Projects each range onto the GPU work that was launched inside it.
 *
 * Threads are laid end to end on one line, so that a range is an interval of it and a launch a
 * point. The ranges' edges cut the line into pieces, and a tree over the pieces totals any range in
 * logarithmic time, however deep ranges nest or however they overlap. */
#include "base/sort.h"
#include "store/rollup/rollup.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t gpu_ns;
    uint32_t ops;
} Work;

typedef struct {
    Rollup *rollup;
    const Trace *trace;
    Work *tree; /* node n joins 2n and 2n + 1; piece p, which ends at edge p, is `pieces` + p */
    size_t pieces;
    Id *range_pieces; /* at each edge's id: the first piece after that edge */
} Projection;

static void join(Work *work, Work other)
{
    if (!other.ops)
        return;
    work->start_ns = work->ops ? MIN(work->start_ns, other.start_ns) : other.start_ns;
    work->end_ns = MAX(work->end_ns, other.end_ns);
    work->gpu_ns = rollup_sum(work->gpu_ns, other.gpu_ns);
    work->ops += other.ops;
}

/* An edge's id is twice its range's, plus one for the end. */
static int64_t edge_ns(const Trace *trace, Id edge)
{
    return edge & 1 ? trace->ranges.rows[edge / 2].end_ns : trace->ranges.rows[edge / 2].start_ns;
}

/* By thread and time. Of ranges that start together the longer comes first, as the parent. */
static SortItem *sorted_edges(const Trace *trace)
{
    size_t count = trace->ranges.count;
    SortItem *edges = memory_resize(NULL, 2 * count, sizeof *edges);
    for (Id i = 0; i < count; i++) {
        edges[i] = (SortItem){-trace->ranges.rows[i + 1].end_ns, 2 * (i + 1)};
        edges[count + i].id = 2 * (i + 1) + 1;
    }
    sort_items(edges, count);
    for (size_t i = 0; i < 2 * count; i++)
        edges[i].key = edge_ns(trace, edges[i].id);
    sort_items(edges, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        edges[i].key = trace->ranges.rows[edges[i].id / 2].thread;
    sort_items(edges, 2 * count);
    return edges;
}

static int64_t launch_ns(const Trace *trace, Id op)
{
    return trace->calls.rows[trace->ops.rows[op].call].start_ns;
}

/* The operations that have a call, by its thread and start. */
static SortItem *sorted_launches(const Trace *trace, size_t *count)
{
    SortItem *launches = memory_resize(NULL, trace->ops.count, sizeof *launches);
    *count = 0;
    TABLE_EACH (op, trace->ops)
        if (trace->ops.rows[op].call)
            launches[(*count)++] = (SortItem){launch_ns(trace, op), op};
    sort_items(launches, *count);
    for (size_t i = 0; i < *count; i++)
        launches[i].key = trace_call_form(trace, trace->ops.rows[launches[i].id].call)->thread;
    sort_items(launches, *count);
    return launches;
}

static void add_launch(Projection *projection, size_t piece, Id id)
{
    Rollup *rollup = projection->rollup;
    Work *work = &projection->tree[projection->pieces + piece];
    OpRun *run = &rollup->op_runs.rows[rollup->op_runs.count];
    if (work->ops && run->last_op + 1 == id)
        run->last_op = id;
    else
        TABLE_ADD(rollup->op_runs, (OpRun){id, id});
    const Op *op = &projection->trace->ops.rows[id];
    join(work, (Work){op->start_ns, op->end_ns, op->end_ns - op->start_ns, 1});
}

static void cut_pieces(Projection *projection, const SortItem *edges)
{
    const Trace *trace = projection->trace;
    size_t count, next = 0, open = 0;
    SortItem *launches = sorted_launches(trace, &count);
    for (size_t piece = 0; piece < projection->pieces; piece++) {
        SortItem edge = edges[piece];
        for (; next < count && launches[next].key <= edge.key; next++) {
            if (launches[next].key == edge.key &&
                launch_ns(trace, launches[next].id) >= edge_ns(trace, edge.id))
                break;
            if (open)
                add_launch(projection, piece, launches[next].id);
        }
        projection->range_pieces[edge.id] = (Id)piece + 1;
        RangeWork *work = &projection->rollup->range_work.rows[edge.id / 2];
        if (edge.id & 1)
            work->last_run = projection->rollup->op_runs.count;
        else
            work->first_run = projection->rollup->op_runs.count + 1;
        open = edge.id & 1 ? open - 1 : open + 1;
    }
    free(launches);
}

static void total_ranges(Projection *projection)
{
    Work *tree = projection->tree;
    for (size_t node = 2 * projection->pieces - 1; node > 1; node--)
        join(&tree[node / 2], tree[node]);
    TABLE_EACH (range, projection->trace->ranges) {
        Work sum = {0};
        size_t low = projection->pieces + projection->range_pieces[2 * range];
        size_t high = projection->pieces + projection->range_pieces[2 * range + 1];
        for (; low < high; low /= 2, high /= 2) {
            if (low & 1)
                join(&sum, tree[low++]);
            if (high & 1)
                join(&sum, tree[--high]);
        }
        RangeWork *work = &projection->rollup->range_work.rows[range];
        *work = (RangeWork){sum.start_ns,
                            sum.end_ns,
                            sum.gpu_ns,
                            sum.ops,
                            .first_run = sum.ops ? work->first_run : 0,
                            .last_run = sum.ops ? work->last_run : 0};
    }
}

static void find_parents(Projection *projection, const SortItem *edges)
{
    const Range *ranges = projection->trace->ranges.rows;
    RangeWork *work = projection->rollup->range_work.rows;
    Id parent = 0;
    for (size_t i = 0; i < projection->pieces; i++) {
        if (edges[i].id & 1)
            continue;
        Id id = edges[i].id / 2;
        while (parent && (ranges[parent].thread != ranges[id].thread ||
                          ranges[parent].end_ns < ranges[id].end_ns ||
                          ranges[parent].end_ns <= ranges[id].start_ns))
            parent = work[parent].parent;
        work[id].parent = parent;
        work[id].depth = parent ? work[parent].depth + 1 : 0;
        parent = id;
    }
}

void rollup_add_ranges(Rollup *rollup, const Trace *trace)
{
    if (!trace->ranges.count)
        return;
    TABLE_EACH (range, trace->ranges)
        TABLE_ADD(rollup->range_work, (RangeWork){0});
    size_t pieces = 2 * (size_t)trace->ranges.count;
    Projection projection = {rollup, trace, memory_zeroed(2 * pieces, sizeof(Work)), pieces,
                             memory_zeroed(pieces + 2, sizeof(Id))};
    SortItem *edges = sorted_edges(trace);
    cut_pieces(&projection, edges);
    total_ranges(&projection);
    find_parents(&projection, edges);
    free(edges);
    free(projection.tree);
    free(projection.range_pieces);
}

/* How many operations each GPU ran at once, and why it ran none. */
#include "base/sort.h"
#include "store/rollup/rollup.h"

/* Queued work that follows within this time was not waiting for anything. */
enum { HANDOVER_LIMIT_NS = 10000 };

typedef struct {
    uint32_t number;
    uint32_t running;
    int64_t since_ns; /* the last change of `running` */
    Id last_op;       /* that ended */
    int64_t running_ns[ROLLUP_MOST_RUNNING + 1];
} Gpu;

typedef struct {
    Rollup *rollup;
    const Trace *trace;
    ARRAY(Gpu) gpus;
    uint32_t *stream_gpus;
    Id *op_waits;               /* the last wait of each operation */
    Id *thread_waits;           /* the latest that each thread has begun */
    ARRAY(SortItem) host_waits; /* by start */
    size_t next_host_wait;
    int64_t least_gap_ns; /* shorter ones are no longer kept */
} Sweep;

static void find_gpus(Sweep *sweep)
{
    const Trace *trace = sweep->trace;
    sweep->stream_gpus = memory_zeroed((size_t)trace->streams.count + 1, sizeof(uint32_t));
    Map places = {0};
    for (Id stream = 0; stream <= trace->streams.count; stream++) {
        uint32_t number = trace->devices.rows[trace->streams.rows[stream].device].gpu;
        if (!map_get(&places, number)) {
            ARRAY_PUSH(sweep->gpus, (Gpu){.number = number});
            map_put(&places, number, sweep->gpus.count);
        }
        sweep->stream_gpus[stream] = (uint32_t)map_get(&places, number) - 1;
    }
    map_free(&places);
}

static void index_waits(Sweep *sweep)
{
    const Trace *trace = sweep->trace;
    const Wait *waits = trace->results.waits.rows;
    sweep->op_waits = memory_zeroed((size_t)trace->ops.count + 1, sizeof(Id));
    sweep->thread_waits = memory_zeroed((size_t)trace->threads.count + 1, sizeof(Id));
    TABLE_EACH (id, trace->results.waits) {
        Id *last = &sweep->op_waits[waits[id].op];
        if (!waits[id].op)
            ARRAY_PUSH(sweep->host_waits, (SortItem){waits[id].start_ns, id});
        else if (waits[id].end_ns >= waits[*last].end_ns)
            *last = id;
    }
    sort_items(sweep->host_waits.items, sweep->host_waits.count);
}

/* `time_ns` never goes back from one call to the next. */
static const Wait *latest_host_wait(Sweep *sweep, Id thread, int64_t time_ns)
{
    const Wait *waits = sweep->trace->results.waits.rows;
    for (; sweep->next_host_wait < sweep->host_waits.count; sweep->next_host_wait++) {
        SortItem item = sweep->host_waits.items[sweep->next_host_wait];
        if (item.key >= time_ns)
            break;
        sweep->thread_waits[trace_call_form(sweep->trace, waits[item.id].call)->thread] = item.id;
    }
    return &waits[thread ? sweep->thread_waits[thread] : 0];
}

static bool covers_most(const Wait *wait, const Gap *gap)
{
    int64_t shared_ns = MIN(wait->end_ns, gap->end_ns) - MAX(wait->start_ns, gap->start_ns);
    return shared_ns * 2 > gap->end_ns - gap->start_ns;
}

static void explain_gap(Sweep *sweep, Gap *gap)
{
    const Trace *trace = sweep->trace;
    gap->call = trace->ops.rows[gap->next_op].call;
    const Wait *own = &trace->results.waits.rows[sweep->op_waits[gap->next_op]];
    const Wait *host =
        latest_host_wait(sweep, trace_call_form(trace, gap->call)->thread, gap->end_ns);
    bool issued_late = trace->calls.rows[gap->call].end_ns > gap->start_ns;
    if (issued_late && covers_most(host, gap)) {
        gap->cause = host->cause;
        gap->call = host->call;
    } else if (covers_most(own, gap) && own->cause != CAUSE_STREAM_ORDER) {
        gap->cause = own->cause;
    } else if (issued_late) {
        gap->cause = IDLE_HOST;
    } else if (gap->call && gap->end_ns - gap->start_ns < HANDOVER_LIMIT_NS) {
        gap->cause = IDLE_HANDOVER;
    }
}

/* Keeps them in order of time. */
static void keep_longest_gaps(Sweep *sweep)
{
    Rollup *rollup = sweep->rollup;
    if (rollup->gaps.count <= ROLLUP_MOST_GAPS)
        return;
    SortItem *items = memory_resize(NULL, rollup->gaps.count, sizeof *items);
    TABLE_EACH (id, rollup->gaps)
        items[id - 1] =
            (SortItem){rollup->gaps.rows[id].start_ns - rollup->gaps.rows[id].end_ns, id};
    sort_items(items, rollup->gaps.count);
    SortItem shortest = items[ROLLUP_MOST_GAPS - 1];
    free(items);
    sweep->least_gap_ns = -shortest.key;
    Id kept = 0;
    TABLE_EACH (id, rollup->gaps) {
        Gap gap = rollup->gaps.rows[id];
        if (gap.end_ns - gap.start_ns + (id <= shortest.id) > sweep->least_gap_ns)
            rollup->gaps.rows[++kept] = gap;
    }
    rollup->gaps.count = kept;
}

static void add_gap(Sweep *sweep, Gap gap)
{
    explain_gap(sweep, &gap);
    int64_t duration_ns = gap.end_ns - gap.start_ns;
    rollup_tally(sweep->rollup, MEASURE_IDLE, gap.cause, trace_call_site(sweep->trace, gap.call),
                 duration_ns);
    if (duration_ns > sweep->least_gap_ns &&
        TABLE_ADD(sweep->rollup->gaps, gap) == 4 * ROLLUP_MOST_GAPS)
        keep_longest_gaps(sweep);
}

/* Counts the time since the last change on the GPU of `op`. */
static Gpu *advance(Sweep *sweep, Id op, int64_t time_ns)
{
    Gpu *gpu = &sweep->gpus.items[sweep->stream_gpus[trace_op_form(sweep->trace, op)->stream]];
    if (gpu->running || gpu->last_op)
        gpu->running_ns[MIN(gpu->running, ROLLUP_MOST_RUNNING)] += time_ns - gpu->since_ns;
    if (!gpu->running && gpu->last_op && time_ns > gpu->since_ns)
        add_gap(sweep,
                (Gap){gpu->since_ns, time_ns, gpu->number, CAUSE_UNKNOWN, gpu->last_op, op, 0});
    gpu->since_ns = time_ns;
    return gpu;
}

static void sweep_ops(Sweep *sweep)
{
    const Op *ops = sweep->trace->ops.rows;
    Id count = sweep->trace->ops.count, started = 0;
    Id *by_start = trace_ops_by_start(sweep->trace);
    SortItem *ends = memory_resize(NULL, count, sizeof *ends);
    for (Id i = 0; i < count; i++)
        ends[i] = (SortItem){ops[i + 1].end_ns, i + 1};
    sort_items(ends, count);
    for (Id i = 0; i < count; i++) {
        for (; started < count && ops[by_start[started]].start_ns <= ends[i].key; started++)
            advance(sweep, by_start[started], ops[by_start[started]].start_ns)->running++;
        Gpu *gpu = advance(sweep, ends[i].id, ends[i].key);
        gpu->running--;
        gpu->last_op = ends[i].id;
    }
    free(ends);
    free(by_start);
}

void rollup_add_activity(Rollup *rollup, const Trace *trace)
{
    Sweep sweep = {.rollup = rollup, .trace = trace};
    find_gpus(&sweep);
    index_waits(&sweep);
    sweep_ops(&sweep);
    keep_longest_gaps(&sweep);
    for (const Gpu *gpu = sweep.gpus.items; gpu < sweep.gpus.items + sweep.gpus.count; gpu++)
        for (uint32_t running = 0; running <= ROLLUP_MOST_RUNNING; running++)
            if (gpu->running_ns[running])
                TABLE_ADD(rollup->concurrency,
                          (Concurrency){gpu->running_ns[running], gpu->number, running});
    free(sweep.gpus.items);
    free(sweep.stream_gpus);
    free(sweep.op_waits);
    free(sweep.thread_waits);
    free(sweep.host_waits.items);
}

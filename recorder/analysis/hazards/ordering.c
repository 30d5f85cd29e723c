#include "analysis/hazards/ordering.h"

#include <string.h>

enum {
    FLAG_LIMIT_BYTES = 8, /* a download this small may be a flag that the host polls */
    LOOK_BACK_LIMIT = 16, /* nodes searched for the operation before a write of a value */
};

enum {
    ROLE_GATE = 1 << 0,         /* waits for something unseen */
    ROLE_WRITES_VALUE = 1 << 1, /* has no operation to give it a time */
    ROLE_SEES_HOST = 1 << 2,    /* a kernel that was given host memory */
    /* All later work follows all earlier work, as around a copy between devices without Async. */
    ROLE_SERIALIZES = 1 << 3,
    ROLE_BLIND_SYNC = 1 << 4, /* the host waits for an event whose record is unseen */
};

static bool is_plain_copy(const CallForm *form)
{
    return form->kind == CALL_COPY && !(form->flags & CALL_ASYNC);
}

static uint8_t roles_of(const Trace *trace, const CallForm *form)
{
    const char *name = trace_text(trace, form->name);
    if (form->result || form->flags & CALL_CAPTURED)
        return 0;
    bool is_unseen = !form->event || form->flags & CALL_EXTERNAL_EVENT;
    switch (form->kind) {
    case CALL_STREAM_VALUE:
        if (strstr(name, "CtxWait"))
            return ROLE_SERIALIZES;
        return (strstr(name, "Write") ? 0 : ROLE_GATE) |
               (strstr(name, "Wait") ? 0 : ROLE_WRITES_VALUE);
    case CALL_STREAM_WAIT:
        return is_unseen ? ROLE_GATE : 0;
    case CALL_EVENT_SYNC:
    case CALL_EVENT_QUERY:
        return is_unseen ? ROLE_BLIND_SYNC : 0;
    case CALL_COPY:
        return is_plain_copy(form) && strstr(name, "Peer") ? ROLE_SERIALIZES : 0;
    case CALL_LAUNCH:
        for (Id i = 0; i < form->access_count; i++) {
            if (trace->accesses.rows[form->first_access + i].memory == MEMORY_PINNED)
                return ROLE_SEES_HOST;
        }
        return 0;
    default:
        return 0;
    }
}

static int64_t value_written_ns(const Trace *trace, const Graph *graph, Id node)
{
    int64_t issued_ns = trace->calls.rows[graph->nodes[node].id].end_ns;
    for (int step = 0; node && step < LOOK_BACK_LIMIT; step++) {
        if (graph->nodes[node].kind == NODE_OP)
            return MAX(issued_ns, trace->ops.rows[graph->nodes[node].id].start_ns);
        Id previous = 0;
        GRAPH_EACH_EDGE (edge, graph, node)
            previous = edge->kind == EDGE_STREAM ? edge->from : previous;
        node = previous;
    }
    return issued_ns;
}

static bool may_signal(const OpForm *form, uint8_t roles)
{
    bool is_flag = form->kind != OP_KERNEL && form->dst_memory == MEMORY_PINNED && form->bytes &&
                   form->bytes <= FLAG_LIMIT_BYTES;
    return form->kind == OP_CALLBACK || is_flag || roles & ROLE_SEES_HOST;
}

/* The earlier of a moment and a time, as a moment. */
static Id at_latest(Ordering *ordering, Id moment, int64_t time_ns)
{
    if (ordering->times_ns.items[moment] <= time_ns)
        return moment;
    if (ordering->times_ns.items[ordering->times_ns.count - 1] != time_ns)
        ARRAY_PUSH(ordering->times_ns, time_ns);
    return (Id)ordering->times_ns.count - 1;
}

/* Writes only what changes, so that nodes which are never known take no memory. */
static void know_by(Ordering *ordering, Id node, Id moment)
{
    if (ordering->times_ns.items[moment] < ordering_known_ns(ordering, node))
        ordering->known[node] = moment;
}

/* When a plain free returned that had to wait for the work of calls like this one. It holds for
 * those made from `from_ns` to `until_ns`. */
typedef struct {
    int64_t from_ns;
    int64_t until_ns;
    Id freed; /* a moment */
} Release;

static Release find_release(Ordering *ordering, const Trace *trace, const Allocations *allocations,
                            const Call *call)
{
    const CallForm *form = &trace->call_forms.rows[call->form];
    Release release = {call->start_ns, INT64_MAX, 0};
    for (Id i = 0; i < form->access_count; i++) {
        Place place =
            place_in_call(trace, form, trace->accesses.rows[form->first_access + i].address);
        const Allocation *block = allocations_find_live(allocations, place, call->start_ns);
        if (!block || !block->freeing_call)
            continue;
        release.until_ns = MIN(release.until_ns, block->freed_ns);
        uint32_t flags = trace_call_form(trace, block->call)->flags |
                         trace_call_form(trace, block->freeing_call)->flags;
        if (!(flags & CALL_ASYNC))
            release.freed =
                at_latest(ordering, release.freed, trace->calls.rows[block->freeing_call].end_ns);
    }
    return release;
}

/* A free promises no wait for other work, but cannot return while its own memory is in use. */
static void start_from_frees(Ordering *ordering, const Trace *trace, const Graph *graph,
                             const Allocations *allocations)
{
    bool any = false;
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        any |= (form->kind == CALL_FREE && !(form->flags & CALL_ASYNC)) ||
               form->kind == CALL_HOST_UNREGISTER;
    }
    if (!any)
        return;

    Release *releases = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof *releases);
    for (Id node = 1; node <= graph->count; node++) {
        if (graph->nodes[node].kind != NODE_OP)
            continue;
        const Call *call = &trace->calls.rows[trace->ops.rows[graph->nodes[node].id].call];
        Release *release = &releases[call->form];
        if (call->start_ns < release->from_ns || call->start_ns >= release->until_ns)
            *release = find_release(ordering, trace, allocations, call);
        know_by(ordering, node, release->freed);
    }
    free(releases);
}

/* Applies what a node's own call or operation tells the host. `covered` is, by process, the moment
 * of the next call that is taken to cover all earlier work. Returns when a signal shows that the
 * work before the node has finished, or INT64_MAX. */
static int64_t note_signals(Ordering *ordering, const Trace *trace, const Graph *graph, Id node,
                            const uint8_t *roles, Id *covered)
{
    Node row = graph->nodes[node];
    const Op *op = &trace->ops.rows[row.kind == NODE_OP ? row.id : 0];
    const Call *call = &trace->calls.rows[row.kind == NODE_OP ? op->call : row.id];
    uint8_t role = roles[call->form];
    if (trace->op_forms.rows[op->form].direction == DIRECTION_PEER &&
        is_plain_copy(&trace->call_forms.rows[call->form]))
        role |= ROLE_SERIALIZES;
    covered += trace->threads.rows[trace->call_forms.rows[call->form].thread].process;
    if (role & (ROLE_SERIALIZES | ROLE_BLIND_SYNC))
        *covered =
            at_latest(ordering, *covered, role & ROLE_SERIALIZES ? call->start_ns : call->end_ns);
    if (row.kind == NODE_RETURN)
        return INT64_MAX;
    know_by(ordering, node, *covered);
    if (row.kind == NODE_OP && may_signal(&trace->op_forms.rows[op->form], role)) {
        know_by(ordering, node, at_latest(ordering, ordering->known[node], op->end_ns));
        return op->start_ns;
    }
    return row.kind == NODE_ENTRY && role & ROLE_WRITES_VALUE ? value_written_ns(trace, graph, node)
                                                              : INT64_MAX;
}

static void find_known_times(Ordering *ordering, const Trace *trace, const Graph *graph,
                             const uint8_t *roles, bool has_signals)
{
    Id *covered = memory_zeroed((size_t)trace->processes.count + 1, sizeof *covered);
    for (Id node = graph->count; node; node--) {
        Node row = graph->nodes[node];
        if (row.kind == NODE_CALL &&
            !(has_signals && roles[trace->calls.rows[row.id].form] & ROLE_SERIALIZES))
            continue;
        int64_t told_ns =
            has_signals ? note_signals(ordering, trace, graph, node, roles, covered) : INT64_MAX;
        if (row.kind == NODE_RETURN)
            told_ns = trace->calls.rows[row.id].end_ns;
        Id before = at_latest(ordering, ordering->known[node], told_ns);
        if (!before)
            continue;
        GRAPH_EACH_EDGE (edge, graph, node)
            know_by(ordering, edge->from, before);
    }
    free(covered);
}

static void find_gates(Ordering *ordering, const Trace *trace, const Graph *graph,
                       const uint8_t *roles)
{
    int64_t *gated_ns = memory_zeroed((size_t)graph->count + 1, sizeof *gated_ns);
    for (Id node = 1; node <= graph->count; node++) {
        Node row = graph->nodes[node];
        if (row.kind == NODE_CALL || row.kind == NODE_RETURN)
            continue;
        if (row.kind == NODE_ENTRY && roles[trace->calls.rows[row.id].form] & ROLE_GATE)
            gated_ns[node] = ordering_known_ns(ordering, node);
        GRAPH_EACH_EDGE (edge, graph, node)
            gated_ns[node] = MAX(gated_ns[node], gated_ns[edge->from]);
    }
    ordering->gated_ns = gated_ns;
}

void ordering_compute(Ordering *ordering, const Trace *trace, const Graph *graph,
                      const Allocations *allocations)
{
    uint8_t *roles = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof *roles);
    uint8_t all_roles = 0;
    TABLE_EACH (form, trace->call_forms)
        all_roles |= roles[form] = roles_of(trace, &trace->call_forms.rows[form]);

    bool has_signals = all_roles & ~ROLE_GATE;
    TABLE_EACH (form, trace->op_forms)
        has_signals |= may_signal(&trace->op_forms.rows[form], 0) ||
                       trace->op_forms.rows[form].direction == DIRECTION_PEER;

    *ordering = (Ordering){.known = memory_zeroed((size_t)graph->count + 1, sizeof(Id))};
    ARRAY_PUSH(ordering->times_ns, INT64_MAX);
    start_from_frees(ordering, trace, graph, allocations);
    find_known_times(ordering, trace, graph, roles, has_signals);
    if (all_roles & ROLE_GATE)
        find_gates(ordering, trace, graph, roles);
    free(roles);
}

void ordering_free(Ordering *ordering)
{
    free(ordering->times_ns.items);
    free(ordering->known);
    free(ordering->gated_ns);
    *ordering = (Ordering){0};
}

#include "model/timeline.h"

#include "base/hash.h"
#include "base/source.h"
#include "model/barriers.h"
#include "model/keep.h"
#include "model/lanes.h"
#include "model/work.h"
#include "trace/names.h"

enum { QUOTED_FINDINGS = 100 };

static Style op_style(const Trace *trace, const OpForm *form)
{
    switch (form->kind) {
    case OP_COPY:
        return (form->src_memory == MEMORY_PAGEABLE || form->dst_memory == MEMORY_PAGEABLE) &&
                       form->direction != DIRECTION_HOST
                   ? STYLE_PAGEABLE
                   : STYLE_COPY;
    case OP_MEMSET:
        return STYLE_MEMSET;
    case OP_CALLBACK:
        return STYLE_CALLBACK;
    default: {
        const char *name = trace_text(trace, form->name);
        return names_is_collective(name) ? STYLE_COLLECTIVE
                                         : STYLE_KERNEL + hash_bytes(name, strlen(name)) % 3;
    }
    }
}

static Style call_style(const CallForm *form)
{
    return form->kind >= CALL_STREAM_SYNC && form->kind <= CALL_EVENT_QUERY ? STYLE_SYNC
                                                                            : STYLE_CALL;
}

Style timeline_rule_style(Rule rule)
{
    return rule_is_hazard(rule)                  ? STYLE_HAZARD
           : rule == RULE_DEFAULT_STREAM_BARRIER ? STYLE_BARRIER
           : rule == RULE_PAGEABLE_COPY          ? STYLE_PAGEABLE
                                                 : STYLE_SLOWDOWN;
}

static void describe_tables(Timeline *timeline)
{
    static const uint8_t range_styles[] = {
        [RANGE_NVTX] = STYLE_NVTX,         [RANGE_MARK] = STYLE_NVTX,
        [RANGE_OPERATOR] = STYLE_OPERATOR, [RANGE_MODULE_LOAD] = STYLE_SYNC,
        [RANGE_QUEUE_FULL] = STYLE_SYNC,   [RANGE_TRACING] = STYLE_SYNC};
    const Trace *trace = &timeline->trace;
    uint8_t *op_styles = arena_alloc(&timeline->arena, trace->op_forms.count + 1);
    uint8_t *call_styles = arena_alloc(&timeline->arena, trace->call_forms.count + 1);
    for (Id form = 0; form <= trace->op_forms.count; form++) {
        op_styles[form] = (uint8_t)op_style(trace, &trace->op_forms.rows[form]);
        timeline->styles_used |= form ? 1U << op_styles[form] : 0;
    }
    for (Id form = 0; form <= trace->call_forms.count; form++) {
        call_styles[form] = (uint8_t)call_style(&trace->call_forms.rows[form]);
        timeline->styles_used |= form ? 1U << call_styles[form] : 0;
    }
    SpanTable *tables = timeline->tables;
    tables[ITEM_NONE] = tables[ITEM_OP] = SPAN_TABLE(trace->ops, offsetof(Op, form), op_styles);
    tables[ITEM_CALL] = SPAN_TABLE(trace->calls, offsetof(Call, form), call_styles);
    tables[ITEM_RANGE] = SPAN_TABLE(trace->ranges, offsetof(Range, kind), range_styles);
    tables[ITEM_FAULT] = SPAN_TABLE(trace->faults, .style = STYLE_FAULT);
    timeline->styles_used |= trace->faults.count ? 1U << STYLE_FAULT : 0;
}

/* Libraries run many different things through one kernel template, such as cutlass::Kernel or
 * PyTorch's vectorized_elementwise_kernel. What tells them apart is the first template argument
 * that is more than a number or a plain type. */
static void add_telling_argument(Text *text, const char *name)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    enum { TELLING_LENGTH = 10 }; /* longer than "unsigned" or "anonymous" */
    const char *at = strstr(name, text_string(text));
    if (!at || at[text->length] != '<')
        return;
    at += text->length;
    for (int depth = 0; *at; at++) {
        size_t length = strspn(at, word);
        if (length >= TELLING_LENGTH && at[length] != ':' && *at > '9' && *at != '_' &&
            !text_starts_with(at, "gpu_kernel")) {
            text_printf(text, "<%.*s>", (int)length, at);
            return;
        }
        at += length;
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 || !*at)
            return;
    }
}

static void shorten_names(Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    timeline->short_names = memory_zeroed(trace->texts.count + 1, sizeof(char *));
    Text text = {0};
    for (Id form = 0; form <= trace->op_forms.count; form++) {
        TextId name = trace->op_forms.rows[form].name;
        if (timeline->short_names[name])
            continue;
        text_clear(&text);
        names_add_short(&text, trace_text(trace, name));
        add_telling_argument(&text, trace_text(trace, name));
        timeline->short_names[name] = keep_text(&timeline->arena, text_string(&text));
    }
    text_free(&text);
}

static void copy_moments(Timeline *timeline)
{
    const Results *results = &timeline->trace.results;
    timeline->moments = memory_zeroed(results->instances.count + 1, sizeof(Span));
    TABLE_EACH (id, results->instances)
        timeline->moments[id] = spans_at(&SPAN_TABLE(results->instances, .style = STYLE_NONE), id);
}

static void index_findings(Timeline *timeline)
{
    const Results *results = &timeline->trace.results;
    timeline->instances = memory_zeroed(results->findings.count + 1, sizeof(Track));
    TABLE_EACH (instance, results->instances)
        ARRAY_PUSH(timeline->instances[results->instances.rows[instance].finding].ids, instance);
    TABLE_EACH (finding, results->findings) {
        Style style = timeline_rule_style(results->findings.rows[finding].rule);
        track_sort_and_index(
            &timeline->instances[finding],
            (SpanTable){(const char *)timeline->moments, sizeof(Span), .style = style});
        if (!results->findings.rows[finding].minor) {
            ARRAY_PUSH(timeline->listed, finding);
            timeline->styles_used |= 1U << style;
        }
    }
}

static void quote_findings(Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    timeline->source_lines = memory_zeroed(trace->results.findings.count + 1, sizeof(char *));
    Text line = {0};
    for (size_t i = 0; i < MIN(timeline->listed.count, QUOTED_FINDINGS); i++) {
        Id finding = timeline->listed.items[i];
        const Site *site = &trace->sites.rows[trace->results.findings.rows[finding].site];
        text_clear(&line);
        if (source_add_line(&line, trace_text(trace, site->file), site->line, site->line_hash))
            timeline->source_lines[finding] =
                keep_printf(&timeline->arena, "%.300s", text_string(&line));
    }
    text_free(&line);
}

static void widen(Span *span, bool *any, const Track *track)
{
    if (track->ids.count == 0)
        return;
    Span more = track_extent(track);
    *span = *any ? span_join(*span, more) : more;
    *any = true;
}

static void find_extents(Timeline *timeline)
{
    bool any = false, any_op = false;
    TABLE_EACH (id, timeline->lanes) {
        const Lane *lane = &timeline->lanes.rows[id];
        for (size_t row = 0; row < lane->rows.count; row++) {
            widen(&timeline->extent, &any, &lane->rows.items[row]);
            if (lane->kind == LANE_DEVICE)
                widen(&timeline->span, &any_op, &lane->rows.items[row]);
        }
    }
    timeline->work = any_op ? timeline->span : timeline->extent;
}

Timeline *timeline_build(Trace *trace, float sampling)
{
    Timeline *timeline = memory_zeroed(1, sizeof *timeline);
    timeline->trace = *trace;
    *trace = (Trace){0};
    timeline->sampling = sampling;
    describe_tables(timeline);
    shorten_names(timeline);
    lanes_build(timeline);
    copy_moments(timeline);
    barriers_build(timeline);
    index_findings(timeline);
    quote_findings(timeline);
    find_extents(timeline);
    work_find(timeline);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    barriers_free(timeline);
    lanes_free(timeline);
    free(timeline->source_lines);
    for (Id finding = 0; finding <= timeline->trace.results.findings.count; finding++)
        track_free(&timeline->instances[finding]);
    free(timeline->instances);
    free(timeline->moments);
    free(timeline->listed.items);
    free(timeline->short_names);
    arena_free(&timeline->arena);
    trace_free(&timeline->trace);
    free(timeline);
}

Span timeline_span(const Timeline *timeline, Item item)
{
    return spans_at(&timeline->tables[item.kind], item.id);
}

Style timeline_style(const Timeline *timeline, Item item)
{
    return spans_style(&timeline->tables[item.kind], item.id);
}

const char *timeline_name(const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    switch (item.kind) {
    case ITEM_OP:
        return trace_text(trace, trace_op_form(trace, item.id)->name);
    case ITEM_CALL:
        return trace_text(trace, trace_call_form(trace, item.id)->name);
    case ITEM_RANGE:
        return trace_text(trace, trace->ranges.rows[item.id].name);
    case ITEM_FAULT:
        return trace->faults.rows[item.id].on_gpu ? "GPU page fault" : "CPU page fault";
    default:
        return "";
    }
}

const char *timeline_short_name(const Timeline *timeline, Item item)
{
    return item.kind == ITEM_OP
               ? timeline->short_names[trace_op_form(&timeline->trace, item.id)->name]
               : timeline_name(timeline, item);
}

Id timeline_lane(const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    switch (item.kind) {
    case ITEM_OP:
        return timeline->lane_of[LANE_STREAM][trace_op_form(trace, item.id)->stream];
    case ITEM_CALL:
        return timeline->lane_of[LANE_THREAD][trace_call_form(trace, item.id)->thread];
    case ITEM_RANGE: {
        const Range *range = &trace->ranges.rows[item.id];
        return range_is_drivers(range)
                   ? timeline->lane_of[LANE_DRIVER][trace->threads.rows[range->thread].process]
                   : timeline->lane_of[LANE_RANGES][range->thread];
    }
    case ITEM_FAULT:
        return timeline->lane_of[LANE_FAULTS][trace->faults.rows[item.id].process];
    default:
        return 0;
    }
}

Id timeline_call(const Timeline *timeline, Item item)
{
    return item.kind == ITEM_OP     ? timeline->trace.ops.rows[item.id].call
           : item.kind == ITEM_CALL ? item.id
                                    : 0;
}

Item timeline_op_at(const Timeline *timeline, int64_t start_ns)
{
    TABLE_EACH (id, timeline->lanes) {
        const Track *track = timeline->lanes.rows[id].rows.items;
        if (timeline->lanes.rows[id].kind != LANE_DEVICE)
            continue;
        size_t index = track_first_starting(track, start_ns);
        if (index < track->ids.count && track_span(track, index).start_ns == start_ns)
            return item_of(track->ids.items[index], 0);
    }
    return (Item){0};
}

size_t timeline_row(const Timeline *timeline, Item item)
{
    const Lane *lane = &timeline->lanes.rows[timeline_lane(timeline, item)];
    for (size_t row = 1; row < lane->rows.count; row++)
        if (track_find(&lane->rows.items[row], item.id) < lane->rows.items[row].ids.count)
            return row;
    return 0;
}

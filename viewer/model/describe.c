#include "model/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/source.h"
#include "trace/labels.h"
#include "trace/names.h"

enum { EXCERPT_LINES = 2, STACK_LIMIT = 64, WAITS_TOLD = 4, TOTALS_TOLD = 8, LIMITING_PART = 4 };

static const char *const rule_titles[] = {
    [RULE_DEFAULT_STREAM_BARRIER] = "Default-stream barrier",
    [RULE_PAGEABLE_COPY] = "Pageable copy",
    [RULE_HOST_TO_HOST_COPY] = "Host-to-host copy",
    [RULE_BLOCKING_COPY] = "Blocking copy",
    [RULE_IMPLICIT_SYNC] = "Implicit sync",
    [RULE_EXCESS_SYNC] = "Excess sync",
    [RULE_CALLBACK_QUEUE] = "Callback queue",
    [RULE_SHARED_QUEUE] = "Shared queue",
    [RULE_LAUNCH_BLOCKING] = "Launch blocking",
    [RULE_LAUNCH_BOUND] = "Launch-bound",
    [RULE_MANAGED_THRASH] = "Managed thrash",
    [RULE_RACE] = "Race",
    [RULE_FAILED_CALL] = "Failed call",
    [RULE_PITCH_MISMATCH] = "Pitch mismatch",
    [RULE_CALLBACK_DATA] = "Callback data",
    [RULE_HOST_BUFFER_REUSED] = "Host buffer reused",
    [RULE_UNRECORDED_EVENT] = "Unrecorded event",
};
_Static_assert(COUNT_OF(rule_titles) == RULE_COUNT, "a title for each rule");

static const char *const cause_reasons[] = {
    [CAUSE_UNKNOWN] = "Nothing in the trace explains it.",
    [CAUSE_STREAM_ORDER] = "A stream runs its work in order.",
    [CAUSE_DEFAULT_STREAM] = "The default stream and blocking streams wait for each other.",
    [CAUSE_EVENT] = "The stream was told to wait for an event.",
    [CAUSE_GRAPH] = "The graph orders these nodes.",
    [CAUSE_SYNC] = "The host asked to wait.",
    [CAUSE_PAGEABLE_COPY] = "A copy of pageable memory holds the host, even in its Async form.",
    [CAUSE_HOST_TO_HOST_COPY] = "A host-to-host copy holds the host until its stream drains.",
    [CAUSE_BLOCKING_COPY] = "This call returns only when its work is done.",
    [CAUSE_IMPLICIT_SYNC] = "This call drains the device first.",
    [CAUSE_COPY_ENGINE] = "The copy engine was busy.",
    [CAUSE_FULL_GPU] = "The GPU was full.",
    [CAUSE_SHARED_QUEUE] = "Their streams share a hardware queue.",
    [CAUSE_CALLBACK_QUEUE] = "One thread runs all host callbacks.",
    [CAUSE_LAUNCH_QUEUE] = "The launch queue was full.",
    [CAUSE_LAUNCH_BLOCKING] = "Each launch waits for its kernel.",
};
_Static_assert(COUNT_OF(cause_reasons) == CAUSE_COUNT, "a reason for each cause");

Quantity describe_time(int64_t time_ns, int64_t largest_ns, int64_t resolution_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    int64_t unit_ns = 1;
    for (; unit + 1 < COUNT_OF(units) && largest_ns >= unit_ns * 1000; unit++)
        unit_ns *= 1000;
    int decimals = 0;
    for (int64_t step_ns = unit_ns; step_ns > MAX(resolution_ns, 1) && decimals < 9; step_ns /= 10)
        decimals++;
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*Lf %s", decimals,
             (long double)time_ns / (long double)unit_ns, units[unit]);
    return quantity;
}

const char *describe_rule(Rule rule)
{
    return rule_titles[rule];
}

static Id stream_of(const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    return item.kind == ITEM_OP ? trace_op_form(trace, item.id)->stream
                                : trace_call_form(trace, timeline_call(timeline, item))->stream;
}

/* "cudaMemset on the default stream (pipeline.cu:41)". */
static void add_mention(Text *text, const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    Id call = timeline_call(timeline, item);
    CallKind kind = trace_call_form(trace, call)->kind;
    bool known_by_call = kind == CALL_COPY || kind == CALL_MEMSET;
    text_add(text, timeline_short_name(timeline, known_by_call ? item_of(0, call) : item));
    if (stream_of(timeline, item)) {
        text_add(text, " on ");
        names_add_stream(text, trace, stream_of(timeline, item));
    }
    /* A label made from the neighbouring kernel's name would only repeat it. */
    const Site *site = &trace->sites.rows[trace_call_site(trace, call)];
    if (site->file ||
        (site->function && !text_starts_with(trace_text(trace, site->function), "the "))) {
        text_add(text, " (");
        names_add_site(text, trace, trace_call_site(trace, call));
        text_add(text, ")");
    }
}

void describe_wait(Text *text, const Timeline *timeline, const Wait *wait)
{
    Item blocker = item_of(wait->blocker_op, wait->blocker_call);
    if (wait->op && wait->blocker_call && wait->cause == CAUSE_DEFAULT_STREAM)
        blocker = item_of(0, wait->blocker_call); /* the event record, and not what it waited for */
    text_printf(text, "%s %s", wait->op ? "Waited" : "The host waited",
                units_duration(wait->end_ns - wait->start_ns).text);
    if (wait->call && timeline_call(timeline, blocker) == wait->call) {
        text_printf(text, " for this call's own %s", timeline_short_name(timeline, blocker));
    } else if (blocker.kind) {
        text_add(text, " for ");
        add_mention(text, timeline, blocker);
    } else if (wait->op && wait->cause == CAUSE_PAGEABLE_COPY) {
        text_add(text, " for the driver to stage pageable memory");
    }
    text_add(text, ".");
}

void describe_overlap(Text *text, const Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    if (trace->ops.count == 0 || trace->summary.overview.count == 0) {
        text_add(text, trace->ops.count ? "" : "This trace has no GPU work.");
        return;
    }
    const Overview *overview = &trace->summary.overview.rows[1];
    uint32_t streams = overview->stream_count;
    int64_t span_ns = overview->end_ns - overview->start_ns;
    text_printf(text, "GPU work ran for %s on %s stream%s, ", units_duration(span_ns).text,
                units_count(streams).text, names_plural(streams));
    if (streams <= 1)
        text_printf(text, "busy %s of the time.", names_share(overview->busy_ns, span_ns).text);
    else if (overview->overlap_ns == 0)
        text_add(text, "never two at once.");
    else
        text_printf(text, "overlapping %s of the time.",
                    names_share(overview->overlap_ns, span_ns).text);
}

static void add_linked(Sheet *sheet, const Timeline *timeline, const char *opening, Item item,
                       Style style)
{
    Text text = {0};
    add_mention(&text, timeline, item);
    Line *line = sheet_add(sheet, LINE_SENTENCE, NULL, "%s %s.", opening, text_string(&text));
    line->link = item;
    line->style = style;
    text_free(&text);
}

static Style finding_style(const Results *results, Id finding)
{
    return finding ? timeline_rule_style(results->findings.rows[finding].rule) : STYLE_NONE;
}

static void tell_waits(Sheet *sheet, const Timeline *timeline, const Links *links)
{
    const Results *results = &timeline->trace.results;
    Text text = {0};
    for (size_t i = 0; i < MIN(links->wait_count, WAITS_TOLD); i++) {
        const Wait *wait = &links->waits[i];
        text_clear(&text);
        describe_wait(&text, timeline, wait);
        Line *line = sheet_add(sheet, LINE_SENTENCE, NULL, "%s", text.bytes);
        line->link = item_of(wait->blocker_op, wait->blocker_call);
        line->style = finding_style(results, wait->finding);
        sheet_add(sheet, LINE_REMARK, NULL, "%s", cause_reasons[wait->cause]);
    }
    for (size_t i = 0, told = 0; i < MIN(links->caused_count, LINKS_LIMIT) && told < WAITS_TOLD;
         i++) {
        const Wait *wait = &links->caused[i];
        Item held = item_of(wait->op, wait->call);
        if (!held.kind)
            continue;
        text_clear(&text);
        text_printf(&text, "For %s it %s", units_duration(wait->end_ns - wait->start_ns).text,
                    wait->op ? "held up" : "blocked the host in");
        add_linked(sheet, timeline, text.bytes, held, finding_style(results, wait->finding));
        told++;
    }
    text_free(&text);
}

static void tell_story(Sheet *sheet, const Timeline *timeline, Item item, const Links *links)
{
    const Trace *trace = &timeline->trace;
    const Finding *finding = &trace->results.findings.rows[links->finding];
    Line *title = sheet_add(sheet, LINE_TITLE, NULL, "%s", timeline_short_name(timeline, item));
    title->style = timeline_style(timeline, item);
    if (links->finding && rule_is_hazard(finding->rule))
        sheet_add(sheet, LINE_SENTENCE, NULL, "%s: finding %u, a %shazard.",
                  describe_rule(finding->rule), links->finding,
                  finding->confidence == CONFIDENCE_POSSIBLE ? "possible " : "")
            ->style = STYLE_HAZARD;
    const CallForm *call = trace_call_form(trace, item.kind == ITEM_CALL ? item.id : 0);
    if (call->result)
        sheet_add(sheet, LINE_SENTENCE, NULL, "Returned %s (%u).",
                  trace_text(trace, call->result_name), call->result);
    if (links->partner.kind)
        add_linked(sheet, timeline, "The other side is", links->partner, STYLE_HAZARD);
    tell_waits(sheet, timeline, links);
    if (links->launcher.kind) {
        int64_t queued_ns = timeline_span(timeline, item).start_ns -
                            timeline_span(timeline, links->launcher).start_ns;
        sheet_add(sheet, LINE_SENTENCE, NULL, "Started %s %s its call, %s.",
                  units_duration(llabs(queued_ns)).text, queued_ns < 0 ? "before" : "after",
                  timeline_name(timeline, links->launcher))
            ->link = links->launcher;
    }
    if (links->launched_count == 1)
        sheet_add(sheet, LINE_SENTENCE, NULL, "Queued %s, which ran for %s.",
                  timeline_short_name(timeline, links->launched),
                  units_duration(span_length(timeline_span(timeline, links->launched))).text)
            ->link = links->launched;
    else if (links->launched_count > 1)
        sheet_add(sheet, LINE_SENTENCE, NULL, "Queued %s operations.",
                  units_count(links->launched_count).text)
            ->link = links->launched;
    if (strcmp(timeline_name(timeline, item), timeline_short_name(timeline, item)) != 0)
        sheet_add(sheet, LINE_REMARK, NULL, "%s", timeline_name(timeline, item));
}

static void add_op_facts(Sheet *sheet, const OpForm *form, int64_t duration_ns)
{
    if (form->kind == OP_COPY || form->kind == OP_MEMSET) {
        sheet_add(sheet, LINE_FACT, "Size", "%s", units_size(form->bytes).text);
        if (duration_ns > 0)
            sheet_add(sheet, LINE_FACT, "Bandwidth", "%.1f GB/s",
                      (double)form->bytes / (double)duration_ns);
    }
    if (form->kind == OP_COPY)
        sheet_add(sheet, LINE_FACT, "Memory", "%s → %s%s", memory_kind_labels[form->src_memory],
                  memory_kind_labels[form->dst_memory], form->migration ? ", migrated" : "");
    if (form->kind == OP_KERNEL && form->grid[0]) {
        sheet_add(sheet, LINE_FACT, "Grid", "%u × %u × %u", form->grid[0], form->grid[1],
                  form->grid[2]);
        sheet_add(sheet, LINE_FACT, "Block", "%u × %u × %u", form->block[0], form->block[1],
                  form->block[2]);
        sheet_add(sheet, LINE_FACT, "Registers", "%u a thread", form->registers);
        sheet_add(sheet, LINE_FACT, "Shared", "%s a block", units_size(form->shared_bytes).text);
    }
    if (form->graph_node)
        sheet_add(sheet, LINE_FACT, "Graph node", "%" PRIu64, form->graph_node);
}

static void add_call_facts(Sheet *sheet, const Trace *trace, const CallForm *form)
{
    sheet_add(sheet, LINE_FACT, "Thread", "%" PRId64, trace->threads.rows[form->thread].tid);
    if (form->repeats)
        sheet_add(sheet, LINE_FACT, "Polled", "%s times", units_count(form->repeats + 1ULL).text);
    if (form->event)
        sheet_add(sheet, LINE_FACT, "Event", "%u", form->event);
}

static void add_range_facts(Sheet *sheet, const Trace *trace, const Range *range)
{
    sheet_add(sheet, LINE_FACT, "Kind", "%s", range_kind_labels[range->kind]);
    sheet_add(sheet, LINE_FACT, "Thread", "%" PRId64, trace->threads.rows[range->thread].tid);
}

static void add_facts(Sheet *sheet, const Timeline *timeline, Item item)
{
    const Trace *trace = &timeline->trace;
    Span span = timeline_span(timeline, item);
    sheet->section = SECTION_FACTS;
    sheet_add(sheet, LINE_FACT, "Duration", "%s", units_duration(span_length(span)).text);
    sheet_add(sheet, LINE_FACT, "Start", "%s", describe_time(span.start_ns, span.start_ns, 1).text);
    if (stream_of(timeline, item)) {
        const Stream *stream = &trace->streams.rows[stream_of(timeline, item)];
        sheet_add(sheet, LINE_FACT, "Stream", "%u (%s)", stream->number,
                  stream_kind_labels[stream->kind]);
    }
    if (item.kind == ITEM_OP)
        add_op_facts(sheet, trace_op_form(trace, item.id), span_length(span));
    else if (item.kind == ITEM_CALL)
        add_call_facts(sheet, trace, trace_call_form(trace, item.id));
    else if (item.kind == ITEM_RANGE)
        add_range_facts(sheet, trace, &trace->ranges.rows[item.id]);
    else
        sheet_add(sheet, LINE_FACT, "Address", "0x%" PRIx64, trace->faults.rows[item.id].address);
    if (item.kind == ITEM_OP || item.kind == ITEM_CALL)
        sheet_add(sheet, LINE_FACT, item.kind == ITEM_OP ? "ops.id" : "calls.id", "%u", item.id);
}

/* Adds lines that each end in a newline, less the indentation that they share. */
static void add_code(Sheet *sheet, const char *code, uint32_t number, uint32_t marked)
{
    size_t indent = SIZE_MAX;
    for (const char *at = code; *at; at += strcspn(at, "\n") + 1)
        if (at[strspn(at, " \t")] != '\n')
            indent = MIN(indent, strspn(at, " \t"));
    for (const char *at = code; *at; at += strcspn(at, "\n") + 1, number++) {
        size_t length = strcspn(at, "\n"), skipped = MIN(indent, length);
        char label[16];
        snprintf(label, sizeof label, "%u", number);
        sheet_add(sheet, number == marked ? LINE_CODE_MARKED : LINE_CODE, label, "%.*s",
                  (int)MIN(length - skipped, 400), at + skipped);
    }
}

static void add_source(Sheet *sheet, const Trace *trace, Id site)
{
    if (!site)
        return;
    const Site *row = &trace->sites.rows[site];
    Text text = {0};
    names_add_site(&text, trace, site);
    if (row->file && row->function) {
        text_add(&text, " in ");
        names_add_short(&text, trace_text(trace, row->function));
    }
    if (row->library)
        text_printf(&text, ", through %s", trace_text(trace, row->library));
    sheet->section = SECTION_SOURCE;
    sheet_add(sheet, LINE_HEADING, NULL, "%s", text_string(&text));

    const char *path = trace_text(trace, row->file);
    uint32_t first = row->line > EXCERPT_LINES ? row->line - EXCERPT_LINES : 1;
    text_clear(&text);
    if (row->line_hash && source_line_hash(path, row->line) == row->line_hash &&
        source_read_lines(&text, path, first, row->line + EXCERPT_LINES))
        add_code(sheet, text.bytes, first, row->line);
    else if (row->line_hash)
        sheet_add(sheet, LINE_REMARK, NULL, "%s is not here, or has changed since the run.", path);
    else if (row->kind == SITE_NATIVE && !row->file)
        sheet_add(sheet, LINE_REMARK, NULL, "Build with -g to see the line.");
    text_free(&text);
}

/* What nvcc puts between a launch and the runtime. */
static bool is_stub(const char *function, const char *place)
{
    return text_starts_with(function, "__cuda") || text_starts_with(function, "__device_stub") ||
           text_starts_with(function, "__wrapper__device_stub") ||
           text_starts_with(place, "tmpxft_");
}

/* Up to main(). A run of frames with no name in one module is one line. */
static void add_stack(Sheet *sheet, const Trace *trace, Id frame)
{
    sheet->section = SECTION_SOURCE;
    if (frame)
        sheet_add(sheet, LINE_HEADING, NULL, "Call stack");
    Text name = {0};
    for (int depth = 0; frame && depth < STACK_LIMIT; depth++) {
        const Frame *row = &trace->frames.rows[frame], *caller = &trace->frames.rows[row->caller];
        const char *function = trace_text(trace, row->function);
        const char *place = text_base_name(trace_text(trace, row->file ? row->file : row->module));
        frame = strcmp(function, "main") == 0 ? 0 : row->caller;
        if (is_stub(function, place) ||
            (frame && !row->function && !caller->function && row->module == caller->module))
            continue;
        text_clear(&name);
        names_add_short(&name, row->function ? function : "…");
        if (row->file)
            sheet_add(sheet, LINE_FACT, text_string(&name), "%s:%u", place, row->line);
        else
            sheet_add(sheet, LINE_FACT, text_string(&name), "%s", place);
    }
    text_free(&name);
}

void describe_item(Sheet *sheet, const Timeline *timeline, Item item, const Links *links)
{
    const Trace *trace = &timeline->trace;
    const Stack *stack =
        &trace->stacks.rows[trace_call_form(trace, timeline_call(timeline, item))->stack];
    tell_story(sheet, timeline, item, links);
    add_facts(sheet, timeline, item);
    add_source(sheet, trace, stack->site);
    Id other_site = trace_call_site(trace, timeline_call(timeline, links->partner));
    if (other_site != stack->site)
        add_source(sheet, trace, other_site);
    add_stack(sheet, trace, stack->frame);
}

static void add_trace_facts(Sheet *sheet, const Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    sheet->section = SECTION_FACTS;
    if (trace->summary.overview.count && trace->ops.count) {
        const Overview *overview = &trace->summary.overview.rows[1];
        int64_t span_ns = overview->end_ns - overview->start_ns;
        sheet_add(sheet, LINE_FACT, "Span", "%s", units_duration(span_ns).text);
        sheet_add(sheet, LINE_FACT, "GPU busy", "%s (%s)", units_duration(overview->busy_ns).text,
                  names_share(overview->busy_ns, span_ns).text);
        sheet_add(sheet, LINE_FACT, "Overlap", "%s (%s)", units_duration(overview->overlap_ns).text,
                  names_share(overview->overlap_ns, span_ns).text);
        int64_t replayed_ns =
            trace->results.outlook.rows[trace->results.outlook.count].replayed_span_ns;
        if (replayed_ns > 0)
            sheet_add(sheet, LINE_FACT, "Replay error", "%s",
                      names_share(llabs(replayed_ns - span_ns), span_ns).text);
    }
    if (timeline->sampling == 1) {
        sheet_add(sheet, LINE_FACT, "Operations", "%s", units_count(trace->ops.count).text);
        sheet_add(sheet, LINE_FACT, "Host calls", "%s", units_count(trace->calls.count).text);
    }
    sheet_add(sheet, LINE_FACT, "Source", "%s", source_labels[trace_info(trace)->source]);
}

static void add_totals(Sheet *sheet, const Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    sheet->section = SECTION_SOURCE;
    if (trace->summary.totals.count)
        sheet_add(sheet, LINE_HEADING, NULL, "Top operations");
    for (Id id = 1; id <= MIN(trace->summary.totals.count, TOTALS_TOLD); id++) {
        const Total *total = &trace->summary.totals.rows[id];
        const char *name = timeline->short_names[total->name];
        describe_total(sheet, name ? name : trace_text(trace, total->name), total->time_ns,
                       total->count);
    }
}

const char *describe_damage(const Timeline *timeline)
{
    const Info *info = trace_info(&timeline->trace);
    return info->cut_short      ? "The trace is cut short."
           : info->lost_records ? "The trace lost records."
                                : NULL;
}

/* The verdict is on what limits the program apart from its mistakes, which misleads while they
 * take much of its time. */
static void add_verdict(Sheet *sheet, const Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    const Overview *overview = &trace->summary.overview.rows[trace->summary.overview.count];
    int64_t span_ns = overview->end_ns - overview->start_ns;
    int64_t mistakes_ns = 0;
    for (size_t i = 0; i < timeline->listed.count; i++) {
        const Finding *finding = &trace->results.findings.rows[timeline->listed.items[i]];
        if (finding->rule != RULE_LAUNCH_BOUND)
            mistakes_ns = MIN(mistakes_ns + MAX(finding->contribution_ns, 0), span_ns);
    }
    if (mistakes_ns > span_ns / LIMITING_PART)
        sheet_add(sheet, LINE_SENTENCE, NULL, "The findings account for %s of the span.",
                  names_share(mistakes_ns, span_ns).text);
    else if (overview->verdict)
        sheet_add(sheet, LINE_SENTENCE, NULL, "%s", trace_text(trace, overview->verdict));
    if (overview->advice && timeline->listed.count == 0)
        sheet_add(sheet, LINE_SENTENCE, NULL, "Try: %s", trace_text(trace, overview->advice));
}

static void add_notes(Sheet *sheet, const Trace *trace, LineKind kind)
{
    TABLE_EACH (note, trace->notes)
        sheet_add(sheet, kind, NULL, "%s", trace_text(trace, trace->notes.rows[note].text))->style =
            STYLE_SLOWDOWN;
}

void describe_trace(Sheet *sheet, const Timeline *timeline)
{
    sheet_add(sheet, LINE_TITLE, NULL, "Summary");
    if (describe_damage(timeline))
        add_notes(sheet, &timeline->trace, LINE_SENTENCE);
    add_verdict(sheet, timeline);
    if (span_length(timeline->opening) < span_length(timeline->span))
        sheet_add(sheet, LINE_REMARK, NULL,
                  "The first view leaves out a little work at start-up or exit. Press 0 for all.");
    if (timeline->trace.ops.count)
        sheet_add(sheet, LINE_REMARK, NULL,
                  "Click an operation to see why it started when it did.");
    if (!describe_damage(timeline))
        add_notes(sheet, &timeline->trace, LINE_REMARK);
    add_trace_facts(sheet, timeline);
    add_totals(sheet, timeline);
}

void describe_total(Sheet *sheet, const char *name, int64_t time_ns, uint32_t count)
{
    sheet_add(sheet, LINE_FACT, name, "%s × %s = %s", units_count(count).text,
              units_duration(time_ns / MAX(count, 1)).text, units_duration(time_ns).text);
}

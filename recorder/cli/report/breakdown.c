#include "cli/report/breakdown.h"

#include <string.h>

#include "cli/report/wording.h"
#include "trace/names.h"

enum { NAME_COLUMNS = 36, LANE_COLUMNS = 9, STEPS_SHOWN = 4, PARTS_SHOWN = 5 };

/* Parts under a hundredth of the span are left out, unless the user asks for all. */
static bool is_shown(const Report *report, int64_t time_ns, size_t shown, size_t limit)
{
    return report->options->all || (shown < limit && time_ns >= report->span_ns / 100);
}

static void print_heading(const Terminal *terminal, const char *heading)
{
    terminal_end_line(terminal);
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s", heading);
}

/* Leaves the line open. */
static void put_row(const Terminal *terminal, const Report *report, size_t indent, const char *name,
                    int64_t time_ns)
{
    terminal_put(terminal, STYLE_PLAIN, "%*s", (int)indent, "");
    terminal_cell(terminal, STYLE_PLAIN, name, NAME_COLUMNS - indent);
    terminal_put(terminal, STYLE_PLAIN, " %8s %5s", units_duration(time_ns).text,
                 time_ns > report->span_ns ? "" : names_share(time_ns, report->span_ns).text);
}

static void print_total(const Terminal *terminal, const Report *report, const Total *total)
{
    Text name = {0};
    wording_add_total(&name, report->trace, total);
    put_row(terminal, report, 4, text_string(&name), total->time_ns);
    text_free(&name);
    uint32_t count = MAX(total->count, 1);
    terminal_put(terminal, STYLE_DIM, "  %s x %s", units_count(total->count).text,
                 total->bytes ? units_size(total->bytes / count).text
                              : units_duration(total->time_ns / count).text);
    if (total->bytes && total->time_ns > 0) {
        double rate = (double)total->bytes / (double)total->time_ns;
        terminal_put(terminal, STYLE_DIM, ", %.*f GB/s", rate < 0.1 ? 3 : rate < 100, rate);
    }
    if (total->time_ns > report->span_ns)
        terminal_put(terminal, STYLE_DIM, ", side by side");
    if (total->pageable_ns > total->time_ns / 2)
        terminal_put(terminal, STYLE_DIM, ", %spageable",
                     total->pageable_ns < total->time_ns ? "mostly " : "");
    terminal_end_line(terminal);
}

static void print_work(const Terminal *terminal, const Report *report, const Share *share)
{
    const Summary *summary = &report->trace->summary;
    put_row(terminal, report, 2, use_labels[share->use], share->time_ns);
    terminal_end_line(terminal);
    size_t shown = 0, limit = share->use == USE_KERNELS ? 3 : 2;
    TABLE_EACH (id, summary->totals) {
        const Total *total = &summary->totals.rows[id];
        /* A kernel may be a large part of the kernels and a small one of the span. */
        int64_t weight_ns = total->time_ns < share->time_ns / 20 ? total->time_ns : share->time_ns;
        if (total->use == share->use && is_shown(report, weight_ns, shown++, limit))
            print_total(terminal, report, total);
    }
}

static void print_idle(const Terminal *terminal, const Report *report)
{
    const Summary *summary = &report->trace->summary;
    put_row(terminal, report, 2, "GPU idle", report->span_ns - report->overview->busy_ns);
    terminal_end_line(terminal);
    size_t shown = 0;
    TABLE_EACH (id, summary->shares) {
        const Share *share = &summary->shares.rows[id];
        if (share->view == VIEW_IDLE && is_shown(report, share->time_ns, shown++, 3)) {
            put_row(terminal, report, 4, use_labels[share->use], share->time_ns);
            terminal_end_line(terminal);
        }
    }
}

static void add_path_part(Text *text, const Report *report, const Share *share)
{
    if (!share->finding) {
        text_add(text, use_labels[share->use]);
        return;
    }
    text_add(text, rule_labels[report_finding(report, share->finding)->rule]);
    for (size_t i = 0; i < report->listed.count; i++)
        if (report->listed.items[i] == share->finding)
            text_printf(text, " (finding %zu)", i + 1);
}

static void print_path(const Terminal *terminal, const Report *report)
{
    const Summary *summary = &report->trace->summary;
    Text text = {0};
    size_t shown = 0;
    TABLE_EACH (id, summary->shares) {
        const Share *share = &summary->shares.rows[id];
        if (share->view == VIEW_PATH && share->time_ns >= report->span_ns / 100 &&
            is_shown(report, share->time_ns, shown++, PARTS_SHOWN)) {
            text_add(&text, text.length ? ", " : "Critical path: ");
            add_path_part(&text, report, share);
            text_printf(&text, " %s", names_share(share->time_ns, report->span_ns).text);
        }
    }
    terminal_paragraph(terminal, STYLE_PLAIN, 2, "%s", text_string(&text));
    text_free(&text);
}

static void print_gpus(const Terminal *terminal, const Report *report)
{
    const Trace *trace = report->trace;
    if (trace->summary.gpus.count < 2)
        return;
    Text text = {0};
    TABLE_EACH (id, trace->summary.gpus) {
        const GpuLoad *load = &trace->summary.gpus.rows[id];
        text_printf(&text, "%s %s", id > 1 ? "," : "",
                    names_share(load->busy_ns, report->span_ns).text);
    }
    terminal_paragraph(terminal, STYLE_PLAIN, 2, "The %u GPUs were busy for%s of the time.",
                       trace->summary.gpus.count, text_string(&text));
    text_free(&text);
}

static void print_step(const Terminal *terminal, const Report *report, const Step *step,
                       const char *remark, const bool *used)
{
    int64_t time_ns = summary_step_ns(step), idle_ns = time_ns - step->busy_ns;
    Text text = {0};
    text_printf(&text, "%s%s", units_count(step->number).text, remark);
    terminal_put(terminal, STYLE_PLAIN, "  %-16s%8s", text.bytes, units_duration(time_ns).text);
    for (Use use = 0; use < (Use)USE_WORK_COUNT; use++)
        if (used[use])
            terminal_put(terminal, STYLE_PLAIN, "  %*s", (int)MAX(strlen(use_labels[use]), 8),
                         step->work_ns[use] ? units_duration(step->work_ns[use]).text : "-");
    terminal_put(terminal, STYLE_PLAIN, "  %8s", idle_ns ? units_duration(idle_ns).text : "-");
    if (idle_ns > time_ns / 20)
        terminal_put(terminal, STYLE_DIM, " (%s)", use_labels[step->idle_use]);
    if (report->options->all && step->top_kernel) {
        text_clear(&text);
        names_add_short(&text, trace_text(report->trace, step->top_kernel));
        terminal_put(terminal, STYLE_DIM, "  top kernel: %s", text_string(&text));
    }
    terminal_end_line(terminal);
    text_free(&text);
}

static void print_steps_heading(const Terminal *terminal, const Report *report, const bool *used)
{
    const Overview *overview = report->overview;
    Text text = {0};
    Quantity count = units_count(overview->step_count);
    if (overview->step_name)
        text_printf(&text, "%s steps, marked \"%s\"", count.text,
                    trace_text(report->trace, overview->step_name));
    else
        text_printf(&text, "%s repeats of the same %s launches and copies", count.text,
                    units_count(overview->step_length).text);
    if (overview->steps_overlap)
        text_add(&text, "; they overlap, so each is timed from the end of the one before");
    print_heading(terminal, text.bytes);
    text_free(&text);
    terminal_put(terminal, STYLE_DIM, "  %-16s%8s", overview->step_name ? "step" : "repeat",
                 "time");
    for (Use use = 0; use < (Use)USE_WORK_COUNT; use++)
        if (used[use])
            terminal_put(terminal, STYLE_DIM, "  %8s", use_labels[use]);
    terminal_put(terminal, STYLE_DIM, "  %8s", "GPU idle");
    terminal_end_line(terminal);
}

static void print_steps(const Terminal *terminal, const Report *report)
{
    const Summary *summary = &report->trace->summary;
    if (!summary->steps.count)
        return;
    bool used[USE_WORK_COUNT] = {0};
    const Step *slowest = &summary->steps.rows[1], *median = slowest;
    TABLE_EACH (id, summary->steps) {
        const Step *step = &summary->steps.rows[id];
        if (summary_step_ns(step) > summary_step_ns(slowest))
            slowest = step;
        if (step->is_median)
            median = step;
        for (Use use = 0; use < (Use)USE_WORK_COUNT; use++)
            used[use] |= step->work_ns[use] > 0;
    }
    print_steps_heading(terminal, report, used);
    bool few = summary->steps.count <= STEPS_SHOWN;
    TABLE_EACH (id, summary->steps) {
        const Step *step = &summary->steps.rows[id];
        const char *remark = step->is_median ? " (median)" : step == slowest ? " (slowest)" : "";
        int64_t median_ns = summary_step_ns(median);
        bool stands_out = (id == 1 || step == slowest) &&
                          llabs(summary_step_ns(step) - median_ns) > median_ns / 20;
        if (few || report->options->all || step == median || stands_out)
            print_step(terminal, report, step, few ? "" : remark, used);
    }
}

static void add_lane_name(Text *text, const Report *report, const TextLane *lane)
{
    const Trace *trace = report->trace;
    const Stream *stream = &trace->streams.rows[lane->stream];
    const Device *device = &trace->devices.rows[stream->device];
    if (!lane->stream) {
        text_add(text, "the rest");
        return;
    }
    if (trace->processes.count > 1)
        text_printf(text, "pid %u ", trace->processes.rows[device->process].pid);
    if (trace->summary.gpus.count > trace->processes.count)
        text_printf(text, "GPU %u ", device->ordinal);
    if (lane->is_migration)
        text_add(text, "migration");
    else if (stream->kind == STREAM_LEGACY)
        text_add(text, "default");
    else if (stream->name)
        text_add(text, trace_text(trace, stream->name));
    else
        text_printf(text, "stream %u", stream->number);
}

static void print_legend(const Terminal *terminal, const Report *report, size_t indent)
{
    const Summary *summary = &report->trace->summary;
    Text text = {0};
    for (const Glyph *glyph = lane_glyphs; glyph->meaning; glyph++) {
        bool used = false;
        TABLE_EACH (id, summary->lanes)
            used |= strchr(trace_text(report->trace, summary->lanes.rows[id].cells),
                           glyph->character) != NULL;
        if (used)
            text_printf(&text, "%s%c %s", text.length ? "  " : "", glyph->character,
                        glyph->meaning);
    }
    terminal_paragraph(terminal, STYLE_DIM, indent, "%s", text_string(&text));
    text_free(&text);
}

/* A time on the trace's clock, with enough digits to tell the cells apart. */
static Quantity clock_time(const Report *report, int64_t time_ns)
{
    int decimals = 0;
    for (int64_t unit_ns = 1000000; unit_ns > report->span_ns / LANE_CELLS && decimals < 3;
         unit_ns /= 10)
        decimals++;
    Quantity time;
    snprintf(time.text, sizeof time.text, "%.*f ms", decimals, (double)time_ns / 1e6);
    return time;
}

static void print_timeline(const Terminal *terminal, const Report *report)
{
    const Summary *summary = &report->trace->summary;
    Text text = {0};
    size_t columns = 0;
    TABLE_EACH (id, summary->lanes) {
        text_clear(&text);
        add_lane_name(&text, report, &summary->lanes.rows[id]);
        columns = MAX(columns, MIN(terminal_columns(text.bytes), NAME_COLUMNS));
    }
    columns = MAX(columns, LANE_COLUMNS);
    size_t cells = LANE_CELLS, beside = columns + strlen("   || 100%");
    if (terminal->width && terminal->width < beside + cells)
        cells = MAX(terminal->width, beside + LANE_CELLS / 3) - beside;
    Quantity start = clock_time(report, report->overview->start_ns);
    terminal_end_line(terminal);
    terminal_put(terminal, STYLE_BOLD, "%-*s", (int)columns + 3, "Timeline");
    terminal_put(terminal, STYLE_DIM, "%s%*s busy", start.text,
                 (int)cells + 2 - (int)strlen(start.text),
                 clock_time(report, report->overview->end_ns).text);
    terminal_end_line(terminal);
    TABLE_EACH (id, summary->lanes) {
        const TextLane *lane = &summary->lanes.rows[id];
        text_clear(&text);
        add_lane_name(&text, report, lane);
        terminal_put(terminal, STYLE_PLAIN, "  ");
        terminal_cell(terminal, STYLE_PLAIN, text.bytes, columns);
        /* A narrow terminal gets an even sample of the cells. */
        const char *all = trace_text(report->trace, lane->cells);
        text_clear(&text);
        for (size_t i = 0; i < cells; i++)
            text_add_bytes(&text, all + i * strnlen(all, LANE_CELLS) / cells, 1);
        terminal_put(terminal, STYLE_PLAIN, " |%s|%5s", text_string(&text),
                     names_share(lane->busy_ns, report->span_ns).text);
        terminal_end_line(terminal);
    }
    text_free(&text);
    print_legend(terminal, report, 2);
}

void breakdown_print(const Terminal *terminal, const Report *report)
{
    const Summary *summary = &report->trace->summary;
    print_heading(terminal, "Where the time went");
    TABLE_EACH (id, summary->shares)
        if (summary->shares.rows[id].view == VIEW_WORK)
            print_work(terminal, report, &summary->shares.rows[id]);
    print_idle(terminal, report);
    print_gpus(terminal, report);
    print_path(terminal, report);
    print_steps(terminal, report);
    print_timeline(terminal, report);
}

/* The comparison of two runs as text. */
#include "cli/report/comparison.h"
#include "cli/report/wording.h"
#include "cli/terminal.h"
#include "trace/names.h"

enum { NAME_COLUMNS = 32, ROWS_SHOWN = 10 };

static void print_verdict(const Terminal *terminal, const Comparison *comparison)
{
    int64_t before_ns = comparison->before->span_ns, after_ns = comparison->after->span_ns;
    int64_t saved_ns = before_ns - after_ns;
    Text text = {0};
    text_printf(&text, "GPU work went from %s to %s", units_duration(before_ns).text,
                units_duration(after_ns).text);
    bool same = llabs(saved_ns) <= before_ns / 100;
    if (same)
        text_add(&text, ": the same, within 1%");
    else if (before_ns && after_ns)
        text_printf(&text, ": %s %s", wording_factor(before_ns, after_ns).text,
                    saved_ns > 0 ? "as fast" : "as long");
    terminal_paragraph(terminal,
                       same           ? STYLE_BOLD
                       : saved_ns > 0 ? STYLE_GOOD
                                      : STYLE_BAD,
                       0, "%s.", text.bytes);
    text_clear(&text);
    if (comparison->predicted_ns > 0)
        text_printf(&text, "%s", units_duration(comparison->predicted_ns).text);
    if (comparison->possible_ns > comparison->predicted_ns + before_ns / 100)
        text_printf(&text, "%s %s", text.length ? ", or at best" : "up to",
                    units_duration(comparison->possible_ns).text);
    if (text.length)
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "Saving predicted: %s. Obtained: %s.",
                           text.bytes, saved_ns > 0 ? units_duration(saved_ns).text : "none");
    text_free(&text);
}

static void add_finding_detail(Text *text, const Comparison *comparison, const FindingIds *ids,
                               Id id)
{
    bool went = ids == &comparison->went;
    const Finding *finding = report_finding(went ? comparison->before : comparison->after, id);
    Id partner = went ? comparison->successors[id] : comparison->predecessors[id];
    if (went && !rule_is_hazard(finding->rule))
        text_printf(text, "predicted %s", units_duration(wording_saving_ns(finding)).text);
    else
        wording_add_worth(text, finding);
    if (!partner)
        return;
    if (went) {
        text_add(text, "; still there, but minor");
        return;
    }
    const Finding *earlier = report_finding(comparison->before, partner);
    uint32_t line = comparison->before->trace->sites.rows[earlier->site].line;
    if (!rule_is_hazard(finding->rule))
        text_printf(text, ", was %s", units_duration(wording_saving_ns(earlier)).text);
    if (line && line != comparison->after->trace->sites.rows[finding->site].line)
        text_printf(text, "; moved from line %u", line);
}

static void print_findings(const Terminal *terminal, const Comparison *comparison,
                           const FindingIds *ids, const char *label, Style style)
{
    const Report *report = ids == &comparison->went ? comparison->before : comparison->after;
    size_t shown = report->options->all ? ids->count : MIN(ids->count, ROWS_SHOWN);
    Text text = {0};
    for (size_t i = 0; i < shown; i++) {
        const Finding *finding = report_finding(report, ids->items[i]);
        text_clear(&text);
        wording_add_place(&text, report->trace, finding->site, finding->api);
        text_add(&text, "  ");
        add_finding_detail(&text, comparison, ids, ids->items[i]);
        terminal_put(terminal, style, "  %-7s", label);
        terminal_put(terminal, STYLE_PLAIN, "%s  %s", rule_labels[finding->rule], text.bytes);
        terminal_end_line(terminal);
    }
    if (shown < ids->count)
        terminal_paragraph(terminal, STYLE_DIM, 2, "%-7s%s more: --all lists them", label,
                           units_count(ids->count - shown).text);
    text_free(&text);
}

/* Leaves the line open. */
static void put_change(const Terminal *terminal, const char *name, int64_t before_ns,
                       int64_t after_ns)
{
    int64_t change_ns = after_ns - before_ns;
    Text change = {0};
    text_printf(&change, "%s%s", change_ns > 0 ? "+" : "",
                change_ns ? units_duration(change_ns).text : "same");
    terminal_put(terminal, STYLE_PLAIN, "  ");
    terminal_cell(terminal, STYLE_PLAIN, name, NAME_COLUMNS);
    terminal_put(terminal, STYLE_PLAIN, " %9s", before_ns ? units_duration(before_ns).text : "-");
    terminal_put(terminal, STYLE_PLAIN, " %9s %9s", after_ns ? units_duration(after_ns).text : "-",
                 change.bytes);
    text_free(&change);
}

static void print_heading(const Terminal *terminal, const char *heading)
{
    terminal_end_line(terminal);
    terminal_cell(terminal, STYLE_BOLD, heading, NAME_COLUMNS + 2);
    terminal_put(terminal, STYLE_DIM, " %9s %9s %9s", "before", "after", "change");
    terminal_end_line(terminal);
}

static int64_t median_step_ns(const Report *report)
{
    TABLE_EACH (id, report->trace->summary.steps) {
        const Step *step = &report->trace->summary.steps.rows[id];
        if (step->is_median)
            return summary_step_ns(step);
    }
    return 0;
}

static void print_times(const Terminal *terminal, const Report *before, const Report *after)
{
    const Overview *first = before->overview, *second = after->overview;
    bool same_steps =
        first->step_count && second->step_count && first->step_length == second->step_length;
    const struct {
        const char *name;
        int64_t before_ns, after_ns;
    } rows[] = {
        {"first to last operation", before->span_ns, after->span_ns},
        {"GPU busy", first->busy_ns, second->busy_ns},
        {"GPU idle", before->span_ns - first->busy_ns, after->span_ns - second->busy_ns},
        {"overlap (two or more at once)", first->overlap_ns, second->overlap_ns},
        {"median step", median_step_ns(before), median_step_ns(after)},
    };
    print_heading(terminal, "Time");
    for (size_t i = 0; i < COUNT_OF(rows) - !same_steps; i++) {
        put_change(terminal, rows[i].name, rows[i].before_ns, rows[i].after_ns);
        terminal_end_line(terminal);
    }
}

static void print_totals(const Terminal *terminal, const Comparison *comparison)
{
    size_t count = comparison->totals.count;
    size_t shown = comparison->after->options->all ? count : MIN(count, ROWS_SHOWN);
    if (count)
        print_heading(terminal, "Kernels and copies, summed");
    Text name = {0};
    for (size_t i = 0; i < shown; i++) {
        const Total *before = comparison->totals.items[i].before;
        const Total *after = comparison->totals.items[i].after;
        text_clear(&name);
        wording_add_total(&name, (before->count ? comparison->before : comparison->after)->trace,
                          before->count ? before : after);
        put_change(terminal, text_string(&name), before->time_ns, after->time_ns);
        terminal_put(terminal, STYLE_DIM, "  %s time%s", units_count(before->count).text,
                     names_plural(before->count));
        if (after->count != before->count)
            terminal_put(terminal, STYLE_DIM, ", now %s", units_count(after->count).text);
        terminal_end_line(terminal);
    }
    text_free(&name);
    if (shown < count)
        terminal_paragraph(terminal, STYLE_DIM, 2,
                           "%s more, with smaller changes: --all lists them",
                           units_count(count - shown).text);
}

static void print_caution(const Terminal *terminal, const Report *report, const char *name)
{
    const Info *info = trace_info(report->trace);
    if (info->cut_short || info->lost_records)
        terminal_paragraph(terminal, STYLE_WARNING, 0, "The %s trace %s, so it lacks some work.",
                           name, info->cut_short ? "is cut short" : "lost records");
}

void comparison_write_text(const Comparison *comparison, FILE *out)
{
    const Report *before = comparison->before, *after = comparison->after;
    Terminal terminal = terminal_of(out);
    print_verdict(&terminal, comparison);
    print_caution(&terminal, before, "first");
    print_caution(&terminal, after, "second");
    if (trace_info(before->trace)->source != trace_info(after->trace)->source)
        terminal_paragraph(&terminal, STYLE_WARNING, 0,
                           "Different tools made these traces, so their overheads differ, and a "
                           "finding may seem to go or come.");
    terminal_end_line(&terminal);
    bool any = before->listed.count || after->listed.count;
    terminal_paragraph(&terminal, any ? STYLE_BOLD : STYLE_PLAIN, 0, "%s",
                       any ? "Findings" : "Neither run has a finding.");
    print_findings(&terminal, comparison, &comparison->came, "new", STYLE_BAD);
    print_findings(&terminal, comparison, &comparison->went, "gone", STYLE_GOOD);
    print_findings(&terminal, comparison, &comparison->stayed, "still", STYLE_WARNING);
    print_times(&terminal, before, after);
    print_totals(&terminal, comparison);
}

#include "cli/report/report.h"

#include "analysis/hazards/hazards.h"
#include "cli/report/wording.h"

static bool is_listed(const Report *report, const Finding *finding)
{
    const ReportOptions *options = report->options;
    if (rule_is_hazard(finding->rule))
        return true;
    if (!options->has_least)
        return !finding->minor;
    int64_t worth_ns = MAX(wording_saving_ns(finding), 0);
    return worth_ns >= options->least_ns &&
           (double)worth_ns >= options->least_share * (double)report->span_ns;
}

/* Leaves `text` empty for the next one. */
static void add_note(Report *report, Text *text)
{
    ARRAY_PUSH(report->notes, memory_copy_text(text_string(text)));
    text_clear(text);
}

static bool lacks_lines(const Report *report)
{
    const Trace *trace = report->trace;
    for (size_t i = 0; i < report->listed.count; i++) {
        Id site = report_finding(report, report->listed.items[i])->site;
        if (site && trace->sites.rows[site].kind == SITE_NATIVE && !trace->sites.rows[site].file)
            return true;
    }
    return false;
}

static void gather_notes(Report *report)
{
    const Trace *trace = report->trace;
    const Info *info = trace_info(trace);
    Text text = {0};
    if (info->source == SOURCE_SYNTHETIC) {
        text_add(&text, "This trace is synthetic: no GPU ran it.");
        add_note(report, &text);
    }
    if (info->cut_short) {
        text_add(&text, "The trace is cut short: the program or the recording ended abruptly, so "
                        "the last operations may be missing.");
        if (info->spool)
            text_add(&text, " 'streamscope recover' may add more.");
        add_note(report, &text);
    }
    if (info->lost_records) {
        text_printf(&text, "%s record%s lost, so times and findings are incomplete.",
                    units_count(info->lost_records).text,
                    info->lost_records == 1 ? " was" : "s were");
        add_note(report, &text);
    }
    TABLE_EACH (note, trace->notes) {
        text_add(&text, trace_text(trace, trace->notes.rows[note].text));
        add_note(report, &text);
    }
    const char *unchecked[HAZARDS_UNCHECKED_LIMIT];
    for (size_t i = 0, count = hazards_unchecked(info, unchecked); i < count; i++)
        ARRAY_PUSH(report->notes, memory_copy_text(unchecked[i]));
    if (info->source == SOURCE_RECORDED && lacks_lines(report)) {
        text_add(&text, "For file names and line numbers, build with -g (nvcc takes it too) and "
                        "record again. Optimisation can stay on.");
        add_note(report, &text);
    }
    const Suppressions *suppressions = report->options->suppressions;
    for (size_t i = 0; suppressions && i < suppressions->count; i++) {
        const Suppression *entry = &suppressions->items[i];
        if (!entry->used) {
            text_printf(&text, "Line %u of %s matches no finding.", entry->line, entry->path);
            add_note(report, &text);
        }
    }
    text_free(&text);
}

void report_init(Report *report, const Trace *trace, const ReportOptions *options)
{
    *report = (Report){.trace = trace,
                       .options = options,
                       .overview = &trace->summary.overview.rows[1],
                       .outlook = &trace->results.outlook.rows[1]};
    report->span_ns = report->overview->end_ns - report->overview->start_ns;
    report->is_searched = report->span_ns == 0 || report->outlook->replayed_span_ns > 0;
    TABLE_EACH (id, trace->results.findings) {
        const Finding *finding = report_finding(report, id);
        bool accepted =
            options->suppressions && suppressions_accept(options->suppressions, trace, finding);
        FindingIds *ids = accepted                     ? &report->accepted
                          : is_listed(report, finding) ? &report->listed
                                                       : &report->minor;
        ARRAY_PUSH(*ids, id);
    }
    gather_notes(report);
}

void report_free(Report *report)
{
    for (size_t i = 0; i < report->notes.count; i++)
        free(report->notes.items[i]);
    free(report->notes.items);
    free(report->listed.items);
    free(report->minor.items);
    free(report->accepted.items);
}

void report_print(FILE *out, const Trace *trace, const ReportOptions *options)
{
    Report report;
    report_init(&report, trace, options);
    report_write_text(&report, out);
    report_free(&report);
}

/* The report as text: the verdict, where the time went, the findings, the notes. */
#include <math.h>

#include "base/source.h"
#include "cli/report/breakdown.h"
#include "cli/report/wording.h"
#include "trace/names.h"

enum { FINDINGS_SHOWN = 10, INDENT = 3, SOURCE_COLUMNS = 160, SOURCE_LINES = 3 };

/* Slowdowns that save less than this share of the span are not what limits a program. */
static const double LIMITING_SHARE = 0.25;

typedef struct {
    size_t hazards, possible_hazards, slowdowns, possible_slowdowns;
} Tally;

static Tally tally(const Report *report, const FindingIds *ids)
{
    Tally counts = {0};
    for (size_t i = 0; i < ids->count; i++) {
        const Finding *finding = report_finding(report, ids->items[i]);
        bool certain = finding->confidence == CONFIDENCE_CERTAIN;
        if (rule_is_hazard(finding->rule))
            ++*(certain ? &counts.hazards : &counts.possible_hazards);
        else
            ++*(certain ? &counts.slowdowns : &counts.possible_slowdowns);
    }
    return counts;
}

/* What tracing added to the span, if that is enough to mislead; else 0. */
static int64_t telling_tracing_ns(const Report *report)
{
    const Summary *summary = &report->trace->summary;
    TABLE_EACH (id, summary->shares) {
        const Share *share = &summary->shares.rows[id];
        if (share->view == VIEW_PATH && share->use == USE_TRACING && !share->finding &&
            share->time_ns > report->span_ns / 20 && share->time_ns < report->span_ns)
            return share->time_ns;
    }
    return 0;
}

static void add_run(Text *text, const Report *report)
{
    const Overview *overview = report->overview;
    if (!overview->op_count) {
        text_add(text, "No GPU work ran.");
        return;
    }
    text_printf(text, "GPU work ran for %s on %s stream%s", units_duration(report->span_ns).text,
                units_count(overview->stream_count).text, names_plural(overview->stream_count));
    if (overview->stream_count > 1 && overview->overlap_ns == 0)
        text_add(text, ", never two at once");
    else if (overview->stream_count > 1)
        text_printf(text, ", two or more at once for %s of it",
                    names_share(overview->overlap_ns, report->span_ns).text);
    text_add(text, ".");
    if (telling_tracing_ns(report))
        text_printf(text, " Without tracing: about %s.",
                    units_duration(report->span_ns - telling_tracing_ns(report)).text);
}

static void add_prospect(Text *text, const Report *report, int64_t saving_ns)
{
    int64_t span_ns = report->span_ns - telling_tracing_ns(report);
    int64_t fixed_ns = MAX(span_ns - saving_ns, 1);
    text_printf(text, "%s (%s).", units_duration(fixed_ns).text,
                wording_factor(span_ns, fixed_ns).text);
}

static void add_prospects(Text *text, const Report *report, const Tally *listed)
{
    const Outlook *outlook = report->outlook;
    const char *others = tally(report, &report->accepted).slowdowns ? " and the accepted ones" : "";
    bool certain = listed->slowdowns && outlook->saving_ns > 0;
    if (certain) {
        text_printf(text,
                    " With the %sfix%s below%s: ", listed->possible_slowdowns ? "certain " : "",
                    listed->slowdowns > 1 ? "es" : "", others);
        add_prospect(text, report, outlook->saving_ns);
    }
    int64_t further_ns = outlook->possible_saving_ns - (certain ? outlook->saving_ns : 0);
    if (listed->possible_slowdowns && further_ns > report->span_ns / 100) {
        text_printf(text, " With the possible fix%s %s, at best ",
                    listed->possible_slowdowns > 1 ? "es" : "", certain ? "too" : "below");
        add_prospect(text, report, outlook->possible_saving_ns);
    }
}

static void print_hazard_count(const Terminal *terminal, const Tally *listed)
{
    size_t count = listed->hazards ? listed->hazards : listed->possible_hazards;
    if (!count)
        return;
    Text text = {0};
    text_printf(&text, "%s %shazard%s", units_count(count).text, listed->hazards ? "" : "possible ",
                names_plural(count));
    if (listed->hazards && listed->possible_hazards)
        text_printf(&text, " and %s possible one%s", units_count(listed->possible_hazards).text,
                    names_plural(listed->possible_hazards));
    terminal_paragraph(terminal, STYLE_BAD, 0, "%s: this program may give wrong results.",
                       text_string(&text));
    text_free(&text);
}

/* Whether a finding of this rule says the same as the limit, and so has its own advice. */
static bool restates(Rule rule, Limit limit)
{
    return (rule == RULE_LAUNCH_BOUND && limit == LIMIT_LAUNCH_RATE) ||
           (rule == RULE_EXCESS_SYNC && limit == LIMIT_ROUND_TRIPS) ||
           (rule == RULE_MANAGED_THRASH && limit == LIMIT_MIGRATION);
}

static void print_limit(const Terminal *terminal, const Report *report, const Tally *listed)
{
    const Overview *overview = report->overview;
    double mistakes_ns = 0;
    bool advised = false;
    for (size_t i = 0; i < report->listed.count; i++) {
        const Finding *finding = report_finding(report, report->listed.items[i]);
        if (restates(finding->rule, overview->limit))
            advised = true;
        else if (finding->rule != RULE_LAUNCH_BOUND)
            mistakes_ns += (double)finding->contribution_ns;
    }
    if (!overview->verdict || mistakes_ns >= LIMITING_SHARE * (double)report->span_ns)
        return;
    bool clean = report->is_searched && !listed->slowdowns && !listed->possible_slowdowns &&
                 !report->accepted.count && !report->options->has_least &&
                 report->outlook->saving_ns < report->span_ns / 20;
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s%s",
                       clean ? "Found no stream mistake that costs time. " : "",
                       trace_text(report->trace, overview->verdict));
    if (overview->advice && !advised)
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "Try: %s",
                           trace_text(report->trace, overview->advice));
}

static void print_verdict(const Terminal *terminal, const Report *report)
{
    Tally listed = tally(report, &report->listed);
    Text text = {0};
    add_run(&text, report);
    add_prospects(&text, report, &listed);
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s", text_string(&text));
    text_free(&text);
    print_hazard_count(terminal, &listed);
    print_limit(terminal, report, &listed);
}

/* Returns how many more parentheses the line opens than it closes. */
static long print_line(const Terminal *terminal, uint32_t number, Text *line)
{
    long open = 0;
    for (size_t i = 0; i < line->length; i++) {
        open += (line->bytes[i] == '(') - (line->bytes[i] == ')');
        if (line->bytes[i] == '\t')
            line->bytes[i] = ' ';
    }
    terminal_put(terminal, STYLE_DIM, "%7u | ", number);
    terminal_cell(terminal, STYLE_PLAIN, text_string(line),
                  MIN(terminal_columns(text_string(line)), SOURCE_COLUMNS));
    terminal_end_line(terminal);
    return open;
}

/* The site's line if it is unchanged, and the next few if its call goes on there. */
static void print_source(const Terminal *terminal, const Trace *trace, Id id)
{
    const Site *site = &trace->sites.rows[id];
    const char *path = trace_text(trace, site->file);
    Text line = {0};
    long open = 0;
    for (uint32_t i = 0; i < SOURCE_LINES && (i == 0 || open > 0); i++) {
        uint32_t number = site->line + i;
        text_clear(&line);
        text_add(&line, i ? "    " : "");
        if (!source_add_line(&line, path, number,
                             i ? source_line_hash(path, number) : site->line_hash))
            break;
        open += print_line(terminal, number, &line);
    }
    text_free(&line);
}

static void print_finding(const Terminal *terminal, const Report *report, size_t index)
{
    const Trace *trace = report->trace;
    const Finding *finding = report_finding(report, report->listed.items[index]);
    bool hazard = rule_is_hazard(finding->rule);
    Text text = {0};
    terminal_end_line(terminal);
    terminal_put(terminal, hazard ? STYLE_BAD : STYLE_WARNING, "%zu. %s", index + 1,
                 rule_labels[finding->rule]);
    wording_add_worth(&text, finding);
    terminal_put(terminal, hazard ? STYLE_BAD : STYLE_GOOD, "  %s", text_string(&text));
    text_clear(&text);
    wording_add_place(&text, trace, finding->site, finding->api);
    terminal_put(terminal, STYLE_BOLD, "  %s", text_string(&text));
    terminal_end_line(terminal);
    print_source(terminal, trace, finding->site);
    if (finding->other_site && finding->other_site != finding->site) {
        text_clear(&text);
        wording_add_place(&text, trace, finding->other_site, finding->other_api);
        terminal_paragraph(terminal, STYLE_BOLD, INDENT, "and %s", text_string(&text));
        print_source(terminal, trace, finding->other_site);
    }
    text_free(&text);
    terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", trace_text(trace, finding->message));
    if (finding->fix)
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "Fix: %s",
                           trace_text(trace, finding->fix));
}

static void add_unlisted(Text *text, const Report *report, size_t shown)
{
    size_t more = report->listed.count - shown, minor = report->minor.count;
    if (more)
        text_printf(text, "%s more finding%s: --all lists them. ", units_count(more).text,
                    names_plural(more));
    if (minor)
        text_printf(text, "%s minor finding%s, %sunder %s: --min-saving 0 lists %s. ",
                    units_count(minor).text, names_plural(minor), minor > 1 ? "each " : "",
                    report->options->has_least ? "the least saving asked for" : "1% of the time",
                    minor > 1 ? "them" : "it");
    if (report->accepted.count)
        text_printf(text, "%s finding%s accepted by the suppression file. ",
                    units_count(report->accepted.count).text, names_plural(report->accepted.count));
}

static void add_trust(Text *text, const Report *report)
{
    int64_t replayed_ns = report->outlook->replayed_span_ns;
    Tally listed = tally(report, &report->listed);
    if (replayed_ns <= 0 || report->span_ns <= 0 ||
        (!listed.slowdowns && !listed.possible_slowdowns))
        return;
    double error = 100 * (double)(replayed_ns - report->span_ns) / (double)report->span_ns;
    text_printf(text, "Savings come from a replay. With nothing fixed it takes %s, ",
                units_duration(replayed_ns).text);
    if (fabs(error) < 0.1)
        text_add(text, "within 0.1% of the real run.");
    else
        text_printf(text, "%.1f%% %s than the real run%s.", fabs(error),
                    error > 0 ? "more" : "less", fabs(error) > 5 ? ", so take them as rough" : "");
}

static void print_notes(const Terminal *terminal, const Report *report, size_t shown)
{
    Text unlisted = {0}, trust = {0};
    add_unlisted(&unlisted, report, shown);
    add_trust(&trust, report);
    if (unlisted.length || trust.length || report->notes.count)
        terminal_end_line(terminal);
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%.*s", (int)MAX(unlisted.length, 1) - 1,
                       text_string(&unlisted));
    terminal_paragraph(terminal, STYLE_DIM, 0, "%s", text_string(&trust));
    for (size_t i = 0; i < report->notes.count; i++)
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "Note: %s", report->notes.items[i]);
    text_free(&unlisted);
    text_free(&trust);
}

void report_write_text(const Report *report, FILE *out)
{
    Terminal terminal = terminal_of(out);
    print_verdict(&terminal, report);
    if (!report->options->brief && report->span_ns > 0)
        breakdown_print(&terminal, report);
    size_t shown = report->listed.count;
    if (!report->options->all)
        shown = MIN(shown, FINDINGS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        print_finding(&terminal, report, i);
    print_notes(&terminal, report, shown);
}

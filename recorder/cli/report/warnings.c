/* The findings in a compiler's form, which editors and CI logs link to the source. */
#include "cli/report/report.h"
#include "cli/report/wording.h"
#include "cli/terminal.h"

static void put_origin(const Terminal *terminal, const Trace *trace, Id id, TextId api,
                       const char *level)
{
    const Site *site = &trace->sites.rows[id];
    if (site->file) {
        terminal_put(terminal, STYLE_BOLD, "%s:%u: ", trace_text(trace, site->file), site->line);
        terminal_put(terminal, STYLE_WARNING, "%s: ", level);
        return;
    }
    Text place = {0};
    wording_add_place(&place, trace, id, api);
    terminal_put(terminal, STYLE_BOLD, "streamscope: ");
    terminal_put(terminal, STYLE_WARNING, "%s: ", level);
    terminal_put(terminal, STYLE_PLAIN, "%s: ", text_string(&place));
    text_free(&place);
}

void report_write_warnings(const Report *report, FILE *out)
{
    const Trace *trace = report->trace;
    Terminal terminal = terminal_of(out);
    Text worth = {0};
    for (size_t i = 0; i < report->listed.count; i++) {
        const Finding *finding = report_finding(report, report->listed.items[i]);
        text_clear(&worth);
        wording_add_worth(&worth, finding);
        put_origin(&terminal, trace, finding->site, finding->api, "warning");
        terminal_put(&terminal, STYLE_PLAIN, "%s Fix: %s (%s) [%s]",
                     trace_text(trace, finding->message), trace_text(trace, finding->fix),
                     text_string(&worth), rule_labels[finding->rule]);
        terminal_end_line(&terminal);
        if (finding->other_site && finding->other_site != finding->site) {
            put_origin(&terminal, trace, finding->other_site, finding->other_api, "note");
            terminal_put(&terminal, STYLE_PLAIN, "the other call");
            terminal_end_line(&terminal);
        }
    }
    text_free(&worth);
    for (size_t i = 0; i < report->notes.count; i++) {
        terminal_put(&terminal, STYLE_PLAIN, "streamscope: note: %s", report->notes.items[i]);
        terminal_end_line(&terminal);
    }
}

#include "cli/report/wording.h"

#include <stdio.h>

#include "trace/names.h"

void wording_add_place(Text *text, const Trace *trace, Id site, TextId api)
{
    const Site *row = &trace->sites.rows[site];
    bool is_label = row->kind == SITE_LABEL && row->function;
    if (!row->file && !is_label && api)
        text_printf(text, "%s%s", trace_text(trace, api), row->function ? " in " : "");
    if (row->file || row->function)
        names_add_site(text, trace, site);
    else if (!api)
        text_add(text, "whole program");
    if (row->file && row->function) {
        const char *function = trace_text(trace, row->function);
        text_add(text, " in ");
        names_add_short(text, function);
        if (function[0] != '<') /* Python's <module> */
            text_add(text, "()");
    }
    if (!row->file && is_label && api)
        text_printf(text, " (%s)", trace_text(trace, api));
    if (row->library)
        text_printf(text, ", through %s", trace_text(trace, row->library));
}

/* Whether other findings hide most of what fixing this one gains. */
static bool is_masked(const Finding *finding)
{
    return finding->contribution_ns > 0 && finding->saving_ns < finding->contribution_ns / 2;
}

int64_t wording_saving_ns(const Finding *finding)
{
    return is_masked(finding) ? finding->contribution_ns : finding->saving_ns;
}

Quantity wording_factor(int64_t first_ns, int64_t second_ns)
{
    double factor = (double)MAX(first_ns, second_ns) / (double)MAX(MIN(first_ns, second_ns), 1);
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*fx", factor < 1.95 ? 2 : 1, factor);
    return quantity;
}

void wording_add_worth(Text *text, const Finding *finding)
{
    bool certain = finding->confidence == CONFIDENCE_CERTAIN, masked = is_masked(finding);
    if (rule_is_hazard(finding->rule))
        text_add(text, certain ? "hazard" : "possible hazard");
    else
        text_printf(text, "%s %s%s", certain ? "saves" : "may save",
                    units_duration(wording_saving_ns(finding)).text,
                    masked ? " with the other fixes" : "");
}

void wording_add_total(Text *text, const Trace *trace, const Total *total)
{
    const char *name = total->name ? trace_text(trace, total->name) : "(no name)";
    if (total->kind == OP_KERNEL || total->kind == OP_CALLBACK)
        names_add_short(text, name);
    else
        text_add(text, name);
}

#include "cli/report/request.h"

#include <string.h>

#include "cli/command.h"
#include "cli/report/wording.h"
#include "trace/labels.h"
#include "trace/names.h"

static bool parse_least(ReportOptions *options, const char *text)
{
    options->has_least = true;
    options->least_ns = 0;
    options->least_share = 0;
    if (!text_ends_with(text, "%"))
        return units_parse_duration(text, 0, &options->least_ns);
    char *rest;
    options->least_share = strtod(text, &rest) / 100;
    return rest > text && strcmp(rest + strspn(rest, " "), "%") == 0 && options->least_share >= 0 &&
           options->least_share <= 1;
}

static bool take_option(Request *request, const char *const *formats, int option, char **argv,
                        Error *err)
{
    switch (option) {
    case 'f':
        request->format = labels_find(formats, optarg);
        if (request->format < 0)
            command_usage_error(argv, err, "there is no format '%s'", optarg);
        return request->format >= 0;
    case 'm':
        if (parse_least(&request->report, optarg))
            return true;
        command_usage_error(argv, err,
                            "--min-saving needs a time or a share, such as 2ms or 5%%, "
                            "not '%s'",
                            optarg);
        return false;
    case 'F':
        return rule_set_parse(&request->fail_on, optarg, err) ||
               error_set(err, "--fail-on: %s", err->message);
    case 's':
        return suppressions_read(&request->suppressions, optarg, err);
    case 'r':
        request->open.range = optarg;
        return true;
    case 'R':
        request->open.reanalyse = true;
        return true;
    case 'b':
        request->report.brief = true;
        return true;
    case 'a':
        request->report.all = true;
        return true;
    default:
        return false;
    }
}

bool request_parse(Request *request, const char *const *formats, int argc, char **argv, Error *err)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},   {"range", required_argument, NULL, 'r'},
        {"brief", no_argument, NULL, 'b'},          {"all", no_argument, NULL, 'a'},
        {"fail-on", required_argument, NULL, 'F'},  {"min-saving", required_argument, NULL, 'm'},
        {"suppress", required_argument, NULL, 's'}, {"reanalyse", no_argument, NULL, 'R'},
        {"reanalyze", no_argument, NULL, 'R'},      {0}};
    *request = (Request){.open.depth = READ_BRIEF, .report.suppressions = &request->suppressions};
    for (int option; (option = command_next_option(argc, argv, ":", options, err)) != -1;)
        if (!take_option(request, formats, option, argv, err))
            return false;
    return true;
}

void request_free(Request *request)
{
    suppressions_free(&request->suppressions);
}

int request_gate(const Request *request, const Report *report, const FindingIds *ids, Error *err)
{
    if (request->fail_on && !report->is_searched) {
        error_set(err, "--fail-on cannot judge a trace that is too large to analyse; choose a part "
                       "of it with --range");
        return EXIT_BAD_INPUT;
    }
    size_t count = 0;
    const Finding *first = NULL;
    for (size_t i = 0; i < ids->count; i++) {
        const Finding *finding = report_finding(report, ids->items[i]);
        if (finding->confidence == CONFIDENCE_CERTAIN && (request->fail_on >> finding->rule & 1) &&
            !count++)
            first = finding;
    }
    if (!first)
        return 0;
    Text place = {0};
    wording_add_place(&place, report->trace, first->site, first->api);
    error_set(err, "--fail-on matched %s finding%s: %s, %s%s", units_count(count).text,
              names_plural(count), rule_labels[first->rule], text_string(&place),
              count > 1 ? ", and more" : "");
    text_free(&place);
    return EXIT_FINDINGS;
}

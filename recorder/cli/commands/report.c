/* `streamscope report`: the verdict and the findings, and the gate for CI. */
#include <string.h>

#include "cli/command.h"
#include "cli/report/report.h"
#include "cli/report/wording.h"
#include "trace/labels.h"

static const char help[] =
    "Usage: streamscope report FILE... [OPTION...]\n"
    "\n"
    "Says where the time went, which lines cost time or risk wrong results, and what each fix\n"
    "will save. FILE is a streamscope trace, an Nsight Systems export or a PyTorch trace.\n"
    "Several files are read as one trace.\n"
    "\n"
    "Options:\n"
    "  --format FORMAT    text (the default), json, or warnings for file:line: lines\n"
    "  --range RANGE      only a span of time (10ms:25ms, :1s, 2s:) or a named NVTX range\n"
    "  --brief            only the verdict, the findings and the notes\n"
    "  --all              every finding, kernel and step, not only the first few\n"
    "  --fail-on RULES    exit with 1 if a listed, certain finding is of one of these: rule\n"
    "                     names, hazard, slowdown or any, joined by commas\n"
    "  --min-saving TIME  list only slowdowns worth this much, such as 2ms, 5% or 0 (default 1%)\n"
    "  --suppress FILE    leave out the accepted findings that this file lists\n"
    "  --reanalyse        analyse again, ignoring the results that the file holds\n";

static const char *const format_labels[] = {"text", "json", "warnings", NULL};
static void (*const writers[])(const Report *, FILE *) = {report_write_text, report_write_json,
                                                          report_write_warnings};

typedef struct {
    int format;
    RuleSet fail_on;
    OpenOptions open;
    ReportOptions report;
    Suppressions suppressions;
} Request;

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

static bool take_option(Request *request, int option, char **argv, Error *err)
{
    switch (option) {
    case 'f':
        request->format = labels_find(format_labels, optarg);
        if (request->format < 0)
            command_usage_error(argv, err, "--format is text, json or warnings, not '%s'", optarg);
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

static bool parse(Request *request, int argc, char **argv, Error *err)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},   {"range", required_argument, NULL, 'r'},
        {"brief", no_argument, NULL, 'b'},          {"all", no_argument, NULL, 'a'},
        {"fail-on", required_argument, NULL, 'F'},  {"min-saving", required_argument, NULL, 'm'},
        {"suppress", required_argument, NULL, 's'}, {"reanalyse", no_argument, NULL, 'R'},
        {"reanalyze", no_argument, NULL, 'R'},      {0}};
    for (int option; (option = command_next_option(argc, argv, ":", options, err)) != -1;)
        if (!take_option(request, option, argv, err))
            return false;
    if (optind == argc)
        command_usage_error(argv, err, "name the trace to report on");
    return optind < argc;
}

static int gate(const Report *report, RuleSet fail_on, Error *err)
{
    size_t count = 0;
    const Finding *first = NULL;
    for (size_t i = 0; i < report->listed.count; i++) {
        const Finding *finding = report_finding(report, report->listed.items[i]);
        if (finding->confidence == CONFIDENCE_CERTAIN && (fail_on >> finding->rule & 1) && !count++)
            first = finding;
    }
    if (!first)
        return 0;
    Text place = {0};
    wording_add_place(&place, report->trace, first->site, first->api);
    error_set(err, "--fail-on matched %s finding%s: %s (%s)%s", units_count(count).text,
              wording_plural(count), rule_labels[first->rule], text_string(&place),
              count > 1 ? ", ..." : "");
    text_free(&place);
    return EXIT_FINDINGS;
}

static int run(int argc, char **argv, Error *err)
{
    Request request = {.open.depth = READ_BRIEF, .report.suppressions = &request.suppressions};
    Trace trace;
    int status = EXIT_BAD_INPUT;
    if (parse(&request, argc, argv, err) &&
        command_open(&trace, argv + optind, (size_t)(argc - optind), request.open, err)) {
        Report report;
        report_init(&report, &trace, &request.report);
        writers[request.format](&report, stdout);
        status = gate(&report, request.fail_on, err);
        report_free(&report);
        trace_free(&trace);
    }
    suppressions_free(&request.suppressions);
    return status;
}

const Command report_command = {
    .name = "report",
    .rank = 2,
    .summary = "Say where the time went, which lines to fix, and what each fix saves",
    .help = help,
    .run = run,
};

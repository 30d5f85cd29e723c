/* `streamscope diff`: what changed between two runs. */
#include "cli/command.h"
#include "cli/report/comparison.h"
#include "cli/report/request.h"

static const char help[] =
    "Usage: streamscope diff BEFORE AFTER [OPTION...]\n"
    "\n"
    "Compares two runs: their time and overlap, each kernel and copy, the findings that went or\n"
    "came, and the saving predicted beside the one obtained. It takes the files that report "
    "takes.\n"
    "\n"
    "Options:\n"
    "  --format FORMAT    text (the default) or json\n"
    "  --range RANGE      only this span of time, or named NVTX range, of each run\n"
    "  --all              every finding, kernel and copy, not only the first few\n"
    "  --fail-on RULES    exit with 1 if a new, certain finding is of one of these: rule names,\n"
    "                     hazard, slowdown or any, joined by commas\n" REQUEST_COMMON_HELP;

static const char *const format_labels[] = {"text", "json", NULL};

static int compare(const Request *request, const Trace *first, const Trace *second, Error *err)
{
    Report before, after;
    report_init(&before, first, &request->report);
    report_init(&after, second, &request->report);
    Comparison comparison;
    comparison_init(&comparison, &before, &after);
    (request->format ? comparison_write_json : comparison_write_text)(&comparison, stdout);
    int status = request_gate(request, &after, &comparison.came, err);
    comparison_free(&comparison);
    report_free(&before);
    report_free(&after);
    return status;
}

static int run(int argc, char **argv, Error *err)
{
    Request request;
    Trace before = {0}, after = {0};
    int status = EXIT_BAD_INPUT;
    if (request_parse(&request, format_labels, argc, argv, err)) {
        if (argc - optind != 2)
            command_usage_error(argv, err, "name two traces, the earlier one first");
        else if (command_open(&before, argv + optind, 1, request.open, err)) {
            if (command_open(&after, argv + optind + 1, 1, request.open, err)) {
                status = compare(&request, &before, &after, err);
                trace_free(&after);
            }
            trace_free(&before);
        }
    }
    request_free(&request);
    return status;
}

const Command diff_command = {
    .name = "diff",
    .rank = 7,
    .summary = "Compare two runs: what a fix saved, and which findings went or came",
    .help = help,
    .run = run,
};

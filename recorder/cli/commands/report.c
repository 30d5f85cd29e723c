/* `streamscope report`: the verdict and the findings, and the gate for CI. */
#include "cli/command.h"
#include "cli/report/request.h"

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
    "                     names, hazard, slowdown or any, joined by commas\n" REQUEST_COMMON_HELP
    "\n"
    "Rules:\n"
    "  default-stream-barrier, pageable-copy, host-to-host-copy, blocking-copy, implicit-sync,\n"
    "  excess-sync, callback-queue, shared-queue, launch-blocking, launch-bound, managed-thrash,\n"
    "  race, failed-call, pitch-mismatch, callback-data, host-buffer-reused, unrecorded-event\n";

static const char *const format_labels[] = {"text", "json", "warnings", NULL};
static void (*const writers[])(const Report *, FILE *) = {report_write_text, report_write_json,
                                                          report_write_warnings};

static int report_on(const Request *request, char **paths, size_t count, Error *err)
{
    Trace trace;
    if (!command_open(&trace, paths, count, request->open, err))
        return EXIT_BAD_INPUT;
    Report report;
    report_init(&report, &trace, &request->report);
    writers[request->format](&report, stdout);
    int status = request_gate(request, &report, &report.listed, err);
    report_free(&report);
    trace_free(&trace);
    return status;
}

static int run(int argc, char **argv, Error *err)
{
    Request request;
    int status = EXIT_BAD_INPUT;
    if (request_parse(&request, format_labels, argc, argv, err))
        status = optind < argc ? report_on(&request, argv + optind, (size_t)(argc - optind), err)
                               : command_usage_error(argv, err, "name the trace to report on");
    request_free(&request);
    return status;
}

const Command report_command = {
    .name = "report",
    .rank = 2,
    .summary = "Say where the time went, which lines to fix, and what each fix saves",
    .help = help,
    .run = run,
};

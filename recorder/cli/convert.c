#include "cli/convert.h"

#include <string.h>

#include "base/output.h"
#include "cli/command.h"
#include "cli/meter.h"
#include "cli/terminal.h"
#include "formats/chrome/chrome.h"
#include "store/writer.h"
#include "trace/names.h"

typedef struct {
    char **inputs;
    size_t input_count;
    const char *output;
    const char *range;
    bool force;
} Request;

static bool parse(Request *request, int argc, char **argv, Error *err)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"range", required_argument, NULL, 'r'},
                                            {"force", no_argument, NULL, 'f'},
                                            {0}};
    for (int option; (option = command_next_option(argc, argv, ":o:r:f", options, err)) != -1;) {
        if (option == 'o')
            request->output = optarg;
        else if (option == 'r')
            request->range = optarg;
        else if (option == 'f')
            request->force = true;
        else
            return false;
    }
    request->inputs = argv + optind;
    request->input_count = (size_t)(argc - optind);
    if (optind < argc && request->output)
        return true;
    command_usage_error(
        argv, err, optind == argc ? "name the trace to read" : "name the file to write, with -o");
    return false;
}

/* Before the input is read, which can take minutes. */
static bool check_output(const Request *request, Error *err)
{
    for (size_t i = 0; i < request->input_count; i++)
        if (open_is_same_file(request->inputs[i], request->output))
            return error_set(err, "%s is the input; choose another name for the output",
                             request->output);
    Output trial;
    if (!output_begin(&trial, request->output, request->force, err))
        return false;
    output_end(&trial, false, err);
    return true;
}

static bool names_trace(const char *path)
{
    return text_ends_with(path, ".sqlite") || text_ends_with(path, ".sqlite3") ||
           text_ends_with(path, ".db");
}

static void print_outcome(const Trace *trace, const char *path, bool as_json)
{
    Terminal terminal = terminal_of(stderr);
    TABLE_EACH (note, trace->notes)
        terminal_paragraph(&terminal, STYLE_DIM, 0, "Note: %s",
                           trace_text(trace, trace->notes.rows[note].text));
    terminal_put(&terminal, STYLE_PLAIN, "Wrote %s: %s GPU operation%s and %s call%s. ", path,
                 units_count(trace->ops.count).text, names_plural(trace->ops.count),
                 units_count(trace->calls.count).text, names_plural(trace->calls.count));
    terminal_put(&terminal, STYLE_PLAIN, "%s",
                 as_json ? "Open it at ui.perfetto.dev."
                         : "Open it with 'streamscope report' or 'view'.");
    terminal_end_line(&terminal);
}

int convert_run(int argc, char **argv, bool may_write_json, Error *err)
{
    Request request = {0};
    if (!parse(&request, argc, argv, err))
        return EXIT_BAD_INPUT;
    bool as_json = may_write_json && !names_trace(request.output);
    bool to_stdout = strcmp(request.output, "-") == 0;
    if (to_stdout && !as_json)
        return command_usage_error(argv, err, "a trace cannot go to standard output: name a file");
    Trace trace;
    if ((!to_stdout && !check_output(&request, err)) ||
        !command_open(&trace, request.inputs, request.input_count,
                      (OpenOptions){.range = request.range}, err))
        return EXIT_BAD_INPUT;

    trace_forget_spool(&trace);
    Meter meter;
    Progress *progress = meter_start(&meter);
    progress_begin(progress, "Writing", 0);
    bool ok = true;
    if (to_stdout) {
        meter_yield_to_output(&meter);
        chrome_write(stdout, &trace, progress);
    } else if (as_json) {
        ok = chrome_save(&trace, request.output, request.force, progress, err);
    } else {
        ok = writer_save(&trace, request.output, request.force, err);
    }
    meter_stop(&meter);
    if (ok && !to_stdout)
        print_outcome(&trace, request.output, as_json);
    trace_free(&trace);
    return ok ? 0 : EXIT_BAD_INPUT;
}

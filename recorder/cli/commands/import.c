/* `streamscope import`: another tool's trace, saved as one of ours. */
#include <stdio.h>

#include "cli/command.h"
#include "open/open.h"
#include "store/writer.h"

static int run(int argc, char **argv, Error *err)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'}, {0}};
    const char *out = NULL;
    for (int option; (option = command_next_option(argc, argv, ":o:", options, err)) != -1;) {
        if (option != 'o')
            return EXIT_BAD_INPUT;
        out = optarg;
    }
    if (optind == argc || !out)
        return command_usage_error(argv, err,
                                   "name the file to read, and with -o the one to write");
    Trace trace;
    if (!open_trace(&trace, argv[optind], &(OpenOptions){0}, err))
        return EXIT_BAD_INPUT;
    bool ok = writer_save(&trace, out, false, err);
    trace_free(&trace);
    return ok ? 0 : EXIT_BAD_INPUT;
}

const Command import_command = {
    .name = "import",
    .rank = 5,
    .summary = "Convert an Nsight Systems export or a PyTorch trace",
    .help = "Usage: streamscope import FILE -o OUT\n",
    .run = run,
};

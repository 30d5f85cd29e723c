/* `streamscope import`: another tool's trace, saved as one of ours. */
#include "cli/command.h"
#include "cli/convert.h"

static int run(int argc, char **argv, Error *err)
{
    return convert_run(argc, argv, false, err);
}

const Command import_command = {
    .name = "import",
    .rank = 5,
    .summary = "Convert an Nsight Systems export or a PyTorch trace",
    .help =
        "Usage: streamscope import FILE... -o OUT [OPTION...]\n\n"
        "Reads an Nsight Systems SQLite export, or a PyTorch trace in JSON, plain or gzipped,\n"
        "and saves it with its findings as a streamscope trace. Several files, such as one for\n"
        "each rank, become one trace. The other commands also take these files directly; an\n"
        "imported one opens faster, and holds none of the original's environment.\n\n"
        "Options:\n"
        "  -o, --output OUT   The trace to write\n" CONVERT_OPTIONS_HELP,
    .run = run,
};

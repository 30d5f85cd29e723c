/* `streamscope export`: a trace for Perfetto, or a part of one as a trace of its own. */
#include "cli/command.h"
#include "cli/convert.h"

static int run(int argc, char **argv, Error *err)
{
    return convert_run(argc, argv, true, err);
}

const Command export_command = {
    .name = "export",
    .rank = 6,
    .summary = "Write JSON for Perfetto, or a part of a trace as a small trace",
    .help =
        "Usage: streamscope export FILE... -o OUT [OPTION...]\n\n"
        "Writes Chrome JSON, with flows and findings, which Perfetto opens. If OUT ends in\n"
        ".sqlite, .sqlite3 or .db it writes a streamscope trace instead: with --range, a small\n"
        "one to take home from a cluster.\n\n"
        "Options:\n"
        "  -o, --output OUT   The file to write: gzipped if it ends in .gz, - for standard "
        "output\n" CONVERT_OPTIONS_HELP,
    .run = run,
};

/* `streamscope recover`: finishes a trace whose `record` died, from the spool that it left. */
#include <sys/stat.h>

#include "analysis/analysis.h"
#include "cli/command.h"
#include "cli/meter.h"
#include "cli/record/folder.h"
#include "cli/record/recording.h"
#include "collect/collector.h"
#include "store/reader.h"
#include "store/writer.h"

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"force", no_argument, NULL, 'f'},
    {0},
};

/* Builds the whole trace anew, since the spool still holds all of it. `before` is what the killed
 * recording had written, or NULL. */
static bool rebuild(const char *spool, const Trace *before, const char *path, bool overwrite,
                    Error *err)
{
    Folder folder;
    if (!folder_open(&folder, spool, err))
        return false;
    Trace trace;
    trace_init(&trace);
    Meter meter;
    progress_begin(meter_start(&meter), "Recovering", 0);
    Collector *collector = collector_open(folder.path, folder.control, &trace);
    collector_finish(collector);
    collector_close(collector);

    bool ok = true;
    if (before && trace_info(before)->origin_ns != trace_info(&trace)->origin_ns)
        ok = error_set(err, "%s is the spool of another recording; %s is left as it is", spool,
                       path);
    else if (before && trace.calls.count < before->calls.count)
        ok = error_set(err, "the spool %s holds less than %s, which is left as it is", spool, path);
    else if (!recording_has_rows(&trace))
        ok = error_set(err, "the spool %s holds no CUDA call", spool);
    if (ok) {
        analysis_run(&trace);
        ok = writer_save(&trace, path, overwrite, err);
    }
    meter_stop(&meter);
    if (ok)
        recording_announce(&trace, path);
    if (ok && before)
        control_close_window(folder.control); /* the program may still be running */
    folder_close(&folder, !(ok && before));
    trace_free(&trace);
    return ok;
}

static bool recover_trace(const char *path, const char *output, bool overwrite, Error *err)
{
    Trace before;
    if (!reader_load(&before, path, READ_ALL, NULL, err))
        return false;
    TextId spool = trace_info(&before)->spool;
    bool ok = true;
    if (spool)
        ok = rebuild(trace_text(&before, spool), &before, output ? output : path,
                     overwrite || !output, err);
    else
        error_set(err, "%s is complete, so there is nothing to recover", path);
    trace_free(&before);
    return ok;
}

static int run(int argc, char **argv, Error *err)
{
    const char *output = NULL;
    bool overwrite = false;
    for (int option; (option = command_next_option(argc, argv, ":o:f", options, err)) != -1;) {
        if (option == '?')
            return EXIT_BAD_INPUT;
        output = option == 'o' ? optarg : output;
        overwrite |= option == 'f';
    }
    if (optind != argc - 1)
        return command_usage_error(argv, err, "name one trace, or one spool folder");
    const char *input = argv[optind];
    struct stat status;
    bool is_spool = stat(input, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_spool && !output)
        return command_usage_error(argv, err, "a spool folder needs -o FILE");
    bool ok = is_spool ? rebuild(input, NULL, output, overwrite, err)
                       : recover_trace(input, output, overwrite, err);
    return ok ? 0 : EXIT_BAD_INPUT;
}

const Command recover_command = {
    .name = "recover",
    .rank = 8,
    .summary = "Finish a trace whose recording was killed",
    .help = "Usage: streamscope recover FILE|SPOOL [OPTION...]\n"
            "\n"
            "Adds to FILE what its spool still holds, analyses it, and removes the spool. Run it "
            "on the\n"
            "machine that recorded FILE. Given a spool's folder, writes a new trace and keeps the "
            "spool.\n"
            "\n"
            "Options:\n"
            "  -o, --output FILE  write here, and leave the input as it is\n"
            "  -f, --force        replace the output if it exists\n",
    .run = run,
};

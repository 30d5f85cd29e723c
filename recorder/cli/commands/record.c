/* `streamscope record`: runs a program and writes its trace. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/record/recording.h"

enum { OPTION_DELAY = 256, OPTION_DURATION, OPTION_START_ON, OPTION_MAX_SIZE, OPTION_KEEP_SPOOL };

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"force", no_argument, NULL, 'f'},
    {"quiet", no_argument, NULL, 'q'},
    {"delay", required_argument, NULL, OPTION_DELAY},
    {"duration", required_argument, NULL, OPTION_DURATION},
    {"start-on", required_argument, NULL, OPTION_START_ON},
    {"max-size", required_argument, NULL, OPTION_MAX_SIZE},
    {"keep-spool", required_argument, NULL, OPTION_KEEP_SPOOL},
    {0},
};

/* Returns what is wrong with the option's value, or NULL. */
static const char *take_option(RecordRequest *request, int option, const char *value)
{
    const int64_t second_ns = 1000000000;
    switch (option) {
    case 'o':
        request->output = value;
        return NULL;
    case 'f':
        request->overwrite = true;
        return NULL;
    case 'q':
        request->quiet = true;
        return NULL;
    case OPTION_DELAY:
        return units_parse_duration(value, second_ns, &request->delay_ns)
                   ? NULL
                   : "--delay takes a time such as 5s or 200ms";
    case OPTION_DURATION:
        return units_parse_duration(value, second_ns, &request->duration_ns) && request->duration_ns
                   ? NULL
                   : "--duration takes a time such as 5s or 200ms";
    case OPTION_MAX_SIZE:
        return units_parse_size(value, &request->max_size_bytes) && request->max_size_bytes
                   ? NULL
                   : "--max-size takes a size such as 500M";
    case OPTION_START_ON:
        request->trigger_range = text_starts_with(value, "nvtx:") && value[5] ? value + 5 : NULL;
        request->trigger = request->trigger_range ? TRIGGER_NVTX : TRIGGER_PROFILER;
        return request->trigger_range || strcmp(value, "profiler") == 0
                   ? NULL
                   : "--start-on takes 'profiler' or 'nvtx:NAME'";
    default:
        request->kept_spool = value;
        return NULL;
    }
}

static int run(int argc, char **argv, Error *err)
{
    RecordRequest request = {0};
    for (int option; (option = command_next_option(argc, argv, "+:o:fq", options, err)) != -1;) {
        if (option == '?')
            return EXIT_BAD_INPUT;
        const char *problem = take_option(&request, option, optarg);
        if (problem)
            return command_usage_error(argv, err, "%s, not '%s'", problem, optarg);
    }
    if (optind == argc)
        return command_usage_error(argv, err,
                                   "name a program, as in 'streamscope record -- ./app'");
    if (request.delay_ns && request.trigger != TRIGGER_NONE)
        return command_usage_error(argv, err, "give --delay or --start-on, not both");
    if (request.delay_ns)
        request.trigger = TRIGGER_DELAY;
    request.command = argv + optind;
    return recording_run(&request, err);
}

const Command record_command = {
    .name = "record",
    .rank = 1,
    .summary = "Run a CUDA program, write its trace and print the findings",
    .help =
        "Usage: streamscope record [OPTION...] -- COMMAND [ARGUMENT...]\n"
        "\n"
        "Runs COMMAND, records its CUDA calls and GPU work and those of its child processes, and\n"
        "prints the findings to standard error. Its input, output, signals and exit status pass\n"
        "through. Build it with -g to get source lines.\n"
        "\n"
        "Options:\n"
        "  -o, --output FILE        the trace; %h is the host, %p a process id, %q{VAR} a "
        "variable\n"
        "                           (default: PROGRAM-1.sqlite, or the next free number)\n"
        "  -f, --force              replace FILE if it exists\n"
        "  -q, --quiet              print no findings\n"
        "      --delay TIME         start recording after this long, such as 5s\n"
        "      --duration TIME      stop recording after this long; the program runs on\n"
        "      --start-on WHAT      'profiler': from cudaProfilerStart() to cudaProfilerStop();\n"
        "                           'nvtx:NAME': during the first NVTX range of that name\n"
        "      --max-size SIZE      stop recording at about this size, such as 500M\n"
        "      --keep-spool FOLDER  put the raw records in this new folder, and keep them\n",
    .run = run,
};

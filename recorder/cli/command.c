#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/meter.h"

int command_next_option(int argc, char **argv, const char *letters, const struct option *options,
                        Error *err)
{
    opterr = 0;
    int option = getopt_long(argc, argv, letters, options, NULL);
    const char *given = argv[optind - 1];
    if (option == ':')
        command_usage_error(argv, err, "%s needs a value", given);
    else if (option == '?' && optopt && !text_starts_with(given, "--"))
        command_usage_error(argv, err, "unknown option -%c", optopt);
    else if (option == '?')
        command_usage_error(argv, err, "unknown option %s", given);
    return option == ':' ? '?' : option;
}

int command_usage_error(char **argv, Error *err, const char *format, ...)
{
    char problem[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    error_set(err, "%s; see 'streamscope %s --help'", problem, argv[0]);
    return EXIT_BAD_INPUT;
}

void command_print_error(Error *err)
{
    Text message = {0};
    text_add_printable(&message, err->message);
    if (message.length)
        fprintf(stderr, "streamscope: %s\n", message.bytes);
    text_free(&message);
    *err = (Error){0};
}

bool command_open(Trace *trace, char *const *paths, size_t count, OpenOptions options, Error *err)
{
    Meter meter;
    options.progress = meter_start(&meter);
    bool ok = open_traces(trace, paths, count, &options, err);
    meter_stop(&meter);
    return ok;
}

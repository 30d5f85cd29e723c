/* A subcommand, and what all of them share. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <getopt.h>

#include "open/open.h"

enum { EXIT_FINDINGS = 1, EXIT_BAD_INPUT = 2 };

typedef struct {
    const char *name;
    int rank;            /* its place in the list of commands */
    const char *summary; /* one line */
    const char *help;    /* usage and options; `main` prints it for -h and --help */
    /* `argv[0]` is the name. Returns the exit status; `main` prints `err` if it was set. */
    int (*run)(int argc, char **argv, Error *err);
} Command;

/* getopt_long() with our own messages: returns the option, -1 after the last, or '?' with `err`
 * set. `letters` must begin with ':', or "+:" to stop at the first operand. */
int command_next_option(int argc, char **argv, const char *letters, const struct option *options,
                        Error *err);

/* Sets `err` to the message and a pointer to the command's help. Returns EXIT_BAD_INPUT. */
int command_usage_error(char **argv, Error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints the message, if there is one, and clears it. For `main`, and a command that never returns
 * there. */
void command_print_error(Error *err);

/* open_traces(), with a progress line if it takes long. */
bool command_open(Trace *trace, char *const *paths, size_t count, OpenOptions options, Error *err);

#endif

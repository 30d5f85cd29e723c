#include "options.h"

#include "run.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Options options;
static const Variant *variants;
static size_t chosen;

static const struct {
    const char *name;
    unsigned *value;
    unsigned most;
    const char *meaning;
} numbers[] = {
    {"size", &options.size, 1 << 24, "32-bit words in a buffer"},
    {"streams", &options.streams, MOST_STREAMS, "streams"},
    {"steps", &options.steps, 1000000, "steps of the main loop"},
    {"rounds", &options.rounds, 100000000, "length of a kernel, in rounds of about 2 ns"},
    {"host-us", &options.host_us, 1000000, "host work in a step, in microseconds"},
    {"launches", &options.launches, 1000000000, "kernel launches"},
    {"threads", &options.threads, MOST_STREAMS, "host threads"},
    {"repeat", &options.repeat, MOST_LAPS, "times to run the timed part; prints the median"},
};
enum { NUMBER_COUNT = sizeof numbers / sizeof *numbers, HELP = NUMBER_COUNT };

static size_t variant_count(const Workload *workload)
{
    size_t count = 0;
    while (count < MOST_VARIANTS && workload->variants[count].name)
        count++;
    return count;
}

static void print_help(const Workload *workload)
{
    printf("Usage: %s [VARIANT] [OPTION...]\n%s\n\nVariants (the first is the default):\n",
           program_invocation_short_name, workload->summary);
    for (size_t i = 0; i < variant_count(workload); i++)
        printf("  %-16s%s\n", workload->variants[i].name, workload->variants[i].summary);
    puts("\nOptions:");
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        if (*numbers[i].value)
            printf("  --%s N%*s%s (%u)\n", numbers[i].name, 12 - (int)strlen(numbers[i].name), "",
                   numbers[i].meaning, *numbers[i].value);
    }
    printf("\nExit status: 0; %d CUDA failed; %d bad usage; %d wrong result; %d no GPU.\n",
           STATUS_FAILED, STATUS_USAGE, STATUS_WRONG_RESULT, STATUS_NO_GPU);
}

static void set_number(int which, const char *text)
{
    char *end = NULL;
    const long long value = strtoll(text, &end, 10);
    if (*end || value < 1 || value > numbers[which].most)
        run_fail(STATUS_USAGE, "--%s takes a number from 1 to %u, not '%s'", numbers[which].name,
                 numbers[which].most, text);
    *numbers[which].value = (unsigned)value;
}

static void set_variant(const Workload *workload, const char *name)
{
    for (size_t i = 0; i < variant_count(workload); i++) {
        if (strcmp(name, workload->variants[i].name) == 0) {
            chosen = i;
            return;
        }
    }
    run_fail(STATUS_USAGE, "no variant '%s'; --help lists them", name);
}

void options_parse(const Workload *workload, int argc, char **argv)
{
    variants = workload->variants;
    options = workload->defaults;
    options.repeat = 1;

    struct option taken[NUMBER_COUNT + 2] = {{"help", no_argument, NULL, HELP}};
    for (int i = 0, count = 1; i < NUMBER_COUNT; i++) {
        if (*numbers[i].value)
            taken[count++] = (struct option){numbers[i].name, required_argument, NULL, i};
    }
    for (int which; (which = getopt_long(argc, argv, "h", taken, NULL)) != -1;) {
        if (which == HELP || which == 'h') {
            print_help(workload);
            exit(EXIT_SUCCESS);
        }
        options_require(which < NUMBER_COUNT, "--help lists the options");
        set_number(which, optarg);
    }
    options_require(argc - optind <= 1, "name one variant; --help lists them");
    set_variant(workload, optind < argc ? argv[optind] : workload->variants[0].name);
}

void options_require(bool condition, const char *message)
{
    if (!condition)
        run_fail(STATUS_USAGE, "%s", message);
}

size_t variant_index(void)
{
    return chosen;
}

const char *variant_name(void)
{
    return variants[chosen].name;
}

bool variant_is(const char *name)
{
    return strcmp(variant_name(), name) == 0;
}

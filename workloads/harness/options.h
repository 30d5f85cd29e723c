/* A workload's command line: NAME [VARIANT] [--size N] [--streams N] ... */
#ifndef HARNESS_OPTIONS_H
#define HARNESS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_VARIANTS = 8, MOST_STREAMS = 64, MOST_LAPS = 1000 };

typedef struct {
    unsigned size;
    unsigned streams;
    unsigned steps;
    unsigned rounds;
    unsigned host_us;
    unsigned launches;
    unsigned threads;
    unsigned repeat;
} Options;

typedef struct {
    const char *name;
    const char *summary;
} Variant;

typedef struct {
    const char *summary;
    Variant variants[MOST_VARIANTS]; /* the first is the default */
    Options defaults;                /* 0 for an option that the workload does not take */
} Workload;

/* Set by options_parse, and constant from then on. */
extern Options options;

/* Exits after --help, or with a message on bad usage. Does not start CUDA. */
void options_parse(const Workload *workload, int argc, char **argv);

/* Exits as for bad usage unless `condition` holds. */
void options_require(bool condition, const char *message);

size_t variant_index(void);
const char *variant_name(void);
bool variant_is(const char *name);

#endif

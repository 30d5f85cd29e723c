/* Writes a synthetic trace, and prints the time that each stage took. */
#include <getopt.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "base/units.h"
#include "store/writer.h"
#include "support/synthetic.h"
#include "trace/labels.h"

static int usage(void)
{
    fputs("usage: synthesize OUT [--count OPERATIONS] [--shape SHAPE] [--seed N] [--no-analysis]\n"
          "shapes:",
          stderr);
    for (const char *const *label = shape_labels; *label; label++)
        fprintf(stderr, " %s", *label);
    fputs("\n", stderr);
    return 2;
}

static void end_stage(const char *stage, int64_t *since_ns)
{
    int64_t now_ns = units_now_ns();
    printf("%s %.3f s\n", stage, (double)(now_ns - *since_ns) / 1e9);
    *since_ns = now_ns;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"count", required_argument, NULL, 'c'},
                                            {"shape", required_argument, NULL, 's'},
                                            {"seed", required_argument, NULL, 'r'},
                                            {"no-analysis", no_argument, NULL, 'n'},
                                            {0}};
    int64_t count = 1000;
    int shape = SHAPE_MIXED;
    uint64_t seed = 1;
    bool analyse = true;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'c')
            count = strtoll(optarg, NULL, 10);
        else if (option == 's')
            shape = labels_find(shape_labels, optarg);
        else if (option == 'r')
            seed = strtoull(optarg, NULL, 10);
        else if (option == 'n')
            analyse = false;
        else
            return usage();
    }
    if (optind != argc - 1 || shape < 0 || count < 1 || count > 500000000)
        return usage();

    int64_t since_ns = units_now_ns();
    Trace trace;
    synthetic_generate(&trace, (Shape)shape, (Id)count, seed);
    end_stage("generate", &since_ns);
    if (analyse) {
        analysis_run(&trace);
        end_stage("analyse", &since_ns);
    }
    Error err;
    bool ok = writer_save(&trace, argv[optind], true, &err);
    trace_free(&trace);
    if (ok)
        end_stage("write", &since_ns);
    else
        fprintf(stderr, "synthesize: %s\n", err.message);
    return ok ? 0 : 2;
}

/* The options that `report` and `diff` share, and the gate for CI that they set up. */
#ifndef CLI_REPORT_REQUEST_H
#define CLI_REPORT_REQUEST_H

#include "cli/report/report.h"
#include "open/open.h"

#define REQUEST_COMMON_HELP                                                                    \
    "  --min-saving TIME  list only slowdowns worth this much, such as 2ms, 5% or 0 (default " \
    "1%)\n"                                                                                    \
    "  --suppress FILE    leave out the accepted findings that this file lists\n"              \
    "  --reanalyse        analyse again, ignoring the results that the file holds\n"

typedef struct {
    int format; /* a position in the command's list */
    RuleSet fail_on;
    OpenOptions open;
    ReportOptions report;
    Suppressions suppressions;
} Request;

/* Reads the options, and leaves `optind` at the first operand. `formats` ends in NULL. Free the
 * request even after a failure, and do not move it. */
bool request_parse(Request *request, const char *const *formats, int argc, char **argv, Error *err);
void request_free(Request *request);

/* The exit status that these findings of `report` earn. Sets `err` if they fail. */
int request_gate(const Request *request, const Report *report, const FindingIds *ids, Error *err);

#endif

/* Findings that the user has accepted, read from a file with one entry a line:
 *
 *     RULE [function|file|library: PATTERN]    # a comment
 */
#ifndef CLI_REPORT_SUPPRESSIONS_H
#define CLI_REPORT_SUPPRESSIONS_H

#include "base/error.h"
#include "trace/trace.h"

/* A bit for each Rule. */
typedef uint32_t RuleSet;

/* Adds the rules in a list with commas: rule names, "hazard", "slowdown", and "any" or "*". */
bool rule_set_parse(RuleSet *rules, const char *list, Error *err);

typedef enum { SCOPE_EVERYWHERE, SCOPE_FUNCTION, SCOPE_FILE, SCOPE_LIBRARY } Scope;

typedef struct {
    RuleSet rules;
    Scope scope;
    char *pattern;
    const char *path; /* of the file that it came from */
    unsigned line;
    bool used;
} Suppression;

/* Zero is the empty list. */
typedef ARRAY(Suppression) Suppressions;

/* Adds the entries of the file at `path`, which must outlive them. */
bool suppressions_read(Suppressions *suppressions, const char *path, Error *err);

/* Whether an entry matches either site of the finding. Marks those that do as used. */
bool suppressions_accept(Suppressions *suppressions, const Trace *trace, const Finding *finding);

void suppressions_free(Suppressions *suppressions);

#endif

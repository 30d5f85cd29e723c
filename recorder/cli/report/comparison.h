/* What changed between two runs of a program. */
#ifndef CLI_REPORT_COMPARISON_H
#define CLI_REPORT_COMPARISON_H

#include "cli/report/report.h"

/* The operations of one kind and name. A side that has none is an empty row. */
typedef struct {
    const Total *before;
    const Total *after;
} TotalChange;

typedef struct {
    const Report *before;
    const Report *after;
    FindingIds went;   /* listed before and not after; ids of the first trace */
    FindingIds came;   /* listed after and not before; ids of the second */
    FindingIds stayed; /* listed in both; ids of the second */
    Id *successors;    /* for each finding of the first trace, the same one in the second, or 0 */
    Id *predecessors;  /* the reverse */
    /* What the first trace's replay said that fixing the slowdowns that went would save: the
     * certain ones, and the possible ones too. */
    int64_t predicted_ns;
    int64_t possible_ns;
    ARRAY(TotalChange) totals; /* the largest change in time first */
} Comparison;

/* The reports must outlive the comparison. */
void comparison_init(Comparison *comparison, const Report *before, const Report *after);
void comparison_free(Comparison *comparison);

void comparison_write_text(const Comparison *comparison, FILE *out);
void comparison_write_json(const Comparison *comparison, FILE *out);

#endif

/* What users read about an analysed trace. It needs no more than READ_BRIEF loads. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include <stdio.h>

#include "cli/report/suppressions.h"

/* Zero asks for the usual report. */
typedef struct {
    bool brief; /* only the verdict, the findings and the notes */
    bool all;   /* every finding, kernel and step, where the text would show the first few */
    /* The least that a slowdown must be worth to be listed. Unless given, all but minor ones are.
     */
    bool has_least;
    int64_t least_ns;
    double least_share;         /* of the span */
    Suppressions *suppressions; /* may be NULL */
} ReportOptions;

typedef ARRAY(Id) FindingIds;

/* A trace's findings, sorted into those to show and those to count. */
typedef struct {
    const Trace *trace;
    const ReportOptions *options;
    const Overview *overview;
    const Outlook *outlook;
    int64_t span_ns;
    bool is_searched;  /* false if the trace was too large to be searched for findings */
    FindingIds listed; /* most important first */
    FindingIds minor;
    FindingIds accepted;
    ARRAY(char *) notes; /* sentences on what was lost or could not be seen */
} Report;

/* `trace` and `options` must outlive the report. */
void report_init(Report *report, const Trace *trace, const ReportOptions *options);
void report_free(Report *report);

void report_write_text(const Report *report, FILE *out);
void report_write_json(const Report *report, FILE *out);

/* A `file:line: warning:` line for each finding. */
void report_write_warnings(const Report *report, FILE *out);

/* All of the above for a caller that wants only the text. */
void report_print(FILE *out, const Trace *trace, const ReportOptions *options);

static inline const Finding *report_finding(const Report *report, Id finding)
{
    return &report->trace->results.findings.rows[finding];
}

#endif

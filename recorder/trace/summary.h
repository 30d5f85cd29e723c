/* The rows that say where the time went. They let a report skip the calls and operations. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "trace/rows.h"

typedef struct {
    int64_t start_ns;   /* the first GPU operation's start */
    int64_t end_ns;     /* the last one's end */
    int64_t busy_ns;    /* with at least one operation running */
    int64_t overlap_ns; /* with at least two */
    TextId verdict;     /* what limits the program, and what to try */
} Overview;

typedef struct {
    TABLE(Overview) overview; /* one row once analysed */
} Summary;

#endif

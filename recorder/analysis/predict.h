/* The timeline that the replay predicts once some findings are fixed. */
#ifndef ANALYSIS_PREDICT_H
#define ANALYSIS_PREDICT_H

#include "trace/trace.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} Interval;

/* On the trace's clock. The arrays are indexed by the trace's ids. */
typedef struct {
    Interval *ops;
    Interval *calls;
    Id *op_streams;    /* an operation that gets a new stream keeps its old one here */
    bool *pinned;      /* by operation: a pageable copy that the fixes pin */
    Interval span;     /* from the first operation's start to the last one's end */
    int64_t saving_ns; /* against a replay with nothing fixed */
} Prediction;

/* Replays `trace` with each finding fixed for which `fixed[id]` is true. Hazards are ignored. Needs
 * the trace's calls, operations and findings, as analysed or as loaded, and only reads them, so any
 * thread may call it. Takes about as long as the analysis. */
void predict_timeline(Prediction *prediction, const Trace *trace, const bool *fixed);

/* Also accepts a prediction that is all zero. */
void predict_free(Prediction *prediction);

#endif

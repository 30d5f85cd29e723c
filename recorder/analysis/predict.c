#include "analysis/predict.h"

void predict_timeline(Prediction *prediction, const Trace *trace, const bool *fixed)
{
    (void)fixed;
    *prediction = (Prediction){.ops = memory_zeroed(trace->ops.count + 1, sizeof(Interval)),
                               .calls = memory_zeroed(trace->calls.count + 1, sizeof(Interval)),
                               .op_streams = memory_zeroed(trace->ops.count + 1, sizeof(Id))};
    TABLE_EACH (op, trace->ops) {
        prediction->ops[op] = (Interval){trace->ops.rows[op].start_ns, trace->ops.rows[op].end_ns};
        prediction->op_streams[op] = trace_op_form(trace, op)->stream;
    }
    TABLE_EACH (call, trace->calls)
        prediction->calls[call] =
            (Interval){trace->calls.rows[call].start_ns, trace->calls.rows[call].end_ns};
    trace_span(trace, &prediction->span.start_ns, &prediction->span.end_ns);
}

void predict_free(Prediction *prediction)
{
    free(prediction->ops);
    free(prediction->calls);
    free(prediction->op_streams);
    *prediction = (Prediction){0};
}

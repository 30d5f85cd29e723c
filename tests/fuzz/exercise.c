#include <assert.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "analysis/predict.h"
#include "cli/report/report.h"
#include "formats/chrome/chrome.h"
#include "fuzz/fuzz.h"
#include "store/reader.h"
#include "store/writer.h"
#include "trace/merge.h"
#include "trace/slice.h"

const char *fuzz_write(const char *name, const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    return name;
}

static FILE *sink(void)
{
    static FILE *file;
    return file ? file : (file = fopen("/dev/null", "w"));
}

void fuzz_report(const Trace *trace)
{
    report_print(sink(), trace, &(ReportOptions){0});
}

static void show(const Trace *trace)
{
    fuzz_report(trace);
    chrome_write(sink(), trace, NULL);
    bool *fixed = memory_resize(NULL, (size_t)trace->results.findings.count + 1, sizeof *fixed);
    for (Id id = 0; id <= trace->results.findings.count; id++)
        fixed[id] = id > 0;
    Prediction prediction;
    predict_timeline(&prediction, trace, fixed);
    predict_free(&prediction);
    free(fixed);
}

static void check_round_trip(const Trace *trace)
{
    Trace again;
    Error err;
    if (!writer_save(trace, "saved.sqlite", true, &err) ||
        !reader_load(&again, "saved.sqlite", READ_ALL, NULL, &err)) {
        fprintf(stderr, "%s\n", err.message);
        abort();
    }
    assert(again.ops.count == trace->ops.count && again.calls.count == trace->calls.count);
    trace_free(&again);
}

void fuzz_exercise(Trace *trace)
{
    enum { ROUND_TRIP_ONE_IN = 64 }; /* it takes far longer than the rest */
    if (trace_info(trace)->analysed)
        show(trace);
    analysis_run(trace);
    show(trace);
    uint64_t dice = trace->texts.count;
    TABLE_EACH (op, trace->ops)
        dice = dice * 31 + (uint64_t)trace->ops.rows[op].end_ns + trace_op_form(trace, op)->stream;
    if (dice / 2 % ROUND_TRIP_ONE_IN == 0)
        check_round_trip(trace);

    Trace parts[2] = {*trace}, merged;
    Error err;
    if (!trace_slice(&parts[1], trace, dice % 2 ? "*" : "300us:", &err)) {
        trace_free(trace);
    } else if (trace_merge(&merged, parts, 2, &err)) {
        analysis_run(&merged);
        trace_free(&merged);
    }
}

void fuzz_check_imported(const Trace *trace)
{
    int64_t *free_ns = memory_zeroed((size_t)trace->threads.count + 1, sizeof *free_ns);
    TABLE_EACH (id, trace->calls) {
        const Call *call = &trace->calls.rows[id];
        Id thread = trace_call_form(trace, id)->thread;
        assert(call->start_ns >= free_ns[thread] && call->end_ns >= call->start_ns);
        assert(call->end_ns <= TRACE_TIME_LIMIT_NS);
        free_ns[thread] = call->end_ns;
    }
    free(free_ns);
}

/* Programs warm up with a memset or a first step, then load modules or data for far longer than
 * they go on to compute. */
#include "model/work.h"

enum {
    COLUMNS = 1000,
    SILENCE_COLUMNS = COLUMNS / 50,
    STRAY_PART = 12, /* of the work, that one cut may leave out */
    LEAST_CUT_COLUMNS = COLUMNS / 5,
    PASSES = 3, /* each sees finer detail */
};

/* Walks in from one end. Returns the column after the last silence among the strays, or `from` if
 * that would gain little. */
static int skip_strays(const Column *columns, int from, int step, float total)
{
    int edge = from, silence = 0;
    float passed = 0;
    for (int x = from; x >= 0 && x < COLUMNS && passed < total / STRAY_PART; x += step) {
        if (columns[x].style && silence > SILENCE_COLUMNS)
            edge = x;
        silence = columns[x].style ? 0 : silence + 1;
        passed += columns[x].busy;
    }
    return abs(edge - from) >= LEAST_CUT_COLUMNS ? edge : from;
}

/* From the first to the last of the operations that start in `within`. */
static Span find_ops(const Timeline *timeline, Span within)
{
    Span ops = {INT64_MAX, 0};
    TABLE_EACH (id, timeline->lanes) {
        const Lane *lane = &timeline->lanes.rows[id];
        for (size_t row = 0; lane->kind == LANE_STREAM && row < lane->rows.count; row++) {
            const Track *track = &lane->rows.items[row];
            size_t first = track_first_starting(track, within.start_ns);
            size_t end = track_first_starting(track, within.end_ns);
            if (first < end)
                ops =
                    span_join(ops, span_join(track_span(track, first), track_span(track, end - 1)));
        }
    }
    return ops;
}

static Span trim(const Timeline *timeline, Span span)
{
    if (span_length(span) < COLUMNS)
        return span;
    Scale scale = {(double)span.start_ns, COLUMNS / (double)span_length(span), COLUMNS};
    Scan scan = {0};
    scan_begin(&scan, COLUMNS);
    TABLE_EACH (id, timeline->lanes)
        if (timeline->lanes.rows[id].kind == LANE_DEVICE)
            scan_add(&scan, timeline->lanes.rows[id].rows.items, scale);
    scan_flatten(&scan);
    float total = 0;
    for (int x = 0; x < COLUMNS; x++)
        total += scan.columns.items[x].busy;
    int first = skip_strays(scan.columns.items, 0, 1, total) - SILENCE_COLUMNS / 2;
    int last = skip_strays(scan.columns.items, COLUMNS - 1, -1, total) + SILENCE_COLUMNS / 2;
    scan_free(&scan);
    Span work = find_ops(timeline, (Span){span.start_ns + (int64_t)(first / scale.px_per_ns),
                                          span.start_ns + (int64_t)(last / scale.px_per_ns)});
    return work.end_ns > work.start_ns ? work : span;
}

void work_find(Timeline *timeline)
{
    for (int pass = 0; pass < PASSES; pass++)
        timeline->work = trim(timeline, timeline->work);
    timeline->opening = timeline->work;
    for (size_t i = 0; i < timeline->listed.count; i++) {
        Id id = timeline->listed.items[i];
        const Finding *finding = &timeline->trace.results.findings.rows[id];
        if (finding->confidence == CONFIDENCE_CERTAIN && finding->worst &&
            !track_has_any_in(&timeline->instances[id], timeline->opening))
            timeline->opening = span_join(timeline->opening, timeline->moments[finding->worst]);
    }
}

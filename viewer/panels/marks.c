#include "panels/marks.h"

#include <math.h>

#include "panels/bars.h"
#include "state/layout.h"

enum { BAND_LEAST_PT = 3, HATCH_PT = 6, WARNING_PT = 13 };

static Rect across_plot(const Painter *p, const Pane *pane, Id lane)
{
    Rect plot = p->app->layout.plot;
    return (Rect){plot.x, pane->lanes[lane].y, plot.w, pane->lanes[lane].height};
}

static Rect all_rows(const Painter *p, const Pane *pane, Id lane)
{
    Rect rect = layout_row(p->app, pane, lane, 0);
    rect.h = rect_bottom(layout_row(p->app, pane, lane, LANE_ROW_LIMIT)) - rect.y;
    return rect;
}

/* Skips what the last band of this lane covered, so that dense bands are no darker. */
static void draw_band(Painter *p, Rect band, int *painted_to)
{
    rect_cut_left(&band, MAX(*painted_to, band.x) - band.x);
    *painted_to = MAX(*painted_to, rect_right(band));
    Color color = p->theme->styles[STYLE_BARRIER];
    canvas_fill(&p->canvas, band,
                color_alpha(color, band.w <= px(p, 2 * BAND_LEAST_PT) ? 210 : 110));
}

static void draw_band_runs(Painter *p, Rect lane)
{
    int painted_to = 0;
    for (Run run = {0}; bars_next_run(p, lane, px(p, BAND_LEAST_PT), &run);)
        if (run.style == STYLE_BARRIER || run.style == STYLE_NONE)
            draw_band(p, run.rect, &painted_to);
}

/* A band covers the time in which the barrier itself ran. */
static void draw_bands(Painter *p, const Pane *pane, Id id, Scale scale)
{
    const Trace *trace = &pane->timeline->trace;
    Rect lane = across_plot(p, pane, id);
    int painted_to = 0;
    for (size_t i = 0; i < p->scan.bars.count; i++) {
        const Wait *wait = &trace->results.waits.rows[p->scan.bars.items[i].id];
        Id stream = trace_op_form(trace, wait->op)->stream;
        if (p->scan.bars.items[i].style != STYLE_BARRIER ||
            trace->streams.rows[stream].kind == STREAM_LEGACY)
            continue;
        Span span = {wait->end_ns, wait->end_ns};
        if (trace->streams.rows[trace_op_form(trace, wait->blocker_op)->stream].kind ==
            STREAM_LEGACY)
            span = timeline_span(pane->timeline, item_of(wait->blocker_op, 0));
        draw_band(p, bars_span_rect(lane, scale, span, px(p, BAND_LEAST_PT)), &painted_to);
    }
}

static void draw_hatching(Painter *p, Rect rect, unsigned tint)
{
    for (Run run = {0}; bars_next_run(p, rect, px(p, 2), &run);) {
        Color color = p->theme->styles[run.style];
        canvas_fill(&p->canvas, run.rect,
                    color_alpha(color, run.rect.w < px(p, HATCH_PT) ? 150 : tint));
        canvas_pattern(&p->canvas, run.rect, PATTERN_HATCH, px(p, HATCH_PT),
                       color_alpha(color, 110));
    }
}

void marks_draw_under(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind != LANE_STREAM)
        return;
    Scale scale = layout_scale(p->app, pane);
    bars_scan(p, &lane->lost, scale);
    draw_band_runs(p, across_plot(p, pane, id));
    draw_bands(p, pane, id, scale);
    scan_flatten(&p->scan);
    draw_hatching(p, all_rows(p, pane, id), 16);

    bars_scan(p, &lane->culprits, scale);
    int painted_to = 0;
    for (size_t i = 0; i < p->scan.bars.count; i++) {
        Span span = spans_at(&lane->culprits.table, p->scan.bars.items[i].id);
        draw_band(p, bars_span_rect(across_plot(p, pane, id), scale, span, px(p, BAND_LEAST_PT)),
                  &painted_to);
    }
    for (Run run = {0}; bars_next_run(p, across_plot(p, pane, id), px(p, BAND_LEAST_PT), &run);)
        draw_band(p, run.rect, &(int){0});
}

/* The blocked part of a call takes a strip under its name. */
static void draw_blocked_calls(Painter *p, const Pane *pane, Id id)
{
    Rect rows = all_rows(p, pane, id), strip = rows;
    strip = rect_cut_bottom(&strip, MAX(px(p, 5), (rows.h - px(p, 14)) / 2));
    bars_scan(p, &pane->timeline->lanes.rows[id].lost, layout_scale(p->app, pane));
    scan_flatten(&p->scan);
    for (Run run = {0}; bars_next_run(p, strip, px(p, 2), &run);) {
        paint_block(p, run.rect, run.style);
        if (run.style != STYLE_PAGEABLE)
            canvas_pattern(&p->canvas, run.rect, PATTERN_HATCH, px(p, HATCH_PT), 0x70000000);
    }
}

void marks_draw_over(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind == LANE_THREAD)
        draw_blocked_calls(p, pane, id);
    Rect rows = rect_inset(all_rows(p, pane, id), 0, -px(p, 2));
    bars_scan(p, &lane->hazards, layout_scale(p->app, pane));
    scan_flatten(&p->scan);
    for (Run run = {0}; bars_next_run(p, rows, px(p, 4), &run);)
        canvas_outline(&p->canvas, run.rect, px(p, 2), p->theme->styles[STYLE_HAZARD]);
    int free_from = 0;
    for (Run run = {0}; bars_next_run(p, rows, px(p, 4), &run);) {
        int x = MAX(rect_right(run.rect) - px(p, 11), run.rect.x + run.rect.w / 2);
        if (x < free_from)
            continue;
        paint_warning(p, (Point){(float)x, (float)rows.y + (float)rows.h / 2}, px(p, WARNING_PT));
        free_from = x + px(p, 3 * WARNING_PT);
    }
}

void marks_draw_spotlight(Painter *p, const Pane *pane, Id id, const Spotlight *spotlight,
                          Color underline)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    size_t rows = layout_rows_shown(pane, id);
    Color veil = color_alpha(p->theme->lanes, 200);
    for (size_t row = 0; row < rows; row++) {
        Rect rest = rows == 1 ? across_plot(p, pane, id) : layout_row(p->app, pane, id, row),
             whole = rest;
        int bottom = rect_bottom(layout_row(p->app, pane, id, row));
        bars_scan(p, &spotlight->rows[lane->first_row + row], layout_scale(p->app, pane));
        scan_flatten(&p->scan);
        for (Run run = {0}; bars_next_run(p, whole, px(p, 2), &run);) {
            canvas_fill(&p->canvas, rect_cut_left(&rest, run.rect.x - rest.x), veil);
            rect_cut_left(&rest, run.rect.w);
            canvas_fill(&p->canvas, (Rect){run.rect.x, bottom - px(p, 1), run.rect.w, px(p, 3)},
                        underline);
        }
        canvas_fill(&p->canvas, rest, veil);
    }
}

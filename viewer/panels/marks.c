#include "panels/marks.h"

#include <math.h>

#include "panels/bars.h"
#include "state/layout.h"

enum { BAND_LEAST_PT = 3, HATCH_PT = 7, WARNING_PT = 13 };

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

/* Notes in the painter's `heights` which pixels of the flattened scan were lost to a barrier. */
static void note_coverage(Painter *p)
{
    size_t width = p->scan.columns.count;
    ARRAY_RESERVE(p->heights, width);
    for (size_t x = 0; x < width; x++)
        p->heights.items[x] = p->scan.columns.items[x].style == STYLE_BARRIER;
}

/* Leaves in the scan the barriers that held this lane up: those that its lost time reaches. */
static void scan_bands(Painter *p, const Timeline *timeline, const Lane *lane, Scale scale)
{
    bars_scan(p, &lane->lost, scale);
    scan_flatten(&p->scan);
    note_coverage(p);
    scan_begin(&p->scan, scale.width_px);
    scan_add(&p->scan, &lane->barriers->felt, scale);
    bool is_culprit = timeline->trace.streams.rows[lane->owner].kind == STREAM_LEGACY;
    scan_flatten(&p->scan);
    for (Run run = {0}; !is_culprit && bars_next_run(p, (Rect){0}, 1, &run);) {
        bool held = false;
        for (int x = MAX(run.rect.x - 1, 0); x < MIN(rect_right(run.rect) + 1, scale.width_px); x++)
            held |= p->heights.items[x];
        for (int x = run.rect.x; !held && x < rect_right(run.rect); x++)
            p->scan.columns.items[x] = (Column){0};
    }
    scan_add(&p->scan, &lane->barriers->hidden, scale);
    scan_flatten(&p->scan);
}

/* Thin bands go over the bars, which would hide them, unless there are so many that they would
 * hide the bars. */
static void draw_bands(Painter *p, const Pane *pane, Id id, bool over)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (!lane->barriers)
        return;
    Rect rect = across_plot(p, pane, id);
    scan_bands(p, pane->timeline, lane, layout_scale(p->app, pane));
    int covered_px = 0, least_px = px(p, BAND_LEAST_PT);
    for (Run run = {0}; bars_next_run(p, rect, least_px, &run);)
        covered_px += run.rect.w;
    bool crowded = covered_px > rect.w / 6;
    for (Run run = {0}; bars_next_run(p, rect, crowded ? 1 : least_px, &run);) {
        bool thin = run.rect.w <= 2 * least_px;
        run.rect.x -= run.rect.w == least_px && !crowded ? least_px / 2 : 0;
        if (over == (thin && !crowded))
            canvas_fill(&p->canvas, run.rect,
                        color_alpha(p->theme->styles[STYLE_BARRIER], over   ? 255
                                                                     : thin ? 170
                                                                            : 110));
    }
}

void marks_draw_under(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind != LANE_STREAM)
        return;
    draw_bands(p, pane, id, false);
    /* The default stream is the culprit, so its own waits are fainter. */
    unsigned ink = pane->timeline->trace.streams.rows[lane->owner].kind == STREAM_LEGACY ? 50 : 95;
    bars_scan(p, &lane->lost, layout_scale(p->app, pane));
    scan_flatten(&p->scan);
    for (Run run = {0}; bars_next_run(p, all_rows(p, pane, id), px(p, 2), &run);) {
        Color color = p->theme->styles[run.style];
        canvas_fill(&p->canvas, run.rect,
                    color_alpha(color, run.rect.w < px(p, HATCH_PT) ? ink + 40 : 14));
        canvas_pattern(&p->canvas, run.rect, PATTERN_HATCH, px(p, HATCH_PT),
                       color_alpha(color, ink));
    }
}

void marks_draw_over(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    draw_bands(p, pane, id, true);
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

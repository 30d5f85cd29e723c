#include "panels/marks.h"

#include <math.h>

#include "model/describe.h"
#include "panels/bars.h"
#include "state/layout.h"

enum {
    BAND_LEAST_PT = 3,
    HATCH_PT = 7,
    WARNING_PT = 13,
    CROWDED_PART = 7,
    FULL = 256,
    LABEL_FROM_PT = 80,
    SENTENCE_FROM_PT = 240
};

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

/* Leaves in the painter's `heights`, from index 1, how much of each pixel a stream lost to
 * barriers, from 1 to FULL; or 0. Returns whether it lost any. */
static bool scan_losses(Painter *p, const Lane *lane, Scale scale)
{
    size_t count = (size_t)scale.width_px + 2;
    ARRAY_RESERVE(p->heights, count);
    memset(p->heights.items, 0, count * sizeof *p->heights.items);
    bars_scan(p, &lane->lost, scale);
    scan_flatten(&p->scan);
    bool any = false;
    for (int x = p->scan.first_px; x < p->scan.end_px; x++) {
        const Column *column = &p->scan.columns.items[x];
        if (column->style == STYLE_BARRIER) {
            p->heights.items[x + 1] = CLAMP((int)(column->busy * FULL), 1, FULL);
            any = true;
        }
    }
    return any;
}

/* Leaves in the scan the barriers that held this lane up: the pixels that its lost time reaches,
 * each as busy as that. The default stream keeps all of its own. */
static void scan_bands(Painter *p, const Timeline *timeline, const Lane *lane, Scale scale)
{
    bool is_culprit = timeline->trace.streams.rows[lane->owner].kind == STREAM_LEGACY;
    bool is_held = !is_culprit && scan_losses(p, lane, scale);
    scan_begin(&p->scan, scale.width_px);
    if (is_culprit || is_held)
        scan_add(&p->scan, &lane->barriers->track, scale);
    scan_flatten(&p->scan);
    for (int x = p->scan.first_px; x < p->scan.end_px; x++) {
        Column *column = &p->scan.columns.items[x];
        const int *near = p->heights.items + x;
        int lost = is_culprit ? FULL : MAX(near[1], MAX(near[0], near[2]));
        *column = lost ? (Column){(float)lost / FULL, .style = column->style} : (Column){0};
    }
}

/* Thin bands go over the bars, which would hide them. They get thinner where there are many, and
 * fainter where they cost less than a pixel. */
static void draw_bands(Painter *p, const Pane *pane, Id id, bool over)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (!lane->barriers)
        return;
    Rect rect = across_plot(p, pane, id);
    scan_bands(p, pane->timeline, lane, layout_scale(p->app, pane));
    int count = 0, thin_px = 2 * px(p, BAND_LEAST_PT);
    for (Run run = {0}; bars_next_run(p, rect, 1, &run);)
        count += run.rect.w <= thin_px;
    int least_px = MIN(rect.w / CROWDED_PART / MAX(count, 1), px(p, BAND_LEAST_PT));
    for (Run run = {0}; bars_next_run(p, rect, 1, &run);) {
        bool thin = run.rect.w <= thin_px;
        if (over != (thin && least_px))
            continue;
        int more_px = run.busy > 0.5F ? MAX(least_px - run.rect.w, 0) : 0;
        run.rect.x -= more_px; /* into the lost time, and not over what follows */
        run.rect.w += more_px;
        float alpha = (over ? 255.F : thin ? 170.F : 110.F) * (0.3F + 0.7F * run.busy);
        canvas_fill(&p->canvas, run.rect,
                    color_alpha(p->theme->styles[STYLE_BARRIER], (unsigned)lroundf(alpha)));
    }
}

/* As much as fits of "Waited 2.00 ms for cudaMemset on the default stream (pipeline.cu:41)." */
static void draw_wait_label(Painter *p, const Timeline *timeline, Rect rect, const Wait *wait)
{
    int pad = px(p, 5), room_px = rect.w - 4 * pad;
    Quantity lost = units_duration(wait->end_ns - wait->start_ns);
    text_clear(&p->text);
    if (room_px > px(p, SENTENCE_FROM_PT))
        describe_wait(&p->text, timeline, wait);
    const char *label = text_string(&p->text);
    if (!*label || paint_width(p, FONT_SMALL, label) > room_px)
        label = paint_format(p, "waited %s", lost.text);
    int width_px = paint_width(p, FONT_SMALL, label);
    if (width_px > room_px)
        return;
    rect = rect_inset(rect, (rect.w - width_px) / 2 - pad, MAX(rect.h - px(p, 16), 0) / 2);
    canvas_rounded(&p->canvas, rect, px(p, 3), p->theme->lanes);
    paint_centered(p, rect, FONT_SMALL, p->theme->muted, label);
}

static void draw_wait_labels(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind != LANE_STREAM || lane->rows.count > 1) /* they would cover another row's bars */
        return;
    Rect rows = all_rows(p, pane, id);
    bars_scan(p, &lane->lost, layout_scale(p->app, pane));
    bars_keep_wide(p, px(p, LABEL_FROM_PT));
    for (size_t i = 0; i < p->named.count; i++)
        draw_wait_label(p, pane->timeline, bars_bar_rect(rows, &p->named.items[i]),
                        &pane->timeline->trace.results.waits.rows[p->named.items[i].id]);
}

void marks_draw_under(Painter *p, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind != LANE_STREAM)
        return;
    draw_bands(p, pane, id, false);
    /* The default stream is the culprit, so its own waits are fainter. */
    float full_ink =
        pane->timeline->trace.streams.rows[lane->owner].kind == STREAM_LEGACY ? 50 : 120;
    Rect rows = all_rows(p, pane, id);
    bars_scan(p, &lane->lost, layout_scale(p->app, pane));
    scan_flatten(&p->scan);
    for (Run run = {0}; bars_next_run(p, rows, px(p, 2), &run);) {
        Color color = p->theme->styles[run.style];
        unsigned ink = (unsigned)(full_ink * (0.4F + 0.6F * run.busy));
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
    draw_wait_labels(p, pane, id);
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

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

/* Leaves in the painter's `heights`, from index 1, how much of each pixel of its flattened scan was
 * lost to barriers, from 1 to FULL; or 0. Returns whether any was. */
static bool note_losses(Painter *p)
{
    size_t count = p->scan.columns.count + 2;
    ARRAY_RESERVE(p->heights, count);
    memset(p->heights.items, 0, count * sizeof *p->heights.items);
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

/* Leaves in the painter's scan the barriers that held a lane up: the pixels that its noted losses
 * reach, each as busy as those. The default stream keeps all of its own. */
static void scan_bands(Painter *p, Marks *marks, const Barriers *barriers, Scale scale,
                       bool is_culprit)
{
    if (marks->barriers != barriers) {
        marks->barriers = barriers;
        scan_begin(&marks->scan, scale.width_px);
        scan_add(&marks->scan, &barriers->track, scale);
        scan_flatten(&marks->scan);
    }
    scan_begin(&p->scan, scale.width_px);
    p->scan.first_px = marks->scan.first_px;
    p->scan.end_px = marks->scan.end_px;
    for (int x = p->scan.first_px; x < p->scan.end_px; x++) {
        const int *near = p->heights.items + x;
        int lost = is_culprit ? FULL : MAX(near[1], MAX(near[0], near[2]));
        if (lost)
            p->scan.columns.items[x] =
                (Column){(float)lost / FULL, .style = marks->scan.columns.items[x].style};
    }
}

/* Thin bands go over the bars, which would hide them. They get thinner where there are many, and
 * fainter where they cost less than a pixel. */
static void place_bands(Painter *p, Marks *marks, Rect rect)
{
    int count = 0, thin_px = 2 * px(p, BAND_LEAST_PT);
    for (Run run = {0}; bars_next_run(p, rect, 1, &run);)
        count += run.rect.w <= thin_px;
    int least_px = MIN(rect.w / CROWDED_PART / MAX(count, 1), px(p, BAND_LEAST_PT));
    for (Run run = {0}; bars_next_run(p, rect, 1, &run);) {
        bool thin = run.rect.w <= thin_px, over = thin && least_px;
        int more_px = run.busy > 0.5F ? MAX(least_px - run.rect.w, 0) : 0;
        run.rect.x -= more_px; /* into the lost time, and not over what follows */
        run.rect.w += more_px;
        float alpha = (over ? 255.F : thin ? 170.F : 110.F) * (0.3F + 0.7F * run.busy);
        Color color = color_alpha(p->theme->styles[STYLE_BARRIER], (unsigned)lroundf(alpha));
        if (over)
            ARRAY_PUSH(marks->bands, (Band){run.rect, color});
        else
            canvas_fill(&p->canvas, run.rect, color);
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

/* Of the painter's flattened scan. */
static void draw_hatching(Painter *p, Rect rows, float full_ink)
{
    for (Run run = {0}; bars_next_run(p, rows, px(p, 2), &run);) {
        Color color = p->theme->styles[run.style];
        unsigned ink = (unsigned)(full_ink * (0.4F + 0.6F * run.busy));
        if (run.rect.w < px(p, HATCH_PT))
            canvas_fill(&p->canvas, run.rect, color_alpha(color, ink + 40));
        else
            canvas_pattern(&p->canvas, run.rect, PATTERN_HATCH, px(p, HATCH_PT),
                           color_alpha(color, ink));
    }
}

void marks_free(Marks *marks)
{
    scan_free(&marks->scan);
    free(marks->bands.items);
    free(marks->waits.items);
}

void marks_draw_under(Painter *p, Marks *marks, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    marks->bands.count = marks->waits.count = 0;
    if (lane->kind != LANE_STREAM)
        return;
    bool is_culprit = pane->timeline->trace.streams.rows[lane->owner].kind == STREAM_LEGACY;
    Scale scale = layout_scale(p->app, pane);
    bars_scan(p, &lane->lost, scale);
    if (lane->rows.count == 1) /* else a label would cover another row's bars */
        bars_keep_wide(p, &marks->waits, px(p, LABEL_FROM_PT));
    scan_flatten(&p->scan);
    draw_hatching(p, all_rows(p, pane, id), is_culprit ? 60 : 135);
    if (lane->barriers && (note_losses(p) || is_culprit)) {
        scan_bands(p, marks, lane->barriers, scale, is_culprit);
        place_bands(p, marks, across_plot(p, pane, id));
    }
}

void marks_draw_over(Painter *p, const Marks *marks, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    for (size_t i = 0; i < marks->bands.count; i++)
        canvas_fill(&p->canvas, marks->bands.items[i].rect, marks->bands.items[i].color);
    for (size_t i = 0; i < marks->waits.count; i++)
        draw_wait_label(p, pane->timeline,
                        bars_bar_rect(all_rows(p, pane, id), &marks->waits.items[i]),
                        &pane->timeline->trace.results.waits.rows[marks->waits.items[i].id]);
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

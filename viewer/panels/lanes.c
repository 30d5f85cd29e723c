/* One pane: its caption, and its lanes with their labels. */
#include <math.h>

#include "panels/bars.h"
#include "panels/marks.h"
#include "panels/panels.h"
#include "state/layout.h"
#include "trace/names.h"

enum { CHART_STREAMS = 4 };

static void draw_comparison(Painter *p, Rect *line, int64_t span_ns, int64_t main_ns)
{
    if (span_ns <= 0 || main_ns <= 0)
        return;
    bool faster = span_ns <= main_ns;
    double ratio = faster ? (double)main_ns / (double)span_ns : (double)span_ns / (double)main_ns;
    if (ratio < 1.05)
        paint_left(p, line, FONT_BOLD, p->theme->muted, "   about the same");
    else
        paint_left(p, line, FONT_BOLD, faster ? p->theme->good : p->theme->styles[STYLE_BARRIER],
                   paint_format(p, "   %.1f× %s", ratio, faster ? "faster" : "slower"));
}

static void draw_ticked(Painter *p, Rect *line)
{
    const IdList *listed = &app_timeline(p->app)->listed;
    paint_left(p, line, FONT_TEXT, p->theme->muted,
               "    A replay, not a measurement, with these fixed:  ");
    for (size_t i = 0; i < listed->count && line->w > px(p, 50); i++)
        if (p->app->ticked[listed->items[i]])
            paint_badge(p, line, listed->items[i]);
}

static void draw_caption(Painter *p, PaneId id)
{
    const App *app = p->app;
    const Theme *theme = p->theme;
    const Pane *pane = &app->panes[id];
    bool predicted = id == PANE_PREDICTION;
    int64_t main_ns = span_length(app_timeline(app)->span);
    int64_t span_ns =
        predicted ? main_ns - app->predicted_saving_ns : span_length(pane->timeline->span);
    canvas_fill(&p->canvas, pane->caption,
                predicted ? color_mix(theme->panel, theme->good, 40) : theme->raised);
    Rect line = rect_inset(pane->caption, px(p, 12), 0);
    bool compared = app->panes[PANE_SECOND].timeline && pane->path;
    paint_left(p, &line, FONT_BOLD, predicted ? theme->good : theme->text,
               predicted  ? "Prediction"
               : compared ? text_base_name(pane->path)
                          : "Measured");
    paint_left(p, &line, FONT_TEXT, theme->text,
               paint_format(p, "   %s", units_duration(span_ns).text));
    if (id != PANE_MAIN)
        draw_comparison(p, &line, span_ns, main_ns);
    size_t findings = pane->timeline->listed.count;
    if (predicted)
        draw_ticked(p, &line);
    else if (compared)
        paint_left(p, &line, FONT_TEXT, theme->muted,
                   paint_format(p, "    %s finding%s", units_count(findings).text,
                                findings == 1 ? "" : "s"));
}

static void draw_fold(Painter *p, Rect rect, bool folded)
{
    float x = (float)rect.x + (float)rect.w / 2, y = (float)rect.y + (float)rect.h / 2;
    float near = 2.5F * p->app->scale, far = 4 * p->app->scale;
    if (folded)
        canvas_triangle(&p->canvas, (Point){x - near, y - far}, (Point){x + near, y},
                        (Point){x - near, y + far}, p->theme->muted);
    else
        canvas_triangle(&p->canvas, (Point){x - far, y - near}, (Point){x + far, y - near},
                        (Point){x, y + near}, p->theme->faint);
}

static void draw_pin(Painter *p, Rect rect, Color color)
{
    int x = rect.x + rect.w / 2, y = rect.y + rect.h / 2;
    canvas_rounded(&p->canvas, (Rect){x - px(p, 2), y - px(p, 6), px(p, 5), px(p, 7)}, px(p, 1),
                   color);
    canvas_fill(&p->canvas, (Rect){x - px(p, 4), y, px(p, 9), px(p, 2)}, color);
    canvas_fill(&p->canvas, (Rect){x, y, px(p, 1), px(p, 6)}, color);
}

/* On two lines where the lane is tall enough. */
static void draw_names(Painter *p, const Timeline *timeline, const Lane *lane, Rect rect)
{
    const Theme *theme = p->theme;
    bool is_device = lane->kind == LANE_DEVICE;
    bool stacked = is_device || (rect.h >= px(p, 40) && *lane->subtitle);
    Rect second = rect, *small = stacked ? &second : &rect;
    if (stacked) {
        rect = rect_inset(rect, 0, (rect.h - px(p, 30)) / 2);
        second = rect_cut_bottom(&rect, px(p, 14));
    }
    /* A sample cannot tell how much of its work overlaps. */
    if (lane->kind == LANE_STREAM || (is_device && timeline->sampling == 1)) {
        int64_t span_ns = span_length(timeline->span);
        int64_t busy_ns = (int64_t)((double)lane->busy_ns * timeline->sampling);
        paint_right(p, small, FONT_SMALL, theme->muted,
                    paint_format(p, " %s%s", names_share(MIN(busy_ns, span_ns), span_ns).text,
                                 stacked && !is_device ? " busy" : ""));
    }
    paint_left(p, &rect, is_device || lane->kind == LANE_PROCESS ? FONT_BOLD : FONT_TEXT,
               lane->items == ITEM_RANGE ? theme->muted : theme->text, lane->title);
    rect_cut_left(&rect, px(p, 6));
    if (is_device)
        paint_left(p, &second, FONT_SMALL, theme->faint, "operations at once");
    Rect *room = is_device ? &rect : small;
    if (room->w > px(p, 50) || paint_fits(p, FONT_SMALL, lane->subtitle, room->w))
        paint_left(p, room, FONT_SMALL, theme->faint, lane->subtitle);
}

static void draw_label(Painter *p, PaneId pane_id, Id id, Rect rect)
{
    const Theme *theme = p->theme;
    const Pane *pane = &p->app->panes[pane_id];
    const Lane *lane = &pane->timeline->lanes.rows[id];
    const LaneState *state = &pane->lanes[id];
    bool heading = lane->kind == LANE_PROCESS || lane->kind == LANE_DEVICE;
    if (lane->rows.count > 1)
        rect.h = MIN(rect.h, pane->row_px);
    if (heading || lane->rows.count > 1)
        paint_hotspot(
            p, (Hotspot){rect, HOT_FOLD, id, pane_id, NULL, state->folded ? "Unfold" : "Fold"});
    rect_cut_left(&rect, px(p, lane->kind == LANE_PROCESS  ? 4
                               : lane->kind == LANE_STREAM ? 14
                                                           : 10));
    Rect fold = rect_cut_left(&rect, px(p, 16));
    if (heading || lane->rows.count > 1)
        draw_fold(p, fold, state->folded);

    Pick hover = p->app->pointer.hover;
    rect_cut_right(&rect, px(p, 8));
    if (state->pinned ||
        (hover.pane == pane_id && hover.lane == id && p->app->pointer.x < rect_right(rect))) {
        Rect pin = rect_cut_right(&rect, px(p, 18));
        bool hovered = paint_hotspot(p, (Hotspot){pin, HOT_PIN, id, pane_id, NULL,
                                                  state->pinned ? "Unpin" : "Pin to the top"});
        draw_pin(p, pin, state->pinned || hovered ? theme->accent : theme->faint);
    }
    draw_names(p, pane->timeline, lane, rect);
}

/* The chart of how many operations run at once. Its top is the highest pixel in view, but leaves
 * room for the overlap that the device's streams could have. */
static void draw_concurrency(Painter *p, const Pane *pane, Id id)
{
    const Theme *theme = p->theme;
    const Timeline *timeline = pane->timeline;
    Rect lane = layout_lane(pane, id), plot = p->app->layout.plot;
    Rect chart = {plot.x, lane.y + px(p, 4), plot.w, lane.h - px(p, 5)};
    Id streams = 0;
    while (streams < CHART_STREAMS && id + streams < timeline->lanes.count &&
           timeline->lanes.rows[id + streams + 1].parent == id)
        streams++;
    bars_scan(p, timeline->lanes.rows[id].rows.items, layout_scale(p->app, pane));
    float most = fmaxf(ceilf(bars_flatten(p, timeline->sampling) - 0.05F), (float)streams);
    bars_draw_counts(p, chart, most, color_mix(theme->lanes, theme->muted, 120),
                     color_mix(theme->lanes, theme->good, 170));
    const char *top = paint_format(p, "%.0f", (double)most);
    Rect tag = {plot.x, lane.y + px(p, 1), paint_width(p, FONT_SMALL, top) + px(p, 8), px(p, 13)};
    canvas_rounded(&p->canvas, tag, px(p, 3), color_alpha(theme->lanes, 200));
    paint_centered(p, tag, FONT_SMALL, theme->faint, top);
}

static void draw_content(Painter *p, Marks *marks, const Pane *pane, Id id)
{
    const Lane *lane = &pane->timeline->lanes.rows[id];
    if (lane->kind == LANE_DEVICE) {
        draw_concurrency(p, pane, id);
        return;
    }
    marks_draw_under(p, marks, pane, id);
    for (size_t row = 0; row < layout_rows_shown(pane, id); row++) {
        Rect rect = layout_row(p->app, pane, id, row);
        if (!rect_is_empty(rect_intersect(rect, p->canvas.clip)))
            bars_draw_items(p, rect, pane->timeline, lane, row, layout_scale(p->app, pane));
    }
    marks_draw_over(p, marks, pane, id);
    if (pane->matches.rows)
        marks_draw_spotlight(p, pane, id, &pane->matches, p->theme->accent);
    else if (pane->path_light.count)
        marks_draw_spotlight(p, pane, id, &pane->path_light, p->theme->styles[STYLE_PATH]);
}

static void draw_lane(Painter *p, Marks *marks, PaneId pane_id, Id id)
{
    const Pane *pane = &p->app->panes[pane_id];
    Rect rect = layout_lane(pane, id), edge = rect, plot = p->app->layout.plot;
    bool is_process = pane->timeline->lanes.rows[id].kind == LANE_PROCESS;
    Rect old = canvas_clip(&p->canvas, layout_lane_clip(pane, id));
    if (is_process)
        canvas_fill(&p->canvas, rect, p->theme->panel);
    canvas_fill(&p->canvas, rect_cut_bottom(&edge, px(p, 1)),
                is_process ? p->theme->border : p->theme->grid);
    draw_label(p, pane_id, id,
               is_process ? rect_cut_left(&rect, px(p, 400))
                          : rect_cut_left(&rect, plot.x - rect.x));
    canvas_clip(&p->canvas, plot);
    if (!is_process)
        draw_content(p, marks, pane, id);
    p->canvas.clip = old;
}

void lanes_draw(Painter *p, PaneId id)
{
    const Pane *pane = &p->app->panes[id];
    Rect labels = {pane->area.x, pane->area.y, p->app->layout.plot.x - pane->area.x, pane->area.h};
    if (!rect_is_empty(pane->caption))
        draw_caption(p, id);
    canvas_fill(&p->canvas, labels, p->theme->panel);
    ruler_draw_grid(p, pane->area);
    Marks marks = {0};
    TABLE_EACH (lane, pane->timeline->lanes)
        if (!rect_is_empty(layout_lane_clip(pane, lane)))
            draw_lane(p, &marks, id, lane);
    marks_free(&marks);
    if (pane->scrolled.y > pane->area.y)
        canvas_fill(&p->canvas,
                    (Rect){pane->area.x, pane->scrolled.y - px(p, 1), pane->area.w, px(p, 1)},
                    p->theme->accent);
    paint_scrollbar(p, pane->scrolled, (ScrollId)(SCROLL_PANE + id),
                    p->app->scrolls[SCROLL_PANE + id].content_px);
}

/* All of the GPU's work in one strip, with the findings below it and a frame around the view. */
#include "panels/bars.h"
#include "panels/panels.h"
#include "state/layout.h"

void minimap_draw(Painter *p)
{
    const App *app = p->app;
    const Theme *theme = p->theme;
    const Timeline *timeline = app_timeline(app);
    Rect area = app->layout.minimap, plot = app->layout.plot;
    Rect label = rect_inset((Rect){area.x, area.y, plot.x - area.x, area.h}, px(p, 12), 0);
    if (app->panes[PANE_MAIN].path)
        paint_left(p, &label, FONT_SMALL, theme->muted, text_base_name(app->panes[PANE_MAIN].path));

    Rect strip = {plot.x, area.y + px(p, 5), plot.w, area.h - px(p, 7)}, chart = strip;
    Rect marks = rect_cut_bottom(&chart, px(p, 3));
    Scale scale = layout_minimap_scale(app);
    canvas_clip(&p->canvas, strip);
    canvas_fill(&p->canvas, strip, theme->lanes);
    scan_begin(&p->scan, plot.w);
    TABLE_EACH (lane, timeline->lanes)
        if (timeline->lanes.rows[lane].kind == LANE_DEVICE)
            scan_add(&p->scan, timeline->lanes.rows[lane].rows.items, scale);
    float most = bars_flatten(p, timeline->sampling) * 1.2F + 1e-6F;
    Color color = color_mix(theme->lanes, theme->muted, 130);
    bars_draw_counts(p, chart, most, color, color);

    for (size_t i = app->marker_count; i-- > 0;) {
        bars_scan(p, &timeline->instances[app->markers[i]], scale);
        scan_flatten(&p->scan);
        for (Run run = {0}; bars_next_run(p, marks, px(p, 2), &run);)
            canvas_fill(&p->canvas, run.rect, theme->styles[run.style]);
    }

    Stretch shown = app->view.shown;
    Span span = {(int64_t)shown.start_ns, (int64_t)(shown.start_ns + shown.length_ns)};
    Rect frame = rect_intersect(bars_span_rect(strip, scale, span, px(p, 4)), strip);
    canvas_fill(&p->canvas, frame, color_alpha(theme->accent, frame.w < strip.w - 2 ? 50 : 0));
    canvas_outline(&p->canvas, frame, px(p, 1),
                   frame.w < strip.w - 2 ? theme->accent : theme->border);
}

/* The time axis, on the trace's own clock, which is also SQL's. */
#include <math.h>

#include "model/describe.h"
#include "panels/bars.h"
#include "panels/panels.h"
#include "state/layout.h"

typedef struct {
    Scale scale;
    int64_t first_ns;
    int64_t step_ns;
    int64_t end_ns;
} Ticks;

/* Steps of 1, 2 or 5 times a power of ten, far enough apart for their labels. */
static Ticks choose_ticks(Painter *p)
{
    Stretch shown = p->app->view.shown;
    Ticks ticks = {layout_scale(p->app, &p->app->panes[PANE_MAIN]), 0, 1,
                   (int64_t)(shown.start_ns + shown.length_ns)};
    for (int i = 0;; i++) {
        Quantity label = describe_time(ticks.end_ns, ticks.end_ns, ticks.step_ns);
        if ((double)ticks.step_ns * ticks.scale.px_per_ns >=
            px(p, 30 + 8 * (int)strlen(label.text)))
            break;
        ticks.step_ns = i % 3 == 1 ? ticks.step_ns / 2 * 5 : ticks.step_ns * 2;
    }
    ticks.first_ns = MAX((int64_t)floor(shown.start_ns / (double)ticks.step_ns), 0) * ticks.step_ns;
    return ticks;
}

static int tick_x(const Painter *p, const Ticks *ticks, double time_ns)
{
    return p->app->layout.plot.x +
           (int)lround((time_ns - ticks->scale.start_ns) * ticks->scale.px_per_ns);
}

void ruler_draw(Painter *p)
{
    const Theme *theme = p->theme;
    Rect area = p->app->layout.ruler, plot = p->app->layout.plot;
    Rect label = rect_inset((Rect){area.x, area.y, plot.x - area.x, area.h}, px(p, 12), 0);
    paint_left(
        p, &label, FONT_SMALL, theme->faint,
        paint_format(p, "%s in view", units_duration((int64_t)p->app->view.shown.length_ns).text));
    const Pointer *pointer = &p->app->pointer;
    Ticks ticks = choose_ticks(p);
    if (rect_contains(plot, pointer->x, pointer->y)) {
        Quantity time = describe_time(llround(layout_time_at(p->app, pointer->x)), ticks.end_ns,
                                      ticks.step_ns / 100);
        rect_cut_left(&label, px(p, 6));
        if (paint_width(p, FONT_SMALL, time.text) <= label.w)
            paint_right(p, &label, FONT_SMALL, theme->accent, time.text);
        canvas_fill(&p->canvas, (Rect){pointer->x, area.y + px(p, 16), px(p, 1), area.h},
                    theme->accent);
    }
    canvas_clip(&p->canvas, plot);
    for (int64_t time_ns = ticks.first_ns; time_ns <= ticks.end_ns; time_ns += ticks.step_ns) {
        int x = tick_x(p, &ticks, (double)time_ns);
        canvas_fill(&p->canvas, (Rect){x, area.y + px(p, 6), px(p, 1), area.h}, theme->border);
        Rect room = {x + px(p, 5), area.y, plot.w, area.h - px(p, 2)};
        Quantity time = describe_time(time_ns, ticks.end_ns, ticks.step_ns);
        if (room.x >= plot.x && room.x + paint_width(p, FONT_SMALL, time.text) <= rect_right(plot))
            paint_left(p, &room, FONT_SMALL, theme->muted, time.text);
        for (int part = 1; part < 5; part++) {
            x = tick_x(p, &ticks, (double)time_ns + (double)ticks.step_ns * part / 5);
            canvas_fill(&p->canvas, (Rect){x, rect_bottom(area) - px(p, 3), px(p, 1), px(p, 3)},
                        theme->border);
        }
    }
}

void ruler_draw_grid(Painter *p, Rect rect)
{
    Rect old = canvas_clip(&p->canvas, p->app->layout.plot);
    Ticks ticks = choose_ticks(p);
    for (int64_t time_ns = ticks.first_ns; time_ns <= ticks.end_ns; time_ns += ticks.step_ns)
        canvas_fill(&p->canvas,
                    (Rect){tick_x(p, &ticks, (double)time_ns), rect.y, px(p, 1), rect.h},
                    p->theme->grid);
    p->canvas.clip = old;
}

void ruler_draw_range(Painter *p)
{
    const App *app = p->app;
    if (!app->has_range)
        return;
    Rect plot = app->layout.plot, old = canvas_clip(&p->canvas, plot);
    Rect band =
        bars_span_rect(plot, layout_scale(app, &app->panes[PANE_MAIN]), app->range, px(p, 2));
    canvas_fill(&p->canvas, band, color_alpha(p->theme->accent, 36));
    canvas_outline(&p->canvas, rect_inset(band, 0, -px(p, 1)), px(p, 1), p->theme->accent);
    band = rect_intersect(band, plot);
    if (!rect_is_empty(band)) {
        Quantity length = units_duration(span_length(app->range));
        int width_px = paint_width(p, FONT_BOLD, length.text) + px(p, 16);
        Rect tag = {band.x + (band.w - width_px) / 2, plot.y + px(p, 2), width_px, px(p, 20)};
        canvas_rounded(&p->canvas, tag, px(p, 10), p->theme->accent);
        paint_centered(p, tag, FONT_BOLD, theme_ink(p->theme->accent), length.text);
    }
    p->canvas.clip = old;
}

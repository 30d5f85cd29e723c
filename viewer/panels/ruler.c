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
    int64_t base_ns; /* the leading digits that all labels share, which are written once */
    int64_t unit_ns; /* of those digits */
} Ticks;

static Quantity describe_tick(const Ticks *ticks, int64_t time_ns)
{
    int64_t largest_ns = ticks->base_ns ? ticks->unit_ns - 1 : ticks->end_ns;
    return describe_time(time_ns - ticks->base_ns, largest_ns, ticks->step_ns);
}

/* Steps of 1, 2 or 5 times a power of ten, far enough apart for their labels. */
static Ticks choose_ticks(Painter *p)
{
    Stretch shown = p->app->view.shown;
    Ticks ticks = {layout_scale(p->app, &p->app->panes[PANE_MAIN]), 0, 1,
                   (int64_t)(shown.start_ns + shown.length_ns), .unit_ns = 1000};
    while ((double)ticks.unit_ns < shown.length_ns)
        ticks.unit_ns *= 1000;
    if (ticks.unit_ns <= 1000000000 && shown.length_ns * 5 < (double)ticks.unit_ns)
        ticks.base_ns = MAX((int64_t)shown.start_ns, 0) / ticks.unit_ns * ticks.unit_ns;
    for (int i = 0; (double)ticks.step_ns * ticks.scale.px_per_ns <
                    px(p, 34 + 8 * (int)strlen(describe_tick(&ticks, ticks.end_ns).text));
         i++)
        ticks.step_ns = i % 3 == 1 ? ticks.step_ns / 2 * 5 : ticks.step_ns * 2;
    ticks.first_ns = MAX((int64_t)floor(shown.start_ns / (double)ticks.step_ns), 0) * ticks.step_ns;
    return ticks;
}

static int tick_x(const Painter *p, const Ticks *ticks, double time_ns)
{
    return p->app->layout.plot.x +
           (int)lround((time_ns - ticks->scale.start_ns) * ticks->scale.px_per_ns);
}

static void draw_pointer_time(Painter *p, const Ticks *ticks)
{
    Rect area = p->app->layout.ruler, plot = p->app->layout.plot;
    int x = p->app->pointer.x;
    if (!rect_contains(plot, x, p->app->pointer.y) || p->app->pointer.drag == DRAG_RANGE)
        return;
    Quantity time =
        describe_time(llround(layout_time_at(p->app, x)), ticks->end_ns, ticks->step_ns / 100);
    int width_px = paint_width(p, FONT_SMALL, time.text) + px(p, 12);
    Rect tag = {CLAMP(x - width_px / 2, plot.x, rect_right(plot) - width_px), area.y + px(p, 2),
                width_px, px(p, 17)};
    canvas_fill(&p->canvas, (Rect){x, tag.y, px(p, 1), area.h}, p->theme->accent);
    canvas_rounded(&p->canvas, tag, px(p, 4), p->theme->raised);
    paint_centered(p, tag, FONT_SMALL, p->theme->accent, time.text);
}

void ruler_draw(Painter *p)
{
    const Theme *theme = p->theme;
    Rect area = p->app->layout.ruler, plot = p->app->layout.plot;
    Rect label = {area.x + px(p, 12), area.y, plot.x - area.x - px(p, 20), area.h - px(p, 2)};
    Ticks ticks = choose_ticks(p);
    if (ticks.base_ns)
        paint_right(p, &label, FONT_SMALL, theme->text,
                    describe_time(ticks.base_ns, ticks.base_ns, ticks.unit_ns).text);
    paint_left(
        p, &label, FONT_SMALL, theme->faint,
        paint_format(p, "%s in view", units_duration((int64_t)p->app->view.shown.length_ns).text));
    canvas_clip(&p->canvas, plot);
    for (int64_t time_ns = ticks.first_ns; time_ns <= ticks.end_ns; time_ns += ticks.step_ns) {
        int x = tick_x(p, &ticks, (double)time_ns);
        canvas_fill(&p->canvas, (Rect){x, area.y + px(p, 6), px(p, 1), area.h}, theme->border);
        Rect room = {x + px(p, 5), area.y, rect_right(plot) - x - px(p, 5), label.h};
        const char *time =
            paint_format(p, "%s%s", ticks.base_ns ? "+" : "", describe_tick(&ticks, time_ns).text);
        if (room.x >= plot.x && paint_fits(p, FONT_SMALL, time, room.w))
            paint_left(p, &room, FONT_SMALL, theme->muted, time);
        for (int part = 1; part < 5; part++) {
            x = tick_x(p, &ticks, (double)time_ns + (double)ticks.step_ns * part / 5);
            canvas_fill(&p->canvas, (Rect){x, rect_bottom(area) - px(p, 3), px(p, 1), px(p, 3)},
                        theme->border);
        }
    }
    draw_pointer_time(p, &ticks);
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

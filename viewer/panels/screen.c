/* The order in which panels are drawn. */
#include "panels/panels.h"

static void draw_within(Painter *p, Rect rect, Color background, void (*draw)(Painter *))
{
    if (rect_is_empty(rect))
        return;
    Rect old = canvas_clip(&p->canvas, rect);
    canvas_fill(&p->canvas, rect, background);
    draw(p);
    p->canvas.clip = old;
}

static void draw_panes(Painter *p)
{
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        if (p->app->panes[pane].timeline) {
            lanes_draw(p, pane);
            arrows_draw(p, pane);
        }
    }
}

static void draw_borders(Painter *p)
{
    Layout layout = p->app->layout;
    if (!rect_is_empty(layout.bottom))
        paint_hotspot(
            p, (Hotspot){{layout.bottom.x, layout.bottom.y - px(p, 3), layout.bottom.w, px(p, 7)},
                         .kind = HOT_SPLITTER});
    Rect lines[] = {rect_cut_bottom(&layout.header, px(p, 1)),
                    rect_cut_right(&layout.sidebar, px(p, 1)),
                    rect_cut_top(&layout.panes, px(p, 1)), rect_cut_top(&layout.legend, px(p, 1)),
                    rect_cut_top(&layout.bottom, px(p, 1))};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        canvas_fill(&p->canvas, lines[i], p->theme->border);
}

void screen_draw(Painter *p, const App *app, Drawn *drawn)
{
    const Layout *layout = &app->layout;
    const Theme *theme = app->light ? &theme_light : &theme_dark;
    p->app = app;
    p->theme = theme;
    p->drawn = drawn;
    p->canvas.clip = (Rect){0, 0, p->canvas.width, p->canvas.height};
    drawn->hotspots.count = 0;
    fonts_set_scale(p->fonts, app->scale);
    if (app_timeline(app)) {
        draw_within(p, layout->header, theme->panel, header_draw);
        draw_within(p, layout->sidebar, theme->panel, findings_draw);
        draw_within(p, layout->minimap, theme->panel, minimap_draw);
        draw_within(p, layout->ruler, theme->panel, ruler_draw);
        draw_within(p, layout->markers, theme->panel, markers_draw);
        draw_within(p, layout->panes, theme->lanes, draw_panes);
        draw_within(p, layout->legend, theme->panel, legend_draw);
        draw_within(p, layout->bottom, theme->panel, app->sql_open ? sql_draw : details_draw);
        draw_borders(p);
        ruler_draw_range(p);
        tooltip_draw(p);
    } else {
        canvas_fill(&p->canvas, p->canvas.clip, theme->lanes);
    }
    status_draw(p);
    if (app->help_open)
        help_draw(p);
}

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

static void draw_timeline(Painter *p)
{
    Layout layout = p->app->layout;
    const Theme *theme = p->theme;
    draw_within(p, layout.minimap, theme->panel, minimap_draw);
    draw_within(p, layout.ruler, theme->panel, ruler_draw);
    draw_within(p, layout.markers, theme->panel, markers_draw);
    draw_within(p, layout.panes, theme->lanes, draw_panes);
    draw_within(p, layout.legend, theme->panel, legend_draw);
    canvas_fill(&p->canvas, rect_cut_top(&layout.panes, px(p, 1)), theme->border);
    canvas_fill(&p->canvas, rect_cut_top(&layout.legend, px(p, 1)), theme->border);
    ruler_draw_range(p);
    tooltip_draw(p);
}

static void draw_panels(Painter *p)
{
    Layout layout = p->app->layout;
    const Theme *theme = p->theme;
    draw_within(p, layout.header, theme->panel, header_draw);
    draw_within(p, layout.sidebar, theme->panel, findings_draw);
    draw_within(p, layout.bottom, theme->panel, p->app->sql_open ? sql_draw : details_draw);
    if (!rect_is_empty(layout.bottom))
        paint_hotspot(
            p, (Hotspot){{layout.bottom.x, layout.bottom.y - px(p, 3), layout.bottom.w, px(p, 7)},
                         .kind = HOT_SPLITTER});
    canvas_fill(&p->canvas, rect_cut_bottom(&layout.header, px(p, 1)), theme->border);
    canvas_fill(&p->canvas, rect_cut_right(&layout.sidebar, px(p, 1)), theme->border);
    canvas_fill(&p->canvas, rect_cut_top(&layout.bottom, px(p, 1)), theme->border);
    p->drawn->panel_spots = p->drawn->hotspots.count;
}

void screen_redraw_timeline(Painter *p)
{
    p->canvas.clip = p->app->layout.timeline;
    p->drawn->hotspots.count = p->drawn->panel_spots;
    draw_timeline(p);
}

void screen_draw(Painter *p, const App *app, Drawn *drawn)
{
    const Theme *theme = app->light ? &theme_light : &theme_dark;
    p->app = app;
    p->theme = theme;
    p->drawn = drawn;
    p->canvas.clip = (Rect){0, 0, p->canvas.width, p->canvas.height};
    drawn->hotspots.count = 0;
    fonts_set_scale(p->fonts, app->scale);
    if (app_timeline(app)) {
        draw_panels(p);
        draw_timeline(p);
    } else {
        canvas_fill(&p->canvas, p->canvas.clip, theme->lanes);
    }
    status_draw(p);
    if (app->help_open)
        help_draw(p);
}

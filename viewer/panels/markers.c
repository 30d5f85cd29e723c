/* A row for each of the first findings, with a mark wherever it happened. The rows do not scroll,
 * and a mark is never under three points wide. */
#include "model/describe.h"
#include "panels/bars.h"
#include "panels/panels.h"
#include "state/layout.h"
#include "trace/names.h"

static void draw_instances(Painter *p, Rect strip, const Track *instances)
{
    Scale scale = layout_scale(p->app, &p->app->panes[PANE_MAIN]);
    bars_scan(p, instances, scale);
    bars_keep_wide(p, &p->named, px(p, 8));
    scan_flatten(&p->scan);
    for (Run run = {0}; bars_next_run(p, strip, px(p, 3), &run);)
        canvas_fill(&p->canvas, run.rect, p->theme->styles[run.style]);
    for (size_t i = 0; i < p->named.count; i++) /* seams between long ones that touch */
        canvas_fill(
            &p->canvas,
            (Rect){strip.x + (int)p->named.items[i].left_px - px(p, 1), strip.y, px(p, 2), strip.h},
            p->theme->panel);
}

static void draw_site(Painter *p, Rect rect, const Trace *trace, Id site)
{
    text_clear(&p->text);
    names_add_site(&p->text, trace, site);
    rect_cut_left(&rect, px(p, 6));
    if (trace->sites.rows[site].file && paint_fits(p, FONT_SMALL, text_string(&p->text), rect.w))
        paint_left(p, &rect, FONT_SMALL, p->theme->faint, text_string(&p->text));
}

void markers_draw(Painter *p)
{
    const App *app = p->app;
    const Timeline *timeline = app_timeline(app);
    Rect rest = app->layout.markers, plot = app->layout.plot;
    for (size_t i = 0; i < app->marker_count; i++) {
        Id id = app->markers[i];
        const Finding *finding = &timeline->trace.results.findings.rows[id];
        Rect row = rect_cut_top(&rest, px(p, MARKER_ROW_PT));
        Rect label = rect_cut_left(&row, plot.x - row.x);
        row.w = plot.w;
        paint_hotspot(p, (Hotspot){label, HOT_FINDING, id,
                                   .tip = trace_text(&timeline->trace, finding->message)});
        paint_hotspot(p, (Hotspot){row, HOT_INSTANCES, id, .tip = "Go to the nearest instance"});
        rect_cut_left(&label, px(p, 10));
        paint_badge(p, &label, id);
        paint_left(p, &label, FONT_SMALL, id == app->finding ? p->theme->text : p->theme->muted,
                   describe_rule(finding->rule));
        draw_site(p, label, &timeline->trace, finding->site);

        Rect old = canvas_clip(&p->canvas, row);
        draw_instances(p, rect_inset(row, 0, px(p, 6)), &timeline->instances[id]);
        p->canvas.clip = old;
    }
}

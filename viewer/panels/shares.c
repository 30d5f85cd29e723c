/* Where the span went: kinds of work, then the main reasons for the GPU to be idle; or the same for
 * the critical path, while that is shown. */
#include "panels/panels.h"
#include "trace/names.h"

enum { IDLE_ROWS = 4, LEAST_PART = 200 };

static Style style_of(const Trace *trace, const Share *share)
{
    static const Style work_styles[USE_WORK_COUNT] = {STYLE_KERNEL, STYLE_COLLECTIVE, STYLE_COPY,
                                                      STYLE_CALLBACK};
    return share->finding ? timeline_rule_style(trace->results.findings.rows[share->finding].rule)
           : (int)share->use < USE_WORK_COUNT ? work_styles[share->use]
                                              : STYLE_NONE;
}

static void draw_share(Painter *p, Rect *rest, const Share *share, int64_t span_ns)
{
    const Theme *theme = p->theme;
    const Trace *trace = &app_timeline(p->app)->trace;
    Rect line = paint_next_line(rest, px(p, 20)), bar = paint_next_line(rest, px(p, 4));
    rest->y += px(p, 5);
    Rect percent = rect_cut_right(&line, px(p, 48));
    paint_right(p, &percent, FONT_TEXT, theme->faint, names_share(share->time_ns, span_ns).text);
    paint_right(p, &line, FONT_TEXT, theme->muted, units_duration(share->time_ns).text);
    paint_left(p, &line, FONT_TEXT, theme->muted,
               share->finding ? paint_format(p, "waiting, finding %u", share->finding)
                              : paint_format(p, "%s%s", share->view == VIEW_IDLE ? "idle: " : "",
                                             use_labels[share->use]));
    canvas_rounded(&p->canvas, bar, px(p, 2), theme->raised);
    bar.w = (int)((double)bar.w * (double)MIN(share->time_ns, span_ns) / (double)span_ns);
    canvas_rounded(&p->canvas, bar, px(p, 2), theme->styles[style_of(trace, share)]);
}

void shares_draw(Painter *p, Rect *rest)
{
    const Summary *summary = &app_timeline(p->app)->trace.summary;
    const Overview *overview = &summary->overview.rows[summary->overview.count];
    int64_t span_ns = overview->end_ns - overview->start_ns;
    if (span_ns <= 0)
        return;
    rest->y += px(p, 10);
    Rect title = paint_next_line(rest, px(p, 26));
    paint_left(p, &title, FONT_BOLD, p->theme->text,
               p->app->path_shown ? "On the critical path" : "Where the time went");
    int idle_rows = 0;
    TABLE_EACH (id, summary->shares) {
        const Share *share = &summary->shares.rows[id];
        if (share->time_ns > span_ns / LEAST_PART &&
            (share->view == VIEW_PATH) == p->app->path_shown &&
            (share->view != VIEW_IDLE || idle_rows++ < IDLE_ROWS))
            draw_share(p, rest, share, span_ns);
    }
}

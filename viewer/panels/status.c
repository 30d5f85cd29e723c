/* Progress, errors and passing remarks; and the window before there is a trace. */
#include "base/units.h"
#include "panels/panels.h"

/* The first job that takes long enough to have a stage. */
static const Progress *slow_job(const App *app)
{
    for (JobId job = 0; job < JOB_COUNT; job++)
        if (job_is_busy(&app->jobs[job]) && (app->jobs[job].progress.stage || job < JOB_SEARCH))
            return &app->jobs[job].progress;
    return NULL;
}

/* Without a total, a piece of the bar goes back and forth. */
static void draw_bar(Painter *p, Rect bar, const Progress *progress)
{
    enum { SWEEP_NS = 900000000 };
    uint64_t total = progress->total, done = progress->done;
    canvas_rounded(&p->canvas, bar, bar.h / 2, p->theme->border);
    if (total) {
        bar.w = (int)((double)bar.w * (double)MIN(done, total) / (double)total);
    } else {
        int64_t phase_ns = llabs(units_now_ns() % (2LL * SWEEP_NS) - SWEEP_NS);
        bar.x += (int)(bar.w * 3 / 4 * phase_ns / SWEEP_NS);
        bar.w /= 4;
    }
    canvas_rounded(&p->canvas, bar, bar.h / 2, p->theme->accent);
}

static void draw_box(Painter *p, const char *title, Color color, const char *body,
                     const Progress *progress)
{
    const App *app = p->app;
    int pad = px(p, 16), width_px = MIN(px(p, 520), app->width_px - 2 * pad);
    if (!*body && !progress)
        width_px = MIN(width_px, paint_width(p, FONT_BOLD, title) + 2 * pad);
    int height_px = px(p, LINE_PT) +
                    paint_paragraph_height(p, width_px - 2 * pad, FONT_TEXT, body) +
                    (progress ? px(p, 16) : 0) + px(p, 20);
    Rect box = {(app->width_px - width_px) / 2, (app->height_px - height_px) * 2 / 5, width_px,
                height_px};
    if (app_timeline(app)) {
        box.x = MAX(rect_right(app->layout.panes) - width_px - pad, 0);
        box.y = rect_bottom(app->layout.panes) - height_px - px(p, 10);
    }
    paint_popup(p, box);
    Rect rest = rect_inset(box, pad, px(p, 10)), line = paint_next_line(&rest, px(p, LINE_PT));
    paint_left(p, &line, FONT_BOLD, color, title);
    paint_paragraph(p, &rest, FONT_TEXT, p->theme->muted, body);
    if (progress)
        draw_bar(p, (Rect){rest.x, rest.y + px(p, 7), rest.w, px(p, 6)}, progress);
}

void status_draw(Painter *p)
{
    const App *app = p->app;
    const Progress *progress = slow_job(app);
    const Timeline *timeline = app_timeline(app);
    if (*app->failure.message) {
        draw_box(
            p, "The trace cannot be opened", p->theme->styles[STYLE_BARRIER],
            paint_format(p, "%s\n%s", app->failure.message,
                         timeline ? "Escape closes this." : "Drop another trace on this window."),
            NULL);
    } else if (app->notice.length) {
        draw_box(p, app->notice.bytes, p->theme->text, "", NULL);
    } else if (progress) {
        const char *stage = progress->stage;
        draw_box(p, stage ? stage : "Opening", p->theme->text,
                 timeline && timeline->sampling > 1
                     ? paint_format(p, "Meanwhile, this is a sample: one operation in %.0f.",
                                    (double)timeline->sampling)
                     : "",
                 progress);
    } else if (!timeline) {
        draw_box(p, "Drop a trace on this window", p->theme->text,
                 "A streamscope trace, an Nsight Systems export or a PyTorch trace.\n"
                 "To make one: streamscope record -- ./your-program",
                 NULL);
    }
}

/* The top line: the trace in one sentence, the search field and the buttons. */
#include "model/describe.h"
#include "panels/panels.h"
#include "trace/names.h"

static void draw_button(Painter *p, Rect *rest, const char *label, const char *command, bool lit)
{
    paint_button(p, rect_cut_right(rest, paint_button_width(p, label, command)), label, command,
                 lit);
    rect_cut_right(rest, px(p, 8));
}

static void draw_search(Painter *p, Rect *rest)
{
    const App *app = p->app;
    size_t count = app->panes[PANE_MAIN].matches.count;
    if (app->focus != FOCUS_SEARCH && app->search.text.length == 0) {
        draw_button(p, rest, "Search", "search", false);
        return;
    }
    paint_field(p, rect_cut_right(rest, px(p, 240)), FONT_TEXT, FOCUS_SEARCH,
                "Kernel, call or range");
    rect_cut_right(rest, px(p, 10));
    if (app->panes[PANE_MAIN].matches.rows)
        paint_right(
            p, rest, FONT_TEXT, p->theme->muted,
            app->match
                ? paint_format(p, "%s of %s", units_count(app->match).text, units_count(count).text)
                : paint_format(p, "%s match%s", units_count(count).text, count == 1 ? "" : "es"));
}

static Font headline_font(const Painter *p)
{
    return p->app->width_px < px(p, 1300) ? FONT_BOLD : FONT_TITLE;
}

/* A whole sentence or none. */
static void say(Painter *p, Rect *rest, Color color, const char *sentence)
{
    if (paint_width(p, headline_font(p), sentence) <= rest->w)
        paint_left(p, rest, headline_font(p), color, sentence);
    else
        rest->w = 0;
}

static void draw_saving(Painter *p, Rect *rest, const char *opening, Color color, int64_t span_ns,
                        int64_t saving_ns)
{
    double ratio = (double)span_ns / (double)(span_ns - saving_ns);
    say(p, rest, color,
        paint_format(p, " %s %s (%.*f×).", opening, units_duration(span_ns - saving_ns).text,
                     ratio < 1.5 ? 2 : 1, ratio));
}

static void draw_outlook(Painter *p, Rect *rest)
{
    const Timeline *timeline = app_timeline(p->app);
    const Trace *trace = &timeline->trace;
    const Overview *overview = &trace->summary.overview.rows[trace->summary.overview.count];
    const Outlook *outlook = &trace->results.outlook.rows[trace->results.outlook.count];
    int64_t span_ns = overview->end_ns - overview->start_ns;
    size_t hazards = 0;
    bool any_certain = false;
    for (; hazards < timeline->listed.count; hazards++) {
        const Finding *finding = &trace->results.findings.rows[timeline->listed.items[hazards]];
        if (!rule_is_hazard(finding->rule))
            break;
        any_certain |= finding->confidence == CONFIDENCE_CERTAIN;
    }
    if (hazards)
        say(p, rest, p->theme->styles[STYLE_HAZARD],
            paint_format(
                p, any_certain ? " %s hazard%s may give wrong results." : " %s possible hazard%s.",
                units_count(hazards).text, names_plural(hazards)));
    if (hazards == timeline->listed.count ||
        MAX(outlook->saving_ns, outlook->possible_saving_ns) >= span_ns)
        return;
    bool certain = outlook->saving_ns >= span_ns / 100 && outlook->saving_ns > 0;
    if (certain)
        draw_saving(p, rest, "With the fixes:", p->theme->good, span_ns, outlook->saving_ns);
    if (outlook->possible_saving_ns - outlook->saving_ns > span_ns / 100)
        draw_saving(p, rest, certain ? "At best:" : "With the possible fixes, at best:",
                    certain ? p->theme->muted : p->theme->good, span_ns,
                    outlook->possible_saving_ns);
}

void header_draw(Painter *p)
{
    const App *app = p->app;
    Rect rest = rect_inset(app->layout.header, px(p, PAD_PT), px(p, 10));
    draw_button(p, &rest, "Help", "help", app->help_open);
    if (rest.w > px(p, 1100)) {
        draw_button(p, &rest, "Critical path", "critical-path", app->path_shown);
        draw_button(p, &rest, "SQL", "sql", app->sql_open);
    }
    draw_search(p, &rest);
    rect_cut_right(&rest, px(p, 8));
    text_clear(&p->text);
    describe_overlap(&p->text, app_timeline(app));
    paint_left(p, &rest, headline_font(p), p->theme->text, text_string(&p->text));
    if (describe_damage(app_timeline(app)))
        say(p, &rest, p->theme->styles[STYLE_SLOWDOWN],
            paint_format(p, " %s", describe_damage(app_timeline(app))));
    draw_outlook(p, &rest);
}

/* The list of findings, most important first. The open one also says what happened and what to do.
 */
#include "model/describe.h"
#include "panels/panels.h"
#include "state/layout.h"
#include "trace/names.h"

enum { FEW_FINDINGS = 3 };

static void draw_tick(Painter *p, Rect *line, Id id)
{
    const Theme *theme = p->theme;
    bool ticked = p->app->ticked[id];
    Rect box = rect_inset(rect_cut_right(line, px(p, 16)), 0, (line->h - px(p, 16)) / 2);
    rect_cut_right(line, px(p, 6));
    paint_right(p, line, FONT_SMALL, ticked ? theme->good : theme->faint, "what if");
    Rect spot = {rect_right(*line), line->y, rect_right(box) - rect_right(*line), line->h};
    bool hovered = paint_hotspot(p, (Hotspot){rect_inset(spot, -px(p, 4), -px(p, 2)), HOT_TICK, id,
                                              .tip = "Predict the run with this fixed"});
    rect_cut_right(line, px(p, 8));
    canvas_rounded(&p->canvas, box, px(p, 4), ticked || hovered ? theme->good : theme->faint);
    if (!ticked) {
        canvas_rounded(&p->canvas, rect_inset(box, px(p, 1), px(p, 1)), px(p, 3), theme->panel);
        return;
    }
    float x = (float)box.x, y = (float)box.y, unit = (float)box.w / 16;
    Point corner = {x + 7 * unit, y + 11.5F * unit};
    canvas_line(&p->canvas, (Point){x + 3.5F * unit, y + 8 * unit}, corner, 2 * unit, theme->panel);
    canvas_line(&p->canvas, corner, (Point){x + 12.5F * unit, y + 4.5F * unit}, 2 * unit,
                theme->panel);
}

static const char *format_worth(Painter *p, const Finding *finding)
{
    bool certain = finding->confidence == CONFIDENCE_CERTAIN;
    if (rule_is_hazard(finding->rule))
        return certain ? "hazard" : "possible hazard";
    if (finding_is_hidden(finding))
        return paint_format(p, "%s%s jointly", certain ? "" : "≤ ",
                            units_duration(finding->contribution_ns).text);
    return paint_format(p, "%s %s", certain ? "saves" : "may save",
                        units_duration(finding->saving_ns).text);
}

static void draw_title(Painter *p, Rect line, const Finding *finding)
{
    const char *title = describe_rule(finding->rule), *worth = format_worth(p, finding);
    Font font =
        paint_width(p, FONT_BOLD, title) + paint_width(p, FONT_BOLD, worth) + px(p, 8) <= line.w
            ? FONT_BOLD
            : FONT_TEXT;
    paint_right(p, &line, font,
                rule_is_hazard(finding->rule)               ? p->theme->styles[STYLE_HAZARD]
                : finding->confidence == CONFIDENCE_CERTAIN ? p->theme->good
                                                            : p->theme->muted,
                worth);
    rect_cut_right(&line, px(p, 8));
    paint_left(p, &line, font, p->theme->text, title);
}

static void draw_heading(Painter *p, Rect *rest, Id id)
{
    const Trace *trace = &app_timeline(p->app)->trace;
    const Finding *finding = &trace->results.findings.rows[id];
    Rect line = paint_next_line(rest, px(p, 22));
    paint_badge(p, &line, id);
    int indent_px = line.x - rest->x;
    draw_title(p, line, finding);

    line = paint_next_line(rest, px(p, 20));
    rect_cut_left(&line, indent_px);
    if (!rule_is_hazard(finding->rule))
        draw_tick(p, &line, id);
    text_clear(&p->text);
    if (finding->site)
        names_add_site(&p->text, trace, finding->site);
    else
        text_add(&p->text, trace_text(trace, finding->api));
    paint_left(p, &line, FONT_TEXT, p->theme->accent, text_string(&p->text));
    const char *times = paint_format(p, "  ×%s", units_count(finding->count).text);
    if (finding->count > 1 && paint_width(p, FONT_TEXT, times) <= line.w)
        paint_left(p, &line, FONT_TEXT, p->theme->faint, times);
}

static void draw_stepper(Painter *p, Rect *rest)
{
    const App *app = p->app;
    size_t count = app_timeline(app)->instances[app->finding].ids.count;
    if (count == 0)
        return;
    rest->y += px(p, 6);
    Rect line = paint_next_line(rest, px(p, 26));
    const char *label = app->instance ? "Next" : count > 1 ? "Go to the worst" : "Go to it";
    paint_button(p, rect_cut_right(&line, paint_button_width(p, label, "next-instance")), label,
                 "next-instance", false);
    const Finding *finding = &app_timeline(app)->trace.results.findings.rows[app->finding];
    if (app->instance)
        paint_left(p, &line, FONT_TEXT, p->theme->faint,
                   paint_format(p, "%s%s of %s",
                                finding->rule == RULE_LAUNCH_BOUND ? "stretch "
                                : count < finding->count           ? "sample "
                                                                   : "",
                                units_count(app->instance).text, units_count(count).text));
}

/* Only the open finding tells its whole story. */
static void draw_body(Painter *p, Rect *rest, Id id)
{
    const Timeline *timeline = app_timeline(p->app);
    const Trace *trace = &timeline->trace;
    const Finding *finding = &trace->results.findings.rows[id];
    const char *source = timeline->source_lines[id];
    rest->y += px(p, 6);
    if (source) {
        Rect code = rect_inset(*rest, px(p, 8), 0);
        int height_px = paint_paragraph_height(p, code.w, FONT_MONO, source);
        canvas_rounded(&p->canvas, paint_next_line(rest, height_px + px(p, 8)), px(p, 5),
                       p->theme->lanes);
        code.y += px(p, 4);
        paint_paragraph(p, &code, FONT_MONO, p->theme->text, source);
        rest->y += px(p, 6);
    }
    if (id == p->app->finding) {
        paint_paragraph(p, rest, FONT_TEXT, p->theme->muted, trace_text(trace, finding->message));
        rest->y += px(p, 6);
    }
    if (finding->fix)
        paint_paragraph(p, rest, FONT_TEXT,
                        id == p->app->finding ? p->theme->text : p->theme->muted,
                        paint_format(p, "Fix: %s", trace_text(trace, finding->fix)));
    if (id == p->app->finding)
        draw_stepper(p, rest);
}

static int body_height(Painter *p, int width_px, Id id)
{
    Rect old = canvas_clip(&p->canvas, (Rect){0}), rest = {.w = width_px};
    draw_body(p, &rest, id);
    p->canvas.clip = old;
    return rest.y;
}

static void draw_card(Painter *p, Rect *list, Id id)
{
    const Theme *theme = p->theme;
    bool open = id == p->app->finding;
    bool has_body = open || app_timeline(p->app)->listed.count <= FEW_FINDINGS;
    int pad = px(p, 10);
    int height_px =
        px(p, FINDING_CARD_PT) + (has_body ? body_height(p, list->w - 2 * pad, id) + px(p, 4) : 0);
    Rect card = paint_next_line(list, height_px);
    if (rect_is_empty(rect_intersect(card, p->canvas.clip)))
        return;
    rect_cut_bottom(&card, px(p, 6));
    bool hovered = paint_hotspot(p, (Hotspot){card, HOT_FINDING, .value = id});
    Style style = timeline_rule_style(app_timeline(p->app)->trace.results.findings.rows[id].rule);
    Color face = color_mix(theme->panel, theme->raised, open || hovered ? 190 : 110);
    canvas_rounded(&p->canvas, card, px(p, 8),
                   open ? color_mix(face, theme->styles[style], 150) : face);
    canvas_rounded(&p->canvas, rect_inset(card, px(p, 1), px(p, 1)), px(p, 7), face);
    Rect rest = rect_inset(card, pad, px(p, 6));
    draw_heading(p, &rest, id);
    if (has_body)
        draw_body(p, &rest, id);
}

static void draw_remarks(Painter *p, Rect list, int *bottom)
{
    const Timeline *timeline = app_timeline(p->app);
    size_t minor = timeline->trace.results.findings.count - timeline->listed.count;
    list = rect_inset(list, px(p, 4), 0);
    bool is_whole = timeline->trace.ops.count && !describe_damage(timeline);
    if (timeline->listed.count == 0)
        paint_paragraph(p, &list, FONT_BOLD, is_whole ? p->theme->good : p->theme->muted,
                        is_whole ? "No stream mistakes found." : "None in what was recorded.");
    if (minor)
        paint_paragraph(p, &list, FONT_TEXT, p->theme->faint,
                        paint_format(p, "Not listed: %s mistake%s under 1%% of the span.",
                                     units_count(minor).text, names_plural(minor)));
    shares_draw(p, &list);
    *bottom = list.y;
}

void findings_draw(Painter *p)
{
    const App *app = p->app;
    const Timeline *timeline = app_timeline(app);
    const Results *results = &timeline->trace.results;
    Rect area = app->layout.sidebar;
    Rect title = rect_inset(rect_cut_top(&area, px(p, 46)), px(p, 10), px(p, 10));
    size_t count = timeline->listed.count;
    if (count && !rule_is_hazard(results->findings.rows[timeline->listed.items[count - 1]].rule)) {
        bool all = true;
        for (const Id *id = timeline->listed.items; id < timeline->listed.items + count; id++)
            all &= app->ticked[*id] || rule_is_hazard(results->findings.rows[*id].rule);
        const char *label = "What if all are fixed?";
        paint_button(p, rect_cut_right(&title, paint_button_width(p, label, "what-if")), label,
                     "what-if", all);
    }
    rect_cut_left(&title, px(p, 4));
    paint_left(p, &title, FONT_BOLD, p->theme->text, "Findings  ");
    if (count)
        paint_left(p, &title, FONT_TEXT, p->theme->faint, units_count(count).text);

    canvas_clip(&p->canvas, area);
    Rect list = rect_inset(area, px(p, 10), 0);
    list.y -= app->scrolls[SCROLL_FINDINGS].offset_px;
    int top = list.y, bottom, card_px = px(p, FINDING_CARD_PT);
    for (size_t i = 0; i < count; i++) {
        Id id = timeline->listed.items[i];
        if (id == app->finding || count <= FEW_FINDINGS ||
            (list.y + card_px > area.y && list.y < rect_bottom(area)))
            draw_card(p, &list, id);
        else
            list.y += card_px;
    }
    draw_remarks(p, list, &bottom);
    paint_scrollbar(p, area, SCROLL_FINDINGS, bottom - top + px(p, 10));
}

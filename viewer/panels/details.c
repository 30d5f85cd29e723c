/* The selection's story, facts and source, side by side. */
#include "panels/panels.h"

static void draw_title(Painter *p, Rect *rest, const Line *line)
{
    Rect row = paint_next_line(rest, px(p, 22));
    if (line->style) {
        paint_block(p, rect_inset(rect_cut_left(&row, px(p, 12)), 0, px(p, 5)), line->style);
        rect_cut_left(&row, px(p, 8));
    }
    paint_left(p, &row, FONT_TITLE, p->theme->text, line->text);
}

static void draw_sentence(Painter *p, Rect *rest, const Line *line, size_t index)
{
    rest->y += px(p, 5);
    Rect text = *rest;
    rect_cut_left(&text, line->style ? px(p, 10) : 0);
    Rect box = paint_next_line(rest, paint_paragraph_height(p, text.w, FONT_TEXT, line->text));
    bool hovered =
        line->link.kind && paint_hotspot(p, (Hotspot){box, HOT_LINK, .value = (Id)index});
    if (line->style)
        canvas_fill(&p->canvas, rect_inset(rect_cut_left(&box, px(p, 3)), 0, px(p, 2)),
                    p->theme->styles[line->style]);
    paint_paragraph(p, &text, FONT_TEXT, hovered ? p->theme->accent : p->theme->text, line->text);
}

static void draw_fact(Painter *p, Rect row, const Line *line)
{
    if (line->section == SECTION_FACTS) {
        Rect label = rect_cut_left(&row, px(p, 86));
        paint_left(p, &label, FONT_TEXT, p->theme->faint, line->label);
        paint_left(p, &row, FONT_TEXT, p->theme->text, line->text);
    } else {
        paint_right(p, &row, FONT_TEXT, p->theme->muted, line->text);
        rect_cut_right(&row, px(p, 12));
        paint_left(p, &row, FONT_TEXT, p->theme->text, line->label);
    }
}

/* The marked line wraps, and its neighbours are cut. */
static void draw_code(Painter *p, Rect *rest, const Line *line)
{
    const Theme *theme = p->theme;
    bool marked = line->kind == LINE_CODE_MARKED;
    Rect code = *rest, number = rect_cut_left(&code, px(p, 50));
    number.h = code.h = px(p, LINE_PT);
    rect_cut_right(&number, px(p, 10));
    const char *text = line->text + (marked ? strspn(line->text, " \t") : 0);
    rect_cut_left(
        &code,
        MIN((int)(text - line->text) * paint_width(p, FONT_MONO, "          ") / 10, code.w / 3));
    int height_px = marked ? paint_paragraph_height(p, code.w, FONT_MONO, text) : 0;
    canvas_fill(&p->canvas, paint_next_line(rest, MAX(height_px, code.h)),
                color_mix(theme->lanes, theme->accent, marked ? 44 : 0));
    paint_right(p, &number, FONT_MONO, marked ? theme->accent : theme->faint, line->label);
    (marked ? paint_paragraph : paint_left)(p, &code, FONT_MONO,
                                            marked ? theme->text : theme->muted, text);
}

static void draw_line(Painter *p, Rect *rest, size_t index, bool first)
{
    const Line *line = &p->app->sheet.lines.items[index];
    switch (line->kind) {
    case LINE_TITLE:
        draw_title(p, rest, line);
        break;
    case LINE_SENTENCE:
        draw_sentence(p, rest, line, index);
        break;
    case LINE_REMARK:
        rest->y += px(p, 2);
        paint_paragraph(p, rest, FONT_SMALL, p->theme->faint, line->text);
        break;
    case LINE_HEADING: {
        rest->y += first ? 0 : px(p, 6);
        Rect row = paint_next_line(rest, px(p, 22));
        paint_left(p, &row, FONT_BOLD, p->theme->muted, line->text);
        break;
    }
    case LINE_FACT:
        draw_fact(p, paint_next_line(rest, px(p, LINE_PT)), line);
        break;
    default:
        draw_code(p, rest, line);
    }
}

void details_draw(Painter *p)
{
    const App *app = p->app;
    Rect rest = rect_inset(app->layout.bottom, px(p, PAD_PT), px(p, 10));
    rest.y -= app->scrolls[SCROLL_DETAILS].offset_px;
    int top = rest.y, bottom = top, gap = px(p, 24), facts_px = px(p, 216);
    bool stacked = rest.w < px(p, 720);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        int width_px = section == SECTION_STORY   ? (rest.w - facts_px - 2 * gap) * 12 / 25
                       : section == SECTION_FACTS ? facts_px
                                                  : rest.w;
        Rect column =
            stacked ? (Rect){rest.x, bottom, rest.w, rest.h} : rect_cut_left(&rest, width_px);
        rect_cut_left(&rest, stacked ? 0 : gap);
        for (size_t i = 0; i < app->sheet.lines.count; i++)
            if (app->sheet.lines.items[i].section == section)
                draw_line(p, &column, i, column.y == top);
        bottom = MAX(bottom, column.y);
    }
    paint_scrollbar(p, app->layout.bottom, SCROLL_DETAILS, bottom - top + px(p, 16));
}

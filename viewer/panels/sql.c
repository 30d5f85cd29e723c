/* A query and its rows. */
#include "base/units.h"
#include "panels/panels.h"
#include "state/layout.h"

enum { CELL_LIMIT = 48 }; /* characters */

static int column_width(Painter *p, const AnswerColumn *column)
{
    return (int)MIN(column->width, CELL_LIMIT) * paint_width(p, FONT_MONO, "0000000000") / 10 +
           px(p, 22);
}

/* Row 0 is the names. Returns the width of all columns. */
static int draw_cells(Painter *p, Rect line, size_t row)
{
    const Answer *answer = &p->app->answer;
    int left = line.x + px(p, 4) - p->app->scrolls[SCROLL_ANSWER_ACROSS].offset_px, x = left;
    for (size_t i = 0; i < answer->columns.count; i++) {
        const AnswerColumn *column = &answer->columns.items[i];
        int width_px = column_width(p, column);
        Rect cell = rect_inset((Rect){x, line.y, width_px, line.h}, px(p, 10), 0);
        x += width_px;
        if (x > line.x && cell.x < rect_right(line))
            (column->numeric ? paint_right : paint_left)(
                p, &cell, FONT_MONO, row ? p->theme->text : p->theme->muted,
                row ? answer_cell(answer, row - 1, i) : column->name);
    }
    return x - left;
}

static void draw_table(Painter *p, Rect area)
{
    const App *app = p->app;
    int row_px = px(p, ANSWER_ROW_PT), offset_px = app->scrolls[SCROLL_ANSWER].offset_px;
    Rect names = rect_cut_top(&area, row_px);
    canvas_fill(&p->canvas, names, p->theme->raised);
    p->drawn->content_px[SCROLL_ANSWER_ACROSS] = draw_cells(p, names, 0) + px(p, PAD_PT);
    p->drawn->room_px[SCROLL_ANSWER_ACROSS] = area.w;
    canvas_clip(&p->canvas, area);
    for (size_t row = (size_t)(offset_px / row_px); row < app->answer.row_count; row++) {
        Rect line = {area.x, area.y + (int)row * row_px - offset_px, area.w, row_px};
        if (line.y >= rect_bottom(area))
            break;
        bool hovered = paint_hotspot(p, (Hotspot){line, HOT_ROW, .value = (Id)row});
        canvas_fill(&p->canvas, line,
                    color_mix(row % 2 ? p->theme->panel : p->theme->lanes, p->theme->accent,
                              row + 1 == app->answer_row ? 70
                              : hovered                  ? 28
                                                         : 0));
        draw_cells(p, line, row + 1);
    }
    paint_scrollbar(p, area, SCROLL_ANSWER, (int)app->answer.row_count * row_px);
}

void sql_draw(Painter *p)
{
    const App *app = p->app;
    const Answer *answer = &app->answer;
    bool running = job_is_busy(&app->jobs[JOB_SQL]);
    Rect area = app->layout.bottom;
    Rect bar = rect_inset(rect_cut_top(&area, px(p, 48)), px(p, PAD_PT), px(p, 10));
    const char *label = running ? "Cancel" : "Run", *command = running ? "dismiss" : "run-sql";
    paint_button(p, rect_cut_right(&bar, paint_button_width(p, label, command)), label, command,
                 running);
    rect_cut_right(&bar, px(p, 10));
    if (!running && answer->columns.count && !*answer->failure.message) {
        paint_right(p, &bar, FONT_SMALL, p->theme->muted,
                    paint_format(p, "%s%s row%s in %s", answer->cut_short ? "the first " : "",
                                 units_count(answer->row_count).text,
                                 answer->row_count == 1 ? "" : "s",
                                 units_duration(answer->took_ns).text));
        rect_cut_right(&bar, px(p, 10));
    }
    paint_field(p, bar, FONT_MONO, FOCUS_SQL, "SELECT ...");

    Rect text = rect_inset(area, px(p, PAD_PT), 0);
    if (*answer->failure.message && !running)
        paint_paragraph(p, &text, FONT_TEXT, p->theme->styles[STYLE_BARRIER],
                        answer->failure.message);
    else if (answer->columns.count)
        draw_table(p, area);
    else
        paint_paragraph(
            p, &text, FONT_TEXT, p->theme->faint,
            "Enter runs the query and Escape cancels it. The main views are ops, calls, streams, "
            "waits and findings.\nClick a row that has start_ns, op_id, call_id or name to go "
            "there.");
}

/* The keys, from the table of commands, and what the pointer does. */
#include "panels/panels.h"
#include "state/commands.h"

enum { COLUMN_PT = 370, ROW_PT = 23, HEADING_PT = 34, KEYS_PT = 124 };

static const ViewCommand gestures[] = {
    {"Pointer", .keys = "Wheel", .help = "Zoom at the pointer"},
    {"Pointer", .keys = "Shift+Wheel", .help = "Scroll the lanes"},
    {"Pointer", .keys = "Drag", .help = "Pan; on the ruler, measure"},
    {"Pointer", .keys = "Shift+Drag", .help = "Measure a range"},
    {"Pointer", .keys = "Click", .help = "Select; twice to fit"},
    {"Pointer", .keys = "Ctrl+V", .help = "Paste a name or a query"},
    {"Pointer", .keys = "Drop", .help = "Open; on the lower half, compare"},
    {0},
};

/* Returns the row after the group. */
static const ViewCommand *draw_group(Painter *p, Rect *column, const ViewCommand *row)
{
    const char *group = row->group;
    Rect line = paint_next_line(column, px(p, HEADING_PT));
    rect_cut_top(&line, px(p, 8));
    paint_left(p, &line, FONT_BOLD, p->theme->accent, group);
    for (; row->group && strcmp(row->group, group) == 0; row++) {
        line = paint_next_line(column, px(p, ROW_PT));
        Rect keys = rect_cut_left(&line, px(p, KEYS_PT));
        for (const char *key = row->keys; *key; key += strspn(key, " ")) {
            paint_key(p, &keys, key, strcspn(key, " "));
            rect_cut_left(&keys, px(p, 4));
            key += strcspn(key, " ");
        }
        paint_left(p, &line, FONT_TEXT, p->theme->text, row->help);
    }
    return row;
}

/* Each group goes to the shortest column. Returns the height of the longest. */
static int draw_groups(Painter *p, Rect area, int count)
{
    Rect columns[3] = {{0}};
    for (int i = 0; i < count; i++)
        columns[i] = (Rect){area.x + i * area.w / count, area.y, area.w / count - px(p, 10), 0};
    const ViewCommand *tables[] = {commands, gestures};
    int bottom = area.y;
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (const ViewCommand *row = tables[table]; row->group;) {
            Rect *shortest = columns;
            for (int i = 1; i < count; i++)
                shortest = columns[i].y < shortest->y ? &columns[i] : shortest;
            row = draw_group(p, shortest, row);
            bottom = MAX(bottom, shortest->y);
        }
    }
    return bottom - area.y;
}

void help_draw(Painter *p)
{
    const App *app = p->app;
    Rect screen = p->canvas.clip;
    int pad = px(p, 24), count = CLAMP((screen.w - 3 * pad) / px(p, COLUMN_PT), 1, 3);
    Rect content = {.w = MIN(count * px(p, COLUMN_PT + 20), screen.w - 3 * pad)};
    p->canvas.clip = (Rect){0};
    int height_px = draw_groups(p, content, count) + px(p, 30);
    p->canvas.clip = screen;

    canvas_fill(&p->canvas, screen, color_alpha(p->theme->lanes, 190));
    paint_hotspot(p, (Hotspot){screen, HOT_COMMAND, .command = "help"});
    Rect box = rect_inset(screen, (screen.w - content.w) / 2 - pad,
                          MAX((screen.h - height_px) / 2, px(p, 10)));
    paint_popup(p, box);
    box = rect_inset(box, px(p, 2), px(p, 4));
    canvas_clip(&p->canvas, box);
    content.x = box.x + pad;
    content.y = box.y + px(p, 2) - app->scrolls[SCROLL_HELP].offset_px;
    draw_groups(p, content, count);
    paint_scrollbar(p, box, SCROLL_HELP, height_px - px(p, 10));
    p->canvas.clip = screen;
}

/* What the colours and patterns mean: only those that this trace uses. */
#include "panels/panels.h"
#include "trace/names.h"

#define BIT(style) (1U << (style))
#define KERNELS (BIT(STYLE_KERNEL) | BIT(STYLE_KERNEL_2) | BIT(STYLE_KERNEL_3))

typedef enum { SWATCH_BLOCK, SWATCH_BAND, SWATCH_HATCH, SWATCH_WARNING, SWATCH_LINE } Swatch;

static const struct {
    const char *label;
    uint32_t shown_for;
    Style style;
    Swatch swatch;
} entries[] = {
    {"Hazard", BIT(STYLE_HAZARD), STYLE_HAZARD, SWATCH_WARNING},
    {"Default-stream barrier", BIT(STYLE_BARRIER), STYLE_BARRIER, SWATCH_BAND},
    {"Time lost", BIT(STYLE_BARRIER), STYLE_BARRIER, SWATCH_HATCH},
    {"Time lost to other mistakes", BIT(STYLE_SLOWDOWN), STYLE_SLOWDOWN, SWATCH_HATCH},
    {"Critical path", BIT(STYLE_PATH), STYLE_PATH, SWATCH_LINE},
    {"Pageable copy", BIT(STYLE_PAGEABLE), STYLE_PAGEABLE, SWATCH_BLOCK},
    {"Kernel", KERNELS, STYLE_KERNEL, SWATCH_BLOCK},
    {"Collective", BIT(STYLE_COLLECTIVE), STYLE_COLLECTIVE, SWATCH_BLOCK},
    {"Copy", BIT(STYLE_COPY), STYLE_COPY, SWATCH_BLOCK},
    {"Memset", BIT(STYLE_MEMSET), STYLE_MEMSET, SWATCH_BLOCK},
    {"Callback", BIT(STYLE_CALLBACK), STYLE_CALLBACK, SWATCH_BLOCK},
    {"Host call", BIT(STYLE_CALL), STYLE_CALL, SWATCH_BLOCK},
    {"Sync", BIT(STYLE_SYNC), STYLE_SYNC, SWATCH_BLOCK},
};

static void draw_swatch(Painter *p, Rect rect, Style style, Swatch swatch)
{
    Color color = p->theme->styles[style];
    if (swatch == SWATCH_BLOCK)
        paint_block(p, rect, style);
    else if (swatch == SWATCH_BAND)
        canvas_fill(&p->canvas, rect_inset(rect, px(p, 6), -px(p, 2)), color);
    else if (swatch == SWATCH_HATCH)
        canvas_pattern(&p->canvas, rect, PATTERN_HATCH, px(p, 6), color_alpha(color, 190));
    else if (swatch == SWATCH_LINE)
        canvas_fill(&p->canvas, rect_inset(rect, 0, px(p, 4)), color);
    else
        paint_warning(p,
                      (Point){(float)rect.x + (float)rect.w / 2, (float)rect.y + (float)rect.h / 2},
                      rect.h);
}

void legend_draw(Painter *p)
{
    const App *app = p->app;
    Rect rest = rect_inset(app->layout.legend, px(p, PAD_PT), 0);
    if (app->idle_hidden) {
        size_t count = 0;
        for (PaneId pane = 0; pane < PANE_COUNT; pane++)
            count += app->panes[pane].idle_count;
        const char *label =
            paint_format(p, "%s idle lane%s hidden", units_count(count).text, names_plural(count));
        paint_button(p,
                     rect_inset(rect_cut_right(&rest, paint_button_width(p, label, "idle-lanes")),
                                0, px(p, 4)),
                     label, "idle-lanes", true);
    }
    uint32_t used = app->path_shown ? BIT(STYLE_PATH) : 0;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        used |= app->panes[pane].timeline ? app->panes[pane].timeline->styles_used : 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!(used & entries[i].shown_for) ||
            rest.w < paint_width(p, FONT_SMALL, entries[i].label) + px(p, 22))
            continue;
        draw_swatch(p, rect_inset(rect_cut_left(&rest, px(p, 16)), 0, px(p, 9)), entries[i].style,
                    entries[i].swatch);
        rect_cut_left(&rest, px(p, 6));
        paint_left(p, &rest, FONT_SMALL, p->theme->muted, entries[i].label);
        rect_cut_left(&rest, px(p, 16));
    }
}

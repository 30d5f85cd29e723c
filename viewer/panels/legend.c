/* What the colours and patterns mean: only those that this trace uses. */
#include "panels/panels.h"
#include "trace/names.h"

#define BIT(style) (1U << (style))
#define KERNELS (BIT(STYLE_KERNEL) | BIT(STYLE_KERNEL_2) | BIT(STYLE_KERNEL_3))

typedef enum { SWATCH_BLOCK, SWATCH_BAND, SWATCH_HATCH, SWATCH_WARNING, SWATCH_LINE } Swatch;

#define LOSSES (BIT(STYLE_BARRIER) | BIT(STYLE_PAGEABLE) | BIT(STYLE_SLOWDOWN))

typedef struct {
    const char *label;
    uint32_t styles;
    Swatch swatch;
    const char *tip;
} Entry;

static const Entry entries[] = {
    {"Hazard", BIT(STYLE_HAZARD), SWATCH_WARNING,
     "One side of a mistake that can give wrong results"},
    {"Default-stream barrier", BIT(STYLE_BARRIER), SWATCH_BAND,
     "Work on the default stream, across the streams that it held up"},
    {"Time lost", LOSSES, SWATCH_HATCH,
     "An operation or a call waited, in the colour of the finding to blame"},
    {"Critical path", BIT(STYLE_PATH), SWATCH_LINE,
     "The chain of work that sets the length of the run"},
    {"Pageable copy", BIT(STYLE_PAGEABLE), SWATCH_BLOCK,
     "A copy of memory that is not pinned, and the time that it blocked its call"},
    {"Kernel", KERNELS, SWATCH_BLOCK, "Its name picks the shade"},
    {"Collective", BIT(STYLE_COLLECTIVE), SWATCH_BLOCK, "A kernel that also waits for other ranks"},
    {"Copy", BIT(STYLE_COPY), SWATCH_BLOCK, NULL},
    {"Memset", BIT(STYLE_MEMSET), SWATCH_BLOCK, NULL},
    {"Callback", BIT(STYLE_CALLBACK), SWATCH_BLOCK, "A host function, run in a stream's order"},
    {"Page fault", BIT(STYLE_FAULT), SWATCH_BLOCK, "Managed memory was on the other side"},
    {"Host call", BIT(STYLE_CALL), SWATCH_BLOCK, NULL},
    {"Sync", BIT(STYLE_SYNC), SWATCH_BLOCK, "The host waits or polls"},
};

static void draw_swatch(Painter *p, Rect rect, Style style, Swatch swatch)
{
    Color color = p->theme->styles[style];
    if (swatch == SWATCH_BLOCK)
        paint_block(p, rect, style);
    else if (swatch == SWATCH_BAND)
        canvas_fill(&p->canvas, rect_inset(rect, px(p, 7), -px(p, 2)), color);
    else if (swatch == SWATCH_HATCH)
        canvas_pattern(&p->canvas, rect, PATTERN_HATCH, px(p, 6), color_alpha(color, 190));
    else if (swatch == SWATCH_LINE)
        canvas_fill(&p->canvas, rect_inset(rect, 0, px(p, 4)), color);
    else
        paint_warning(p,
                      (Point){(float)rect.x + (float)rect.w / 2, (float)rect.y + (float)rect.h / 2},
                      rect.h);
}

/* The swatch has a part for each of `styles`. */
static void draw_entry(Painter *p, Rect *rest, const Entry *entry, uint32_t styles)
{
    if (!styles || !paint_fits(p, FONT_SMALL, entry->label, rest->w - px(p, 24)))
        return;
    Rect whole = *rest;
    int part_px = px(p, 18) / __builtin_popcount(styles);
    for (Style style = 0; style < STYLE_COUNT; style++)
        if (styles & BIT(style))
            draw_swatch(p, rect_inset(rect_cut_left(rest, part_px), 0, px(p, 9)), style,
                        entry->swatch);
    rect_cut_left(rest, px(p, 6));
    paint_left(p, rest, FONT_SMALL, p->theme->muted, entry->label);
    whole = rect_inset((Rect){whole.x, whole.y, whole.w - rest->w, whole.h}, 0, px(p, 4));
    paint_hotspot(p, (Hotspot){whole, .tip = entry->tip});
    rect_cut_left(rest, px(p, 14));
}

void legend_draw(Painter *p)
{
    const App *app = p->app;
    Rect rest = rect_inset(app->layout.legend, px(p, PAD_PT), 0);
    size_t count = 0;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        count += app->panes[pane].idle_count;
    if (count) {
        const char *label =
            paint_format(p, "%s idle lane%s hidden", units_count(count).text, names_plural(count));
        paint_button(p,
                     rect_inset(rect_cut_right(&rest, paint_button_width(p, label, "idle-lanes")),
                                0, px(p, 4)),
                     label, "idle-lanes", true);
    }
    uint32_t used = app->path_shown ? BIT(STYLE_PATH) : 0, lost = 0;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        const Timeline *timeline = app->panes[pane].timeline;
        used |= timeline ? timeline->styles_used : 0;
        lost |= timeline ? timeline->styles_lost : 0;
    }
    for (const Entry *entry = entries; entry < entries + COUNT_OF(entries); entry++)
        draw_entry(p, &rest, entry, entry->styles & (entry->swatch == SWATCH_HATCH ? lost : used));
}

#include "panels/bars.h"

#include <math.h>

#include "base/units.h"

enum { LABEL_FROM_PT = 28, STUMP_PT = 36, DURATION_PT = 54, SEAM_FROM_PT = 4 };

void bars_scan(Painter *p, const Track *track, Scale scale)
{
    scan_begin(&p->scan, scale.width_px);
    scan_add(&p->scan, track, scale);
}

static Rect between(Rect rect, double left_px, double right_px, int least_px)
{
    enum { BEYOND_PX = 16 };
    int left = (int)lround(CLAMP(left_px, -BEYOND_PX, rect.w + BEYOND_PX));
    int right = (int)lround(CLAMP(right_px, -BEYOND_PX, rect.w + BEYOND_PX));
    int width = MAX(right - left, least_px);
    return (Rect){rect.x + left - (width - (right - left)) / 2, rect.y, width, rect.h};
}

Rect bars_span_rect(Rect rect, Scale scale, Span span, int least_px)
{
    return between(rect, ((double)span.start_ns - scale.start_ns) * scale.px_per_ns,
                   ((double)span.end_ns - scale.start_ns) * scale.px_per_ns, least_px);
}

Rect bars_bar_rect(Rect rect, const Bar *bar)
{
    return rect_intersect(between(rect, bar->left_px, bar->right_px, 1), rect);
}

void bars_keep_wide(const Painter *p, BarList *wide, int least_px)
{
    wide->count = 0;
    for (size_t i = 0; i < p->scan.bars.count; i++)
        if (p->scan.bars.items[i].right_px - p->scan.bars.items[i].left_px >= (float)least_px)
            ARRAY_PUSH(*wide, p->scan.bars.items[i]);
}

/* Returns the part of `rect` that the scan's columns cover, with room made for them. */
static Rect begin_columns(Painter *p, Rect rect)
{
    size_t count = (size_t)MAX(p->scan.end_px - p->scan.first_px, 0);
    ARRAY_RESERVE(p->heights, count);
    ARRAY_RESERVE(p->lower, count);
    ARRAY_RESERVE(p->upper, count);
    return (Rect){rect.x + p->scan.first_px, rect.y, (int)count, rect.h};
}

/* Without a `background` there is no pale part, and what lies below shows. */
static void draw_narrow(Painter *p, Rect rect, Color background)
{
    Color solid[STYLE_COUNT] = {0}, pale[STYLE_COUNT] = {0};
    for (Style style = STYLE_NONE + 1; style < STYLE_COUNT; style++) {
        solid[style] = p->theme->styles[style];
        pale[style] = background ? color_mix(background, solid[style], 110) : 0;
    }
    int least_px = background ? 0 : px(p, 3);
    rect = begin_columns(p, rect);
    for (int x = 0; x < rect.w; x++) {
        const Column *column = &p->scan.columns.items[p->scan.first_px + x];
        int height = (int)(MIN(column->busy, 1) * (float)rect.h + 0.999F);
        p->heights.items[x] = MAX(height, least_px);
        p->lower.items[x] = solid[column->style];
        p->upper.items[x] = pale[column->style];
    }
    canvas_columns(&p->canvas, rect, p->heights.items, p->lower.items, p->upper.items);
}

/* Short of room, a name loses the prefix that its neighbours share, and a stump is left out. With
 * room to spare, the duration follows. */
static void draw_name(Painter *p, Rect box, const Timeline *timeline, Item item, Color ink)
{
    const char *name = timeline_short_name(timeline, item);
    const char *prefix = item.kind == ITEM_OP ? "memcpy " : "cuda";
    bool fits = paint_fits(p, FONT_SMALL, name, box.w);
    if (!fits && text_starts_with(name, prefix))
        name += strlen(prefix);
    if (box.w >= px(p, STUMP_PT) || paint_fits(p, FONT_SMALL, name, box.w))
        paint_left(p, &box, FONT_SMALL, ink, name);
    if (fits && box.w >= px(p, DURATION_PT)) {
        rect_cut_left(&box, px(p, 7));
        paint_left(p, &box, FONT_SMALL, color_alpha(ink, 175),
                   units_duration(span_length(timeline_span(timeline, item))).text);
    }
}

static void draw_blocks(Painter *p, Rect rect, Color background)
{
    draw_narrow(p, rect, background);
    int painted_to = INT32_MIN;
    for (size_t i = 0; i < p->scan.bars.count; i++) {
        const Bar *bar = &p->scan.bars.items[i];
        Rect box = between(rect, bar->left_px, bar->right_px, 1);
        rect_cut_left(&box, MAX(painted_to, box.x) - box.x); /* only a lane's last row overlaps */
        painted_to = MAX(painted_to, rect_right(box));
        box.w -= box.w >= px(p, SEAM_FROM_PT);
        paint_block(p, box, bar->style);
    }
}

void bars_draw_items(Painter *p, Rect rect, const Timeline *timeline, const Lane *lane, size_t row,
                     Scale scale)
{
    bars_scan(p, &lane->rows.items[row], scale);
    if (timeline->sampling > 1)
        bars_flatten(p, timeline->sampling);
    draw_blocks(p, rect, p->theme->lanes);
    bars_keep_wide(p, &p->named, px(p, LABEL_FROM_PT));
    bool blockable = lane->kind == LANE_THREAD && row == 0;
    if (blockable) {
        bars_scan(p, &lane->lost, scale);
        draw_blocks(p, rect, 0);
    }
    int named_to = INT32_MIN;
    for (size_t i = 0; i < p->named.count; i++) {
        const Bar *bar = &p->named.items[i];
        Rect box = rect_inset(bars_bar_rect(rect, bar), px(p, 4), 0);
        if (box.x < named_to || box.w <= 0)
            continue;
        named_to = rect_right(box);
        /* A blocked call has its wait's colour, so go by what is under the name. */
        Color ink = theme_ink(blockable ? canvas_color_at(&p->canvas, box.x + box.w / 2, box.y)
                                        : p->theme->styles[bar->style]);
        draw_name(p, box, timeline, (Item){lane->items, bar->id}, ink);
    }
}

float bars_flatten(Painter *p, float sampling)
{
    float most = 0;
    scan_flatten(&p->scan);
    for (int x = p->scan.first_px; x < p->scan.end_px; x++) {
        p->scan.columns.items[x].busy *= sampling;
        most = MAX(most, p->scan.columns.items[x].busy);
    }
    return most;
}

void bars_draw_counts(Painter *p, Rect rect, float most, Color alone, Color together)
{
    rect = begin_columns(p, rect);
    for (int x = 0; x < rect.w; x++) {
        const Column *column = &p->scan.columns.items[p->scan.first_px + x];
        int height = (int)lroundf(MIN(column->busy / most, 1) * (float)rect.h);
        p->heights.items[x] = MAX(height, column->style != STYLE_NONE);
        p->lower.items[x] = column->busy > 1.05F ? together : alone;
        p->upper.items[x] = 0;
    }
    canvas_columns(&p->canvas, rect, p->heights.items, p->lower.items, p->upper.items);
}

bool bars_next_run(const Painter *p, Rect rect, int least_px, Run *run)
{
    const Column *columns = p->scan.columns.items;
    int first = MAX(run->next_px, p->scan.first_px);
    while (first < p->scan.end_px && !columns[first].style)
        first++;
    if (first >= p->scan.end_px)
        return false;
    int end = first;
    float busy = 0;
    for (; end < p->scan.end_px && columns[end].style == columns[first].style; end++)
        busy += MIN(columns[end].busy, 1);
    int width_px = MAX(end - first, least_px);
    *run = (Run){{rect.x + first, rect.y, width_px, rect.h},
                 columns[first].style,
                 first + width_px,
                 busy / (float)(end - first)};
    return true;
}

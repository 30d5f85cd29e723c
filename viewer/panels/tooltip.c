/* A few lines about what is under the pointer. */
#include "model/describe.h"
#include "panels/panels.h"
#include "state/layout.h"
#include "trace/names.h"

static void add_item(Text *text, const Timeline *timeline, Pick pick)
{
    const Trace *trace = &timeline->trace;
    Item item = pick.item;
    const OpForm *form = trace_op_form(trace, item.kind == ITEM_OP ? item.id : 0);
    Id site = trace_call_site(trace, timeline_call(timeline, item));
    text_add(text, units_duration(span_length(timeline_span(timeline, item))).text);
    if (form->bytes)
        text_printf(text, "  ·  %s", units_size(form->bytes).text);
    if (site) {
        text_add(text, "  ·  ");
        names_add_site(text, trace, site);
    }
    if (pick.wait) {
        text_add(text, "\n");
        describe_wait(text, timeline, &trace->results.waits.rows[pick.wait]);
    }
}

/* On a device, at the pointer's time. */
static size_t count_running(const App *app, Pick device)
{
    const Pane *pane = &app->panes[device.pane];
    int64_t time_ns = (int64_t)layout_time_at(app, app->pointer.x) - pane->offset_ns;
    size_t count = 0;
    TABLE_EACH (id, pane->timeline->lanes) {
        const Lane *lane = &pane->timeline->lanes.rows[id];
        for (size_t row = 0; lane->parent == device.lane && row < lane->rows.count; row++)
            count += track_has_any_in(&lane->rows.items[row], (Span){time_ns, time_ns});
    }
    return count;
}

/* Returns the title, and leaves the rest in the painter's text. NULL if there is nothing to say. */
static const char *compose(Painter *p)
{
    const Pointer *pointer = &p->app->pointer;
    const Timeline *timeline = p->app->panes[pointer->hover.pane].timeline;
    Hotspot spot = layout_hotspot_at(p->app, pointer->x, pointer->y);
    text_clear(&p->text);
    if (spot.tip) {
        text_add(&p->text, spot.tip);
        return "";
    }
    if (pointer->hover.item.kind) {
        add_item(&p->text, timeline, pointer->hover);
        return timeline_short_name(timeline, pointer->hover.item);
    }
    if (!pointer->hover.lane)
        return NULL;
    const Lane *lane = &timeline->lanes.rows[pointer->hover.lane];
    if (pointer->x >= p->app->layout.plot.x) {
        if (lane->kind != LANE_DEVICE || timeline->sampling > 1)
            return NULL;
        size_t count = count_running(p->app, pointer->hover);
        text_printf(&p->text, "%s operation%s running", units_count(count).text,
                    names_plural(count));
        return "";
    }
    text_printf(&p->text, "%s%sbusy for %s", lane->subtitle, *lane->subtitle ? ", " : "",
                units_duration(lane->busy_ns).text);
    return lane->kind != LANE_PROCESS && timeline->sampling == 1 ? lane->title : NULL;
}

void tooltip_draw(Painter *p)
{
    const App *app = p->app;
    const char *title = app->pointer.drag || app->help_open ? NULL : compose(p);
    if (!title)
        return;
    const char *body = text_string(&p->text);
    int pad = px(p, 10), title_px = *title ? px(p, LINE_PT) : 0;
    /* Over the plot it stays within the timeline, which is drawn again by itself. */
    Rect room = rect_contains(app->layout.plot, app->pointer.x, app->pointer.y)
                    ? app->layout.timeline
                    : p->canvas.clip;
    Rect old = canvas_clip(&p->canvas, room);
    int width_px = MAX(paint_width(p, FONT_BOLD, title), paint_width(p, FONT_TEXT, body));
    width_px = MIN(width_px, MIN(px(p, 400), room.w - 3 * pad));
    Rect box = {app->pointer.x + px(p, 14), app->pointer.y + px(p, 20), width_px + 2 * pad,
                title_px + paint_paragraph_height(p, width_px, FONT_TEXT, body) + pad};
    box.x = CLAMP(box.x, room.x, rect_right(room) - box.w - px(p, 4));
    if (rect_bottom(box) > rect_bottom(room))
        box.y = MAX(app->pointer.y - box.h - px(p, 8), room.y);
    paint_popup(p, box);
    Rect rest = rect_inset(box, pad, pad / 2), line = paint_next_line(&rest, title_px);
    paint_left(p, &line, FONT_BOLD, p->theme->text, title);
    paint_paragraph(p, &rest, FONT_TEXT, p->theme->muted, body);
    p->canvas.clip = old;
}

#include "state/layout.h"

#include <math.h>

#include "state/panes.h"

enum {
    HEADER_PT = 48,
    SIDEBAR_PT = 350,
    LABELS_PT = 224,
    MINIMAP_PT = 30,
    RULER_PT = 24,
    LEGEND_PT = 30,
    CAPTION_PT = 28,
    SCROLLBAR_PT = 10,
    PROCESS_PT = 22,
    SUBROW_PT = 17,
    LEAST_ROW_PT = 22,
    ROOMY_ROW_PT = 34,
    MOST_ROW_PT = 56,
    PICK_SLACK_PT = 3,
};

size_t layout_rows_shown(const Pane *pane, Id lane)
{
    size_t rows = pane->timeline->lanes.rows[lane].rows.count;
    return pane->lanes[lane].folded ? MIN(rows, 1) : rows;
}

static bool is_folded_away(const Pane *pane, Id lane)
{
    if (pane->lanes[lane].pinned)
        return false;
    for (Id above = lane; (above = pane->timeline->lanes.rows[above].parent);)
        if (pane->lanes[above].folded)
            return true;
    return false;
}

static int lane_height(const App *app, const Pane *pane, Id lane, int row_px)
{
    LaneKind kind = pane->timeline->lanes.rows[lane].kind;
    if (pane->lanes[lane].idle || is_folded_away(pane, lane))
        return 0;
    if (kind == LANE_PROCESS) /* below a caption, a lone process needs no heading of its own */
        return !rect_is_empty(pane->caption) && pane->timeline->trace.processes.count <= 1 &&
                       !pane->lanes[lane].folded
                   ? 0
                   : app_px(app, PROCESS_PT);
    if (kind == LANE_DEVICE)
        return MAX(row_px, app_px(app, 34));
    int rows_px = (int)layout_rows_shown(pane, lane) * app_px(app, SUBROW_PT) + app_px(app, 6);
    if (pane->timeline->lanes.rows[lane].items == ITEM_RANGE)
        return rows_px;
    return layout_rows_shown(pane, lane) > 1 ? MAX(rows_px, row_px) : row_px;
}

static int content_height(const App *app, const Pane *pane, int row_px, bool with_ranges)
{
    int height = 0;
    if (pane->timeline)
        TABLE_EACH (lane, pane->timeline->lanes)
            if (with_ranges || pane->timeline->lanes.rows[lane].kind != LANE_RANGES)
                height += lane_height(app, pane, lane, row_px);
    return height;
}

static void keep_in_bounds(Scroll *scroll)
{
    scroll->offset_px = CLAMP(scroll->offset_px, 0, scroll->content_px - scroll->room_px);
}

static void place_lanes(App *app, Pane *pane, Scroll *scroll)
{
    pane->scrolled = pane->area;
    scroll->content_px = 0;
    TABLE_EACH (lane, pane->timeline->lanes) {
        LaneState *state = &pane->lanes[lane];
        state->height = lane_height(app, pane, lane, pane->row_px);
        state->y = state->pinned ? pane->scrolled.y : scroll->content_px;
        if (state->pinned)
            rect_cut_top(&pane->scrolled, state->height);
        else
            scroll->content_px += state->height;
    }
    scroll->room_px = pane->scrolled.h;
    keep_in_bounds(scroll);
    TABLE_EACH (lane, pane->timeline->lanes)
        if (!pane->lanes[lane].pinned)
            pane->lanes[lane].y += pane->scrolled.y - scroll->offset_px;
}

/* Goes by where the view is heading, so that lanes move once and not all through a glide. */
static void find_idle_lanes(const App *app, Pane *pane)
{
    int64_t start_ns = (int64_t)app->view.goal.start_ns - pane->offset_ns;
    Span span = {start_ns, start_ns + (int64_t)app->view.goal.length_ns};
    pane->idle_count = 0;
    TABLE_EACH (id, pane->timeline->lanes) {
        const Lane *lane = &pane->timeline->lanes.rows[id];
        bool idle = app->idle_hidden && lane->kind > LANE_DEVICE && !pane->lanes[id].pinned &&
                    !track_has_any_in(&lane->lost, span);
        for (size_t row = 0; idle && row < lane->rows.count; row++)
            idle = !track_has_any_in(&lane->rows.items[row], span);
        pane->lanes[id].idle = idle;
        pane->idle_count += idle;
    }
}

static int lanes_height(const App *app, int row_pt, bool with_ranges)
{
    int height = 0;
    for (PaneId id = 0; id < PANE_COUNT; id++)
        height += content_height(app, &app->panes[id], app_px(app, row_pt), with_ranges);
    return height;
}

/* Deep stacks of ranges go off the bottom sooner than squeeze the streams. */
static int choose_row_pt(const App *app, int room_px)
{
    int row_pt = LEAST_ROW_PT;
    if (app->idle_hidden) /* steady while lanes come and go */
        return row_pt;
    while (row_pt < MOST_ROW_PT &&
           (lanes_height(app, row_pt + 1, true) <= room_px ||
            (row_pt < ROOMY_ROW_PT && lanes_height(app, row_pt + 1, false) <= room_px * 2 / 3)))
        row_pt++;
    return row_pt;
}

/* Lanes grow to fill the room. If they do not fit, the panes share it and scroll. */
static void place_panes(App *app)
{
    int shown = 0;
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        shown += app->panes[id].timeline != NULL;
        if (app->panes[id].timeline && app->pointer.drag != DRAG_PAN)
            find_idle_lanes(app, &app->panes[id]);
    }
    int caption_px = shown > 1 ? app_px(app, CAPTION_PT) : 0;
    Rect rest = app->layout.panes;
    for (PaneId id = 0; id < PANE_COUNT; id++)
        app->panes[id].caption = (Rect){.w = rest.w, .h = caption_px};
    int room_px = rest.h - shown * caption_px, row_pt = choose_row_pt(app, room_px);
    int below_px = lanes_height(app, row_pt, true) + shown * caption_px;

    for (PaneId id = 0; id < PANE_COUNT; id++) {
        Pane *pane = &app->panes[id];
        if (!pane->timeline)
            continue;
        pane->row_px = app_px(app, row_pt);
        int height = content_height(app, pane, pane->row_px, true);
        int share = rest.h / shown - caption_px;
        below_px -= caption_px + height;
        pane->caption = rect_cut_top(&rest, caption_px);
        pane->area =
            rect_cut_top(&rest, --shown ? MIN(height, MAX(share, rest.h - below_px)) : rest.h);
        place_lanes(app, pane, &app->scrolls[SCROLL_PANE + id]);
    }
}

static void choose_markers(App *app)
{
    const Timeline *timeline = app_timeline(app);
    size_t limit = app->height_px < app_px(app, 700) ? 2 : MARKER_LIMIT - 1;
    app->marker_count = timeline ? MIN(timeline->listed.count, limit) : 0;
    bool has_open = !app->finding;
    for (size_t i = 0; i < app->marker_count; i++) {
        app->markers[i] = timeline->listed.items[i];
        has_open |= app->markers[i] == app->finding;
    }
    if (!has_open && app->marker_count)
        app->markers[app->marker_count - 1] = app->finding;
}

static int bottom_height(const App *app, int room_px)
{
    if (app->details == PRESENT_NEVER && !app->sql_open)
        return 0;
    if (app->bottom_pt)
        return CLAMP(app_px(app, app->bottom_pt), app_px(app, 60), room_px - app_px(app, 160));
    if (app->sql_open)
        return room_px * 35 / 100;
    bool wanted = app->details == PRESENT_ALWAYS || app->selected.kind || app->has_range;
    return room_px < app_px(app, 400) && !wanted ? 0 : MIN(room_px / 4, app_px(app, 230));
}

static int sidebar_width(const App *app)
{
    bool narrow = app->width_px < app_px(app, 760);
    if (app->sidebar == PRESENT_NEVER || (narrow && app->sidebar == PRESENT_IF_ROOM))
        return 0;
    return MIN(app_px(app, SIDEBAR_PT), app->width_px * (narrow ? 50 : 35) / 100);
}

void layout_update(App *app)
{
    Layout *layout = &app->layout;
    Rect rest = {0, 0, app->width_px, app->height_px};
    choose_markers(app);
    layout->header = rect_cut_top(&rest, app_px(app, HEADER_PT));
    layout->sidebar = rect_cut_left(&rest, sidebar_width(app));
    layout->bottom = rect_cut_bottom(&rest, bottom_height(app, rest.h));
    layout->timeline = rest;
    layout->legend = rect_cut_bottom(&rest, app_px(app, LEGEND_PT));
    layout->minimap = rect_cut_top(&rest, app_px(app, MINIMAP_PT));
    layout->plot = rest;
    rect_cut_left(&layout->plot, MIN(app_px(app, LABELS_PT), rest.w / 3));
    rect_cut_right(&layout->plot, app_px(app, SCROLLBAR_PT));
    layout->plot.w = MAX(layout->plot.w, 1);
    layout->ruler = rect_cut_top(&rest, app_px(app, RULER_PT));
    layout->markers = rect_cut_top(&rest, (int)app->marker_count * app_px(app, MARKER_ROW_PT));
    layout->panes = rest;
    place_panes(app);
    for (ScrollId id = SCROLL_FINDINGS; id < SCROLL_COUNT; id++) {
        app->scrolls[id].content_px = app->drawn.content_px[id];
        app->scrolls[id].room_px = app->drawn.room_px[id];
        keep_in_bounds(&app->scrolls[id]);
    }
}

Rect layout_lane(const Pane *pane, Id lane)
{
    return (Rect){pane->area.x, pane->lanes[lane].y, pane->area.w, pane->lanes[lane].height};
}

Rect layout_row(const App *app, const Pane *pane, Id lane, size_t row)
{
    const LaneState *state = &pane->lanes[lane];
    int rows = (int)MAX(layout_rows_shown(pane, lane), 1);
    int padding = rows > 1 ? app_px(app, 3) : MAX(app_px(app, 3), state->height / 6);
    int pitch = (state->height - 2 * padding) / rows;
    return (Rect){app->layout.plot.x, state->y + padding + MIN((int)row, rows - 1) * pitch,
                  app->layout.plot.w, pitch - (rows > 1)};
}

Rect layout_lane_clip(const Pane *pane, Id lane)
{
    return rect_intersect(pane->lanes[lane].pinned ? pane->area : pane->scrolled,
                          layout_lane(pane, lane));
}

void layout_reveal_lane(App *app, PaneId id, Id lane)
{
    Pane *pane = &app->panes[id];
    if (!lane || pane->lanes[lane].pinned)
        return;
    for (Id above = lane; above; above = pane->timeline->lanes.rows[above].parent)
        pane->lanes[above].folded = false;
    layout_update(app);
    Rect rect = layout_lane(pane, lane);
    if (rect.y < pane->scrolled.y || rect_bottom(rect) > rect_bottom(pane->scrolled))
        app->scrolls[SCROLL_PANE + id].offset_px +=
            rect.y - pane->scrolled.y - MAX(pane->scrolled.h - rect.h, 0) / 2;
}

Scale layout_scale(const App *app, const Pane *pane)
{
    Stretch shown = app->view.shown;
    return (Scale){shown.start_ns - (double)pane->offset_ns, app->layout.plot.w / shown.length_ns,
                   app->layout.plot.w};
}

double layout_time_at(const App *app, int x)
{
    Stretch shown = app->view.shown;
    return shown.start_ns + shown.length_ns * (x - app->layout.plot.x) / app->layout.plot.w;
}

Scale layout_minimap_scale(const App *app)
{
    /* The GPU's work, unless the user has gone well outside it. */
    Span span = panes_opening(app), limits = app->view.limits;
    Stretch goal = app->view.goal;
    double length_ns = (double)span_length(span), middle_ns = goal.start_ns + goal.length_ns / 2;
    if (middle_ns < (double)span.start_ns - 1 || middle_ns > (double)span.end_ns + 1 ||
        goal.length_ns > length_ns * 2)
        span = limits;
    length_ns = MAX((double)span_length(span), 1);
    return (Scale){(double)span.start_ns - length_ns * 0.02,
                   app->layout.plot.w / (length_ns * 1.04), app->layout.plot.w};
}

PaneId layout_pane_at(const App *app, int y)
{
    for (PaneId id = PANE_COUNT - 1; id > PANE_MAIN; id--)
        if (app->panes[id].timeline && y >= app->panes[id].caption.y)
            return id;
    return PANE_MAIN;
}

static void pick_in_lane(const App *app, Pick *pick, int x, int y)
{
    const Pane *pane = &app->panes[pick->pane];
    const Lane *lane = &pane->timeline->lanes.rows[pick->lane];
    if (lane->kind == LANE_PROCESS || lane->kind == LANE_DEVICE || !pane_is_whole(pane))
        return;
    Scale scale = layout_scale(app, pane);
    int64_t time_ns = llround(scale.start_ns + (x - app->layout.plot.x + 0.5) / scale.px_per_ns);
    int64_t slack_ns = (int64_t)(app_px(app, PICK_SLACK_PT) / scale.px_per_ns);
    size_t row = 0;
    while (row + 1 < layout_rows_shown(pane, pick->lane) &&
           y >= layout_row(app, pane, pick->lane, row + 1).y)
        row++;
    Id id = track_nearest(&lane->rows.items[row], time_ns, slack_ns);
    pick->item = id ? (Item){lane->items, id} : (Item){0};
    if (!id || lane->kind == LANE_THREAD)
        pick->wait = track_nearest(&lane->lost, time_ns, 0);
    const Wait *wait = &pane->timeline->trace.results.waits.rows[pick->wait];
    if (!id)
        pick->item = item_of(wait->op, wait->call);
}

Pick layout_pick(const App *app, int x, int y)
{
    Pick pick = {.pane = layout_pane_at(app, y)};
    const Pane *pane = &app->panes[pick.pane];
    if (!pane->timeline)
        return pick;
    TABLE_EACH (lane, pane->timeline->lanes)
        if (rect_contains(layout_lane_clip(pane, lane), x, y))
            pick.lane = lane;
    if (pick.lane && rect_contains(app->layout.plot, x, y))
        pick_in_lane(app, &pick, x, y);
    return pick;
}

Hotspot layout_hotspot_at(const App *app, int x, int y)
{
    for (size_t i = app->drawn.hotspots.count; i-- > 0;)
        if (rect_contains(app->drawn.hotspots.items[i].rect, x, y))
            return app->drawn.hotspots.items[i];
    return (Hotspot){0};
}

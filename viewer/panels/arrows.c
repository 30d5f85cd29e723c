/* What joins lanes: the selection with its arrows, the ties from pageable copies to their calls,
 * and the steps of the critical path. */
#include <math.h>

#include "panels/bars.h"
#include "panels/panels.h"
#include "state/layout.h"

/* More lines than this would only hide the bars. */
enum { TIE_LIMIT = 64, PATH_STEP_LIMIT = 300 };

/* An item in a lane that is folded away is drawn at the lane that hides it. */
static Rect item_rect(const Painter *p, const Pane *pane, Item item, int least_px)
{
    const Timeline *timeline = pane->timeline;
    Id lane = timeline_lane(timeline, item);
    while (lane && pane->lanes[lane].height == 0)
        lane = timeline->lanes.rows[lane].parent;
    return bars_span_rect(layout_row(p->app, pane, lane, timeline_row(timeline, item)),
                          layout_scale(p->app, pane), timeline_span(timeline, item), least_px);
}

static Point point_at(int x, int y)
{
    return (Point){(float)x, (float)y};
}

static void draw_shaft(Painter *p, Point from, Point to, Color color)
{
    canvas_line(&p->canvas, from, to, 4 * p->app->scale, color_alpha(p->theme->lanes, 170));
    canvas_line(&p->canvas, from, to, 1.6F * p->app->scale, color);
}

/* Returns where the shaft meets it. */
static Point draw_head(Painter *p, Point from, Point to, Color color)
{
    float length = fmaxf(hypotf(to.x - from.x, to.y - from.y), 1);
    float head = MIN(9 * p->app->scale, length);
    Point along = {(to.x - from.x) / length * head, (to.y - from.y) / length * head};
    Point neck = {to.x - along.x, to.y - along.y};
    canvas_triangle(&p->canvas, to, (Point){neck.x - along.y / 2, neck.y + along.x / 2},
                    (Point){neck.x + along.y / 2, neck.y - along.x / 2}, color);
    return neck;
}

/* Straight to `knee`, which may be `from`, and straight on from there. */
static void draw_bent_arrow(Painter *p, Point from, Point knee, Point to, Color color)
{
    if (hypotf(to.x - knee.x, to.y - knee.y) < 4)
        return;
    draw_shaft(p, from, knee, color);
    draw_shaft(p, knee, draw_head(p, knee, to, color), color);
    int dot = px(p, 3);
    canvas_rounded(&p->canvas, (Rect){(int)from.x - dot, (int)from.y - dot, 2 * dot, 2 * dot}, dot,
                   color);
}

static void draw_arrow(Painter *p, Point from, Point to, Color color)
{
    draw_bent_arrow(p, from, from, to, color);
}

/* From the end of what blocked, to the moment that the wait ended. */
static void draw_wait(Painter *p, const Pane *pane, const Wait *wait)
{
    Item blocker = item_of(wait->blocker_op, wait->blocker_call),
         held = item_of(wait->op, wait->call);
    if (!blocker.kind || !held.kind)
        return;
    Rect from = item_rect(p, pane, blocker, 0), to = item_rect(p, pane, held, 0);
    int x = bars_span_rect(p->app->layout.plot, layout_scale(p->app, pane),
                           (Span){wait->end_ns, wait->end_ns}, 0)
                .x;
    int y = to.y > from.y ? to.y : to.y < from.y ? rect_bottom(to) : to.y + to.h / 2;
    draw_arrow(p, point_at(rect_right(from), from.y + from.h / 2), point_at(x, y), p->theme->text);
}

/* It runs along the call's lane first, so that one from far off screen does not seem to come from
 * whatever is at the edge. */
static void draw_launch(Painter *p, const Pane *pane, Item call, Item op)
{
    Rect from = item_rect(p, pane, call, 0), to = item_rect(p, pane, op, 0);
    int from_y = from.y > to.y ? from.y - px(p, 2) : rect_bottom(from) + px(p, 2);
    int to_y = from.y > to.y ? rect_bottom(to) : to.y;
    draw_bent_arrow(p, point_at(from.x, from_y),
                    point_at(MAX(from.x, to.x - abs(to_y - from_y) / 4), from_y),
                    point_at(to.x, to_y), p->theme->muted);
}

/* A head at each end, between the edges that face each other. */
static void draw_pair(Painter *p, Rect one, Rect other)
{
    Rect upper = one.y < other.y ? one : other, lower = one.y < other.y ? other : one;
    Point a = point_at(CLAMP(lower.x + lower.w / 2, upper.x, rect_right(upper)),
                       MIN(rect_bottom(upper), lower.y));
    Point b = point_at(CLAMP((int)a.x, lower.x, rect_right(lower)), lower.y);
    Color color = p->theme->styles[STYLE_HAZARD];
    draw_shaft(p, draw_head(p, b, a, color), draw_head(p, a, b, color), color);
}

static void draw_frame(Painter *p, const Pane *pane, Item item, int thickness_pt, Color color)
{
    int thickness = px(p, thickness_pt);
    Rect old = canvas_clip(&p->canvas, layout_lane_clip(pane, timeline_lane(pane->timeline, item)));
    canvas_outline(&p->canvas,
                   rect_inset(item_rect(p, pane, item, px(p, 2)), -thickness, -thickness),
                   thickness, color);
    p->canvas.clip = old;
}

static void draw_selection(Painter *p, const Pane *pane)
{
    const Links *links = &p->app->links;
    Item item = p->app->selected;
    draw_frame(p, pane, item, 2, p->theme->text);
    if (links->launcher.kind)
        draw_launch(p, pane, links->launcher, item);
    if (links->launched.kind)
        draw_launch(p, pane, item, links->launched);
    for (size_t i = 0; i < links->wait_count; i++)
        draw_wait(p, pane, &links->waits[i]);
    for (size_t i = 0; i < MIN(links->caused_count, LINKS_LIMIT); i++)
        if (links->caused[i].finding)
            draw_wait(p, pane, &links->caused[i]);
    if (links->partner.kind)
        draw_pair(p, item_rect(p, pane, item, 0), item_rect(p, pane, links->partner, 0));
}

/* The indices of a track's spans that are in view. */
static void find_in_view(const Painter *p, const Pane *pane, const Track *track, size_t *first,
                         size_t *end)
{
    Scale scale = layout_scale(p->app, pane);
    *first = track_first_ending(track, (int64_t)scale.start_ns);
    *end =
        track_first_starting(track, (int64_t)(scale.start_ns + scale.width_px / scale.px_per_ns));
    *end = MAX(*first, *end);
}

/* A pale column from the blocked part of each call up to the copy that blocked it. */
static void draw_ties(Painter *p, const Pane *pane, Id thread)
{
    const Trace *trace = &pane->timeline->trace;
    const Track *lost = &pane->timeline->lanes.rows[thread].lost;
    size_t first, end;
    find_in_view(p, pane, lost, &first, &end);
    for (size_t i = first; end - first <= TIE_LIMIT && i < end; i++) {
        const Wait *wait = &trace->results.waits.rows[lost->ids.items[i]];
        if (spans_style(&lost->table, lost->ids.items[i]) != STYLE_PAGEABLE || !wait->blocker_op)
            continue;
        Rect copy = item_rect(p, pane, item_of(wait->blocker_op, 0), 1);
        Rect call = item_rect(p, pane, item_of(0, wait->call), 1);
        int x = CLAMP(copy.x + copy.w / 2, call.x, rect_right(call) - 1);
        int bottom = MAX(copy.y, call.y), top = MIN(rect_bottom(copy), rect_bottom(call));
        for (int y = MAX(top, pane->area.y); y < MIN(bottom, rect_bottom(pane->area));
             y += px(p, 4))
            canvas_fill(&p->canvas, (Rect){x, y, px(p, 1), px(p, 2)},
                        color_alpha(p->theme->styles[STYLE_PAGEABLE], 150));
    }
}

static void draw_path_steps(Painter *p, const Pane *pane)
{
    size_t in_view = 0, first, end;
    for (size_t row = 0; row < pane->path_light.row_count; row++) {
        find_in_view(p, pane, &pane->path_light.rows[row], &first, &end);
        in_view += end - first;
    }
    for (size_t row = 0; in_view <= PATH_STEP_LIMIT && row < pane->path_light.row_count; row++) {
        const Track *track = &pane->path_light.rows[row];
        for (find_in_view(p, pane, track, &first, &end); first < end; first++) {
            const PathPiece *piece = &pane->path_light.pieces[track->ids.items[first]],
                            *before = piece - 1;
            if (!before->op && !before->call)
                continue;
            int from = rect_bottom(item_rect(p, pane, item_of(before->op, before->call), 0));
            int to = rect_bottom(item_rect(p, pane, item_of(piece->op, piece->call), 0));
            Rect step = bars_span_rect(p->app->layout.plot, layout_scale(p->app, pane),
                                       (Span){piece->start_ns, piece->start_ns}, px(p, 1));
            canvas_fill(&p->canvas, (Rect){step.x, MIN(from, to), step.w, abs(to - from)},
                        color_alpha(p->theme->styles[STYLE_PATH], 110));
        }
    }
}

void arrows_draw(Painter *p, PaneId id)
{
    const App *app = p->app;
    const Pane *pane = &app->panes[id];
    Rect old = canvas_clip(&p->canvas, rect_intersect(pane->area, app->layout.plot));
    if (pane->path_light.count && !pane->matches.rows)
        draw_path_steps(p, pane);
    else if (!pane->matches.rows)
        TABLE_EACH (lane, pane->timeline->lanes)
            if (pane->timeline->lanes.rows[lane].kind == LANE_THREAD &&
                !rect_is_empty(layout_lane_clip(pane, lane)))
                draw_ties(p, pane, lane);
    if (app->pointer.hover.pane == id && app->pointer.hover.item.kind)
        draw_frame(p, pane, app->pointer.hover.item, 1, p->theme->text);
    /* A prediction has the same operations and calls as its trace. */
    bool is_twin = id != PANE_SECOND && app->selected_pane != PANE_SECOND &&
                   (app->selected.kind == ITEM_OP || app->selected.kind == ITEM_CALL);
    if (app->selected.kind && app->selected_pane == id)
        draw_selection(p, pane);
    else if (is_twin)
        draw_frame(p, pane, app->selected, 2, p->theme->text);
    p->canvas.clip = old;
}

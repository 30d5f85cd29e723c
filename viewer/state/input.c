#include "state/input.h"

#include <ctype.h>
#include <math.h>

#include "state/ask.h"
#include "state/commands.h"
#include "state/layout.h"
#include "state/panes.h"
#include "state/select.h"

enum { DRAG_FROM_PT = 4, NOTCH_PT = 48 };

static Field *focused_field(App *app)
{
    return app->focus == FOCUS_SQL ? &app->sql : app->focus == FOCUS_SEARCH ? &app->search : NULL;
}

static void type(App *app, const char *text)
{
    if (!field_insert(focused_field(app), text))
        app_notify(app, "That is too long: the limit is %d KiB.", FIELD_LIMIT_BYTES / 1024);
    else if (app->focus == FOCUS_SEARCH)
        ask_search(app);
}

/* Returns whether the field took the key. */
static bool press_in_field(App *app, Field *field, const char *key)
{
    size_t length = field->text.length;
    bool is_sql = app->focus == FOCUS_SQL;
    if (field_press(field, key)) {
        if (!is_sql && field->text.length != length)
            ask_search(app);
    } else if ((strcmp(key, "Ctrl+C") == 0 || strcmp(key, "Ctrl+X") == 0) &&
               field->cursor != field->anchor) {
        text_clear(&app->clipboard);
        field_add_selected(&app->clipboard, field);
        if (strcmp(key, "Ctrl+X") == 0)
            type(app, "");
    } else if (strcmp(key, "Tab") == 0) {
        app->focus = FOCUS_TIMELINE;
    } else if (is_sql && strcmp(key, "Enter") == 0) {
        ask_sql(app);
    } else if (is_sql && (strcmp(key, "Down") == 0 || strcmp(key, "Up") == 0)) {
        ask_go_to_row(app, *key == 'D' ? app->answer_row : app->answer_row - 2);
    } else {
        /* Letters and spaces arrive again as text. */
        const char *bare = text_starts_with(key, "Shift+") ? key + strlen("Shift+") : key;
        return strlen(bare) == 1 || strcmp(bare, "Space") == 0;
    }
    return true;
}

static void begin_gesture(App *app)
{
    text_clear(&app->notice);
    app->view_touched = true;
}

void input_key(App *app, const char *key)
{
    begin_gesture(app);
    Field *field = focused_field(app);
    const ViewCommand *command = commands_for_key(key);
    if (!(field && press_in_field(app, field, key)) && command)
        commands_run(app, command);
}

void input_text(App *app, const char *text)
{
    if (focused_field(app))
        type(app, text);
    else if (strlen(text) == 1 && !isalpha((unsigned char)*text))
        input_key(app, text);
}

void input_paste(App *app, const char *text)
{
    if (!focused_field(app))
        commands_run(app, commands_named("search"));
    if (focused_field(app))
        type(app, text);
}

static void drag_range(App *app)
{
    const Pointer *pointer = &app->pointer;
    Rect plot = app->layout.plot;
    double now_ns = layout_time_at(app, CLAMP(pointer->x, plot.x, rect_right(plot)));
    Span range = {llround(MIN(now_ns, pointer->press_ns)), llround(MAX(now_ns, pointer->press_ns))};
    select_range(app, layout_pane_at(app, pointer->press_y), range);
}

static void drag_minimap(App *app)
{
    Scale scale = layout_minimap_scale(app);
    /* Within its ends, so that the minimap does not change under the pointer. */
    int x = CLAMP(app->pointer.x - app->layout.plot.x, scale.width_px / 50 + 1,
                  scale.width_px * 49 / 50 - 1);
    view_center(&app->view, scale.start_ns + x / scale.px_per_ns);
}

static void drag_hotspot(App *app)
{
    const Pointer *pointer = &app->pointer;
    if (pointer->pressed.kind == HOT_SPLITTER) {
        app->bottom_pt = MAX((int)((float)(app->height_px - pointer->y) / app->scale), 1);
    } else if (pointer->pressed.kind == HOT_SCROLLBAR) {
        Scroll *scroll = &app->scrolls[pointer->pressed.value];
        scroll->offset_px =
            pointer->press_offset_px + (int)((int64_t)(pointer->y - pointer->press_y) *
                                             scroll->content_px / MAX(scroll->room_px, 1));
    }
}

void input_move(App *app, int x, int y)
{
    Pointer *pointer = &app->pointer;
    bool far = abs(x - pointer->press_x) + abs(y - pointer->press_y) >= app_px(app, DRAG_FROM_PT);
    int dx = x - pointer->x, dy = y - pointer->y;
    if (pointer->drag == DRAG_CLICK && far) {
        pointer->drag = DRAG_PAN;
        dx = x - pointer->press_x;
        dy = y - pointer->press_y;
    }
    pointer->x = x;
    pointer->y = y;
    if (!app_timeline(app))
        return;
    if (pointer->drag == DRAG_PAN) {
        view_pan(&app->view, (double)-dx / app->layout.plot.w);
        view_arrive(&app->view);
        app->scrolls[SCROLL_PANE + layout_pane_at(app, pointer->press_y)].offset_px -= dy;
    } else if (pointer->drag == DRAG_RANGE && far) {
        drag_range(app);
    } else if (pointer->drag == DRAG_MINIMAP) {
        drag_minimap(app);
    } else if (pointer->drag == DRAG_HOTSPOT) {
        drag_hotspot(app);
    }
}

static void click_instances(App *app, Id finding)
{
    const Track *instances = &app_timeline(app)->instances[finding];
    Id nearest = track_nearest(instances, llround(app->pointer.press_ns),
                               (int64_t)app->view.shown.length_ns);
    if (!nearest) {
        select_finding(app, finding);
        return;
    }
    select_open_finding(app, finding);
    select_instance(app, track_find(instances, nearest));
}

/* A press beside the thumb brings the thumb there first. */
static void grab_scrollbar(App *app, Hotspot spot)
{
    Scroll *scroll = &app->scrolls[spot.value];
    int at_px = (int)((int64_t)(app->pointer.y - spot.rect.y) * scroll->content_px / spot.rect.h);
    if (at_px < scroll->offset_px || at_px > scroll->offset_px + scroll->room_px)
        scroll->offset_px = at_px - scroll->room_px / 2;
    app->pointer.press_offset_px = scroll->offset_px;
}

static void click_hotspot(App *app, Hotspot spot)
{
    LaneState *lanes = app->panes[spot.pane].lanes;
    switch (spot.kind) {
    case HOT_COMMAND:
        commands_run(app, commands_named(spot.command));
        break;
    case HOT_FINDING:
        select_finding(app, spot.value);
        break;
    case HOT_TICK:
        commands_tick(app, spot.value);
        break;
    case HOT_INSTANCES:
        click_instances(app, spot.value);
        break;
    case HOT_FOLD:
        lanes[spot.value].folded = !lanes[spot.value].folded;
        break;
    case HOT_PIN:
        lanes[spot.value].pinned = !lanes[spot.value].pinned;
        break;
    case HOT_LINK:
        if (spot.value < app->sheet.lines.count)
            select_and_reveal(app, app->selected_pane, app->sheet.lines.items[spot.value].link);
        break;
    case HOT_ROW:
        app->focus = FOCUS_TIMELINE;
        ask_go_to_row(app, spot.value);
        break;
    case HOT_FIELD:
        app->focus = (Focus)spot.value;
        field_press(focused_field(app), "End");
        break;
    case HOT_SCROLLBAR:
        grab_scrollbar(app, spot);
        break;
    default:
        break;
    }
}

void input_press(App *app, Button button, int clicks, bool shift)
{
    Pointer *pointer = &app->pointer;
    const Layout *layout = &app->layout;
    int x = pointer->x, y = pointer->y;
    begin_gesture(app);
    pointer->press_x = x;
    pointer->press_y = y;
    pointer->press_ns = layout_time_at(app, x);
    pointer->pressed = layout_hotspot_at(app, x, y);
    if (pointer->pressed.kind) {
        pointer->drag = button == BUTTON_LEFT ? DRAG_HOTSPOT : DRAG_NONE;
        if (button == BUTTON_LEFT)
            click_hotspot(app, pointer->pressed);
        return;
    }
    app->focus = FOCUS_TIMELINE;
    if (!app_timeline(app))
        return;
    if (rect_contains(layout->minimap, x, y) && x >= layout->plot.x) {
        pointer->drag = DRAG_MINIMAP;
        drag_minimap(app);
    } else if (!rect_contains(layout->plot, x, y)) {
        pointer->drag = DRAG_NONE;
    } else if (shift || button == BUTTON_RIGHT || rect_contains(layout->ruler, x, y)) {
        pointer->drag = DRAG_RANGE;
    } else if (clicks == 2 && app->selected.kind &&
               item_equal(app->selected, layout_pick(app, x, y).item)) {
        commands_run(app, commands_named("fit"));
    } else {
        pointer->drag = button == BUTTON_LEFT ? DRAG_CLICK : DRAG_PAN;
    }
}

void input_release(App *app)
{
    Pointer *pointer = &app->pointer;
    if (pointer->drag == DRAG_CLICK) {
        Pick pick = layout_pick(app, pointer->press_x, pointer->press_y);
        select_item(app, pick.pane, pick.item);
    }
    pointer->drag = DRAG_NONE;
}

static ScrollId scroll_under_pointer(const App *app)
{
    int x = app->pointer.x, y = app->pointer.y;
    if (app->help_open)
        return SCROLL_HELP;
    if (rect_contains(app->layout.sidebar, x, y))
        return SCROLL_FINDINGS;
    if (rect_contains(app->layout.bottom, x, y))
        return app->sql_open ? SCROLL_ANSWER : SCROLL_DETAILS;
    return (ScrollId)(SCROLL_PANE + layout_pane_at(app, y));
}

void input_wheel(App *app, float right, float away, bool shift)
{
    Rect plot = app->layout.plot;
    ScrollId id = scroll_under_pointer(app);
    float notch_px = (float)app_px(app, NOTCH_PT);
    int x = app->pointer.x;
    app->view_touched = true;
    if (id < SCROLL_FINDINGS && !shift && x >= plot.x && x < rect_right(plot)) {
        /* A trackpad moves both ways at once: go by the larger. */
        if (fabsf(right) > fabsf(away))
            view_pan(&app->view, right * notch_px / (float)plot.w);
        else
            view_zoom(&app->view, pow(1.3, -away), (double)(x - plot.x) / plot.w);
    } else if (id == SCROLL_ANSWER && (shift || fabsf(right) > fabsf(away))) {
        app->scrolls[SCROLL_ANSWER_ACROSS].offset_px += (int)((right - away) * notch_px);
    } else {
        app->scrolls[id].offset_px -= (int)(away * notch_px);
    }
}

void input_drop(App *app, const char *path, const char *other)
{
    Rect lower = app->layout.panes;
    rect_cut_top(&lower, lower.h / 2);
    bool below =
        !other && app_timeline(app) && rect_contains(lower, app->pointer.x, app->pointer.y);
    panes_open(app, below ? PANE_SECOND : PANE_MAIN, path, NULL);
    if (other)
        panes_open(app, PANE_SECOND, other, NULL);
}

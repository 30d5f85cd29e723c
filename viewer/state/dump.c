#include "state/dump.h"

#include "base/json.h"
#include "state/layout.h"

static const char *const pane_names[PANE_COUNT] = {"main", "prediction", "second"};

static void dump_rect(Json *json, const char *key, Rect rect)
{
    int numbers[] = {rect.x, rect.y, rect.w, rect.h};
    json_begin_array(json, key);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_integer(json, NULL, numbers[i]);
    json_end_array(json);
}

static void dump_item(Json *json, const char *key, Item item)
{
    static const char *const kinds[ITEM_KIND_COUNT] = {NULL, "op", "call", "range", "fault"};
    if (!item.kind) {
        json_null(json, key);
        return;
    }
    json_begin_array(json, key);
    json_string(json, NULL, kinds[item.kind]);
    json_integer(json, NULL, item.id);
    json_end_array(json);
}

static void dump_pane(Json *json, const char *key, const Pane *pane)
{
    json_begin_object(json, key);
    json_string(json, "path", pane->path);
    json_bool(json, "preview", !pane_is_whole(pane));
    json_integer(json, "offset_ns", pane->offset_ns);
    json_integer(json, "span_ns", span_length(pane->timeline->span));
    json_unsigned(json, "path_pieces", pane->path_light.count);
    json_unsigned(json, "matches", pane->matches.count);
    json_begin_array(json, "lanes"); /* those on screen */
    TABLE_EACH (lane, pane->timeline->lanes) {
        if (rect_is_empty(layout_lane_clip(pane, lane)))
            continue;
        json_begin_object(json, NULL);
        json_string(json, "title", pane->timeline->lanes.rows[lane].title);
        json_bool(json, "pinned", pane->lanes[lane].pinned);
        dump_rect(json, "rect", layout_lane(pane, lane));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void dump_hotspots(Json *json, const App *app)
{
    static const char *const kinds[] = {[HOT_FINDING] = "finding",
                                        [HOT_TICK] = "tick",
                                        [HOT_ROW] = "row",
                                        [HOT_LINK] = "link",
                                        [HOT_SPLITTER] = NULL};
    json_begin_object(json, "hotspots");
    for (size_t i = 0; i < app->drawn.hotspots.count; i++) {
        const Hotspot *spot = &app->drawn.hotspots.items[i];
        if (!kinds[spot->kind])
            continue;
        char key[32];
        snprintf(key, sizeof key, "%s %u", kinds[spot->kind], spot->value);
        dump_rect(json, key, spot->rect);
    }
    json_end_object(json);
}

void dump_state(FILE *out, const App *app, FrameCost cost)
{
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_integer(&json, "shown_at_ns", cost.start_ns + cost.wall_ns);
    json_integer(&json, "frame_ns", cost.wall_ns);
    json_integer(&json, "frame_cpu_ns", cost.cpu_ns);
    json_bool(&json, "busy", app_is_busy(app));
    json_string(&json, "error", app->failure.message);
    json_string(&json, "notice", text_string(&app->notice));
    dump_rect(&json, "window", (Rect){0, 0, app->width_px, app->height_px});
    dump_rect(&json, "plot", app->layout.plot);
    dump_rect(&json, "pointer", (Rect){app->pointer.x, app->pointer.y, 1, 1});
    json_real(&json, "start_ns", app->view.shown.start_ns);
    json_real(&json, "length_ns", app->view.shown.length_ns);
    json_bool(&json, "help", app->help_open);
    json_bool(&json, "light", app->light);
    dump_item(&json, "selected", app->selected);
    dump_item(&json, "hovered", app->pointer.hover.item);
    json_integer(&json, "finding", app->finding);
    json_unsigned(&json, "instance", app->instance);
    json_string(&json, "search", text_string(&app->search.text));
    json_string(&json, "sql", app->sql_open ? text_string(&app->sql.text) : NULL);
    json_string(&json, "sql_error", app->answer.failure.message);
    json_unsigned(&json, "sql_rows", app->answer.row_count);
    Text details = {0};
    sheet_add_as_text(&details, &app->sheet);
    json_string(&json, "details", text_string(&details));
    text_free(&details);
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        if (app->panes[pane].timeline)
            dump_pane(&json, pane_names[pane], &app->panes[pane]);
        else
            json_null(&json, pane_names[pane]);
    }
    dump_hotspots(&json, app);
    json_end_object(&json);
    fflush(out);
}

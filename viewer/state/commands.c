#include "state/commands.h"

#include <math.h>

#include "state/ask.h"
#include "state/layout.h"
#include "state/panes.h"
#include "state/select.h"

static bool has_selection(const App *app)
{
    return app->selected.kind || app->has_range;
}

/* At the pointer, as the wheel does; or else at the selection. */
static void zoom(App *app, int step)
{
    Rect plot = app->layout.plot;
    double anchor = 0.5;
    if (rect_contains(plot, app->pointer.x, app->pointer.y)) {
        anchor = (double)(app->pointer.x - plot.x) / plot.w;
    } else if (has_selection(app)) {
        Span span = select_extent(app);
        double at =
            ((double)span.start_ns + (double)span_length(span) / 2 - app->view.goal.start_ns) /
            app->view.goal.length_ns;
        anchor = at > 0 && at < 1 ? at : anchor;
    }
    view_zoom(&app->view, pow(1.4, step), anchor);
}

static void pan(App *app, int step)
{
    view_pan(&app->view, step * 0.12);
}

static void scroll(App *app, int step)
{
    Scroll *lanes =
        &app->scrolls[app->help_open ? SCROLL_HELP
                                     : SCROLL_PANE + layout_pane_at(app, app->pointer.y)];
    lanes->offset_px += abs(step) > 1 ? step * lanes->room_px * 2 / 5 : step * app_px(app, 44);
}

static void fit(App *app, int step)
{
    if (step == 0 && has_selection(app))
        view_frame(&app->view, select_extent(app), 0.15);
    else if (step < 2)
        panes_frame_work(app);
    else
        view_frame(&app->view, app->view.limits, 0.02);
}

static void follow(App *app, int step)
{
    select_follow(app, step);
}

static void neighbour(App *app, int step)
{
    if (app->selected.kind)
        select_and_reveal(
            app, app->selected_pane,
            links_neighbour(app->panes[app->selected_pane].timeline, app->selected, step));
    else
        pan(app, step);
}

static void critical_path(App *app, int step)
{
    (void)step;
    ask_path(app, !app->path_shown);
}

static size_t step_round(size_t index, int step, size_t count)
{
    return (index + count + (size_t)step) % count;
}

static void step_finding(App *app, int step)
{
    const IdList *listed = &app_timeline(app)->listed;
    size_t index = 0;
    if (listed->count == 0)
        return;
    while (index + 1 < listed->count && listed->items[index] != app->finding)
        index++;
    /* The first press visits the finding that opened by itself. */
    bool visited = app->instance || app_timeline(app)->instances[app->finding].ids.count == 0;
    index = visited || step < 0 ? step_round(index, step, listed->count) : index;
    select_finding(app, listed->items[index]);
    app->scrolls[SCROLL_FINDINGS].offset_px = ((int)index - 2) * app_px(app, FINDING_CARD_PT);
}

static void step_instance(App *app, int step)
{
    if (app->instance)
        select_instance(app, step_round(app->instance - 1, step,
                                        app_timeline(app)->instances[app->finding].ids.count));
    else if (app->finding)
        select_finding(app, app->finding);
}

void commands_tick(App *app, Id finding)
{
    if (!finding || !pane_is_whole(&app->panes[PANE_MAIN]))
        return;
    if (rule_is_hazard(app_timeline(app)->trace.results.findings.rows[finding].rule)) {
        app_notify(app, "A hazard costs no time, so there is nothing to predict.");
        return;
    }
    app->ticked[finding] = !app->ticked[finding];
    panes_predict(app);
}

static void tick_open(App *app, int step)
{
    (void)step;
    commands_tick(app, app->finding);
}

/* Ticks every listed slowdown, or clears the ticks if they are all there. */
static void tick_all(App *app, int step)
{
    (void)step;
    const Results *results = &app_timeline(app)->trace.results;
    bool changed = false;
    TABLE_EACH (id, results->findings) {
        bool wanted =
            !results->findings.rows[id].minor && !rule_is_hazard(results->findings.rows[id].rule);
        changed |= wanted && !app->ticked[id];
        app->ticked[id] = wanted;
    }
    if (!memchr(app->ticked, true, results->findings.count + 1))
        app_notify(app, "There is no slowdown to fix.");
    if (!changed)
        memset(app->ticked, 0, (results->findings.count + 1) * sizeof(bool));
    panes_predict(app);
}

static void swap(App *app, int step)
{
    (void)step;
    if (pane_is_whole(&app->panes[PANE_SECOND]))
        panes_swap(app);
    else
        app_notify(app, "To compare, drop a second trace on the lower half of the lanes.");
}

static void close_second(App *app, int step)
{
    (void)step;
    job_cancel(&app->jobs[JOB_LOAD + PANE_SECOND]);
    panes_replace(app, PANE_SECOND, NULL);
    ask_again(app);
}

static void focus(App *app, int step)
{
    app->focus = (Focus)step;
    app->sql_open |= app->focus == FOCUS_SQL;
    field_press(app->focus == FOCUS_SQL ? &app->sql : &app->search, "Ctrl+A");
}

static void step_match(App *app, int step)
{
    ask_step_match(app, step);
}

static void run_sql(App *app, int step)
{
    (void)step;
    app->sql_open = true;
    ask_sql(app);
}

static void pin(App *app, int step)
{
    Pick pick = app->pointer.hover;
    if (!pick.lane && app->selected.kind)
        pick =
            (Pick){app->selected_pane,
                   .lane = timeline_lane(app->panes[app->selected_pane].timeline, app->selected)};
    if (!pick.lane)
        return;
    LaneState *lane = &app->panes[pick.pane].lanes[pick.lane];
    if (step)
        lane->pinned = !lane->pinned;
    else
        lane->folded = !lane->folded;
}

static void copy(App *app, int step)
{
    (void)step;
    Text *text = &app->clipboard;
    const Answer *answer = &app->answer;
    text_clear(text);
    if (!app->sql_open || !answer->columns.count)
        sheet_add_as_text(text, &app->sheet);
    for (size_t row = 0; app->sql_open && row <= answer->row_count; row++) {
        for (size_t column = 0; column < answer->columns.count; column++) {
            text_add_printable(text, row ? answer_cell(answer, row - 1, column)
                                         : answer->columns.items[column].name);
            text_add(text, column + 1 < answer->columns.count ? "\t" : "\n");
        }
    }
    app_notify(app, "Copied.");
}

/* Closes one thing at a time, the most fleeting first. */
static void dismiss(App *app, int step)
{
    (void)step;
    if (app->help_open) {
        app->help_open = false;
    } else if (*app->failure.message && app_timeline(app)) {
        app->failure = (Error){0};
    } else if (job_is_busy(&app->jobs[JOB_SQL])) {
        job_cancel(&app->jobs[JOB_SQL]);
    } else if (app->sql_open && app->focus != FOCUS_SEARCH) {
        app->sql_open = false;
        app->focus = FOCUS_TIMELINE;
    } else if (app->focus == FOCUS_SEARCH || app->search.text.length) {
        app->focus = FOCUS_TIMELINE;
        field_set(&app->search, "");
        ask_search(app);
    } else if (has_selection(app)) {
        select_nothing(app);
    } else {
        ask_path(app, false);
    }
}

/* `step` is where the switch lies in App. */
static void toggle(App *app, int step)
{
    bool *flag = (bool *)((char *)app + step);
    *flag = !*flag;
}

static void toggle_panel(App *app, int step)
{
    Rect rect = step ? app->layout.bottom : app->layout.sidebar;
    *(step ? &app->details : &app->sidebar) = rect_is_empty(rect) ? PRESENT_ALWAYS : PRESENT_NEVER;
    layout_update(app);
}

static void resize_text(App *app, int step)
{
    app->scale = CLAMP(app->scale + 0.25F * (float)step, SCALE_LEAST, SCALE_MOST);
}

#define TOGGLE(field) toggle, (int)offsetof(App, field)

const ViewCommand commands[] = {
    {"Move", "zoom-in", "W + =", "Zoom in", zoom, -1, NEEDS_PREVIEW},
    {"Move", "zoom-out", "S -", "Zoom out", zoom, 1, NEEDS_PREVIEW},
    {"Move", "pan-left", "A", "Pan left", pan, -1, NEEDS_PREVIEW},
    {"Move", "pan-right", "D", "Pan right", pan, 1, NEEDS_PREVIEW},
    {"Move", "fit", "F", "Fit the selection, or the GPU's work", fit, 0, NEEDS_PREVIEW},
    {"Move", "fit-work", "Home", "Fit the GPU's work", fit, 1, NEEDS_PREVIEW},
    {"Move", "fit-all", "0", "Fit the whole trace, start-up included", fit, 2, NEEDS_PREVIEW},
    {"Lanes", "scroll-up", "Up", "Scroll up", scroll, -1, NEEDS_NOTHING},
    {"Lanes", "scroll-down", "Down", "Scroll down", scroll, 1, NEEDS_NOTHING},
    {"Lanes", "page-up", "PageUp", "Scroll up a page", scroll, -2, NEEDS_NOTHING},
    {"Lanes", "page-down", "PageDown", "Scroll down a page", scroll, 2, NEEDS_NOTHING},
    {"Lanes", "pin", "P", "Pin the lane under the pointer", pin, 1, NEEDS_PREVIEW},
    {"Lanes", "fold", "Z", "Fold the lane under the pointer", pin, 0, NEEDS_PREVIEW},
    {"Lanes", "idle-lanes", "H", "Hide lanes with nothing in view", TOGGLE(idle_hidden),
     NEEDS_PREVIEW},
    {"Why", "back", "[", "Go back to what this waited for", follow, -1, NEEDS_TRACE},
    {"Why", "forward", "]", "Go on to what waited for this", follow, 1, NEEDS_TRACE},
    {"Why", "previous", "Left", "Select the one before in its lane", neighbour, -1, NEEDS_PREVIEW},
    {"Why", "next", "Right", "Select the next in its lane", neighbour, 1, NEEDS_PREVIEW},
    {"Why", "critical-path", "C", "Show the critical path", critical_path, 0, NEEDS_TRACE},
    {"Findings", "next-finding", "Tab J", "Go to the next finding", step_finding, 1, NEEDS_TRACE},
    {"Findings", "previous-finding", "Shift+Tab K", "Go to the finding before", step_finding, -1,
     NEEDS_TRACE},
    {"Findings", "next-instance", "N", "Go to its next instance", step_instance, 1, NEEDS_TRACE},
    {"Findings", "previous-instance", "Shift+N", "Go to its instance before", step_instance, -1,
     NEEDS_TRACE},
    {"Findings", "tick", "Space", "Predict the run with this one fixed", tick_open, 0, NEEDS_TRACE},
    {"Findings", "what-if", "I", "Predict the run with all fixed", tick_all, 0, NEEDS_TRACE},
    {"Ask", "search", "/ Ctrl+F", "Search by name", focus, FOCUS_SEARCH, NEEDS_PREVIEW},
    {"Ask", "next-match", "Enter F3", "Go to the next match", step_match, 1, NEEDS_TRACE},
    {"Ask", "previous-match", "Shift+Enter", "Go to the match before", step_match, -1, NEEDS_TRACE},
    {"Ask", "sql", ":", "Ask in SQL", focus, FOCUS_SQL, NEEDS_PREVIEW},
    {"Ask", "run-sql", "Ctrl+Enter", "Run the SQL", run_sql, 0, NEEDS_TRACE},
    {"Ask", "copy", "Ctrl+C", "Copy the details, or the rows", copy, 0, NEEDS_PREVIEW},
    {"Window", "swap", "X", "Swap two traces", swap, 0, NEEDS_TRACE},
    {"Window", "close-second", "Shift+X", "Close the second trace", close_second, 0, NEEDS_PREVIEW},
    {"Window", "sidebar", "B", "Hide or show the findings", toggle_panel, 0, NEEDS_NOTHING},
    {"Window", "details", "V", "Hide or show the details", toggle_panel, 1, NEEDS_NOTHING},
    {"Window", "theme", "T", "Switch between dark and light", TOGGLE(light), NEEDS_NOTHING},
    {"Window", "larger", "Ctrl+= Ctrl++", "Make everything larger", resize_text, 1, NEEDS_NOTHING},
    {"Window", "smaller", "Ctrl+-", "Make everything smaller", resize_text, -1, NEEDS_NOTHING},
    {"Window", "dismiss", "Escape", "Cancel, close or deselect", dismiss, 0, NEEDS_NOTHING},
    {"Window", "help", "? F1", "Show the keys", TOGGLE(help_open), NEEDS_NOTHING},
    {"Window", "quit", "Ctrl+Q", "Quit", TOGGLE(quitting), NEEDS_NOTHING},
    {0},
};

const ViewCommand *commands_named(const char *name)
{
    for (const ViewCommand *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

const ViewCommand *commands_for_key(const char *key)
{
    for (const ViewCommand *command = commands; command->name; command++) {
        for (const char *at = command->keys; *at; at += strspn(at, " ")) {
            size_t length = strcspn(at, " ");
            if (length == strlen(key) && text_starts_with(at, key))
                return command;
            at += length;
        }
    }
    return NULL;
}

void commands_run(App *app, const ViewCommand *command)
{
    if (command->needs != NEEDS_NOTHING && !app_timeline(app))
        return;
    if (command->needs == NEEDS_TRACE && !pane_is_whole(&app->panes[PANE_MAIN]))
        app_notify(app, "This is a preview; the trace is still loading.");
    else
        command->run(app, command->step);
}

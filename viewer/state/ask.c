#include "state/ask.h"

#include "state/layout.h"
#include "state/select.h"

typedef struct {
    App *app;
    char *wanted;
    const Timeline *timelines[PANE_COUNT];
    Spotlight matches[PANE_COUNT];
} Search;

typedef struct {
    App *app;
    char *sql;
    char *path; /* NULL unless the file holds this very trace */
    const Trace *trace;
    Query **query; /* only this job touches it, or the app once the job has stopped */
    Answer answer;
} Sql;

typedef struct {
    App *app;
    const Timeline *timelines[PANE_COUNT];
    char *files[PANE_COUNT];
    Spotlight paths[PANE_COUNT];
} Path;

static void search(void *data, Progress *progress)
{
    Search *task = data;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        if (task->timelines[pane])
            task->matches[pane] = spotlight_search(task->timelines[pane], task->wanted, progress);
}

static void show_matches(App *app, const Spotlight *matches)
{
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        spotlight_free(&app->panes[pane].matches);
        app->panes[pane].matches = matches[pane];
    }
    app->match = 0;
}

static void finish_search(void *data, bool cancelled)
{
    Search *task = data;
    App *app = task->app;
    for (PaneId pane = 0; cancelled && pane < PANE_COUNT; pane++)
        spotlight_free(&task->matches[pane]);
    if (!cancelled) {
        show_matches(app, task->matches);
        if (app->match_step)
            ask_step_match(app, app->match_step);
    }
    free(task->wanted);
    free(task);
}

void ask_search(App *app)
{
    app->match_step = 0;
    if (app->search.text.length == 0) {
        job_cancel(&app->jobs[JOB_SEARCH]);
        show_matches(app, (Spotlight[PANE_COUNT]){0});
        return;
    }
    Search *task = memory_zeroed(1, sizeof *task);
    *task = (Search){app, .wanted = memory_copy_text(app->search.text.bytes)};
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        task->timelines[pane] = pane_is_whole(&app->panes[pane]) ? app->panes[pane].timeline : NULL;
    job_start(&app->jobs[JOB_SEARCH], (Task){search, finish_search, task});
}

void ask_step_match(App *app, int step)
{
    const Pane *pane = &app->panes[PANE_MAIN];
    app->match_step = job_is_busy(&app->jobs[JOB_SEARCH]) ? step : 0;
    if (app->match_step || !pane->matches.count)
        return;
    Item from = app->selected_pane == PANE_MAIN ? app->selected : (Item){0};
    select_and_reveal(app, PANE_MAIN,
                      spotlight_step(&pane->matches, pane->timeline, from,
                                     (int64_t)app->view.goal.start_ns, step, &app->match));
}

static void find_paths(void *data, Progress *progress)
{
    Path *task = data;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++)
        if (task->timelines[pane])
            task->paths[pane] = spotlight_path(task->timelines[pane], task->files[pane], progress);
}

static void finish_paths(void *data, bool cancelled)
{
    Path *task = data;
    App *app = task->app;
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        if (cancelled)
            spotlight_free(&task->paths[pane]);
        else if (task->timelines[pane])
            app->panes[pane].path_light = task->paths[pane];
        free(task->files[pane]);
    }
    if (!cancelled && task->timelines[PANE_MAIN] && !app->panes[PANE_MAIN].path_light.count) {
        app_notify(app, "This trace has no critical path, or its file has changed.");
        ask_path(app, false);
    }
    free(task);
}

void ask_path(App *app, bool shown)
{
    app->path_shown = shown;
    job_cancel(&app->jobs[JOB_PATH]);
    if (!shown) {
        for (PaneId pane = 0; pane < PANE_COUNT; pane++)
            spotlight_free(&app->panes[pane].path_light);
        return;
    }
    Path *task = memory_zeroed(1, sizeof *task);
    task->app = app;
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        const Pane *pane = &app->panes[id];
        if (pane_is_whole(pane) && !pane->path_light.rows) {
            task->timelines[id] = pane->timeline;
            task->files[id] = pane->in_file ? memory_copy_text(pane->path) : NULL;
        }
    }
    job_start(&app->jobs[JOB_PATH], (Task){find_paths, finish_paths, task});
}

void ask_again(App *app)
{
    ask_search(app);
    ask_path(app, app->path_shown);
}

static void run_sql(void *data, Progress *progress)
{
    Sql *task = data;
    Error *err = &task->answer.failure;
    if (!*task->query)
        *task->query = task->path ? query_open_file(task->path, err)
                                  : query_open_trace(task->trace, progress, err);
    progress_begin(progress, "Running the query", 0);
    if (*task->query)
        answer_run(&task->answer, *task->query, task->sql, progress);
}

static void finish_sql(void *data, bool cancelled)
{
    Sql *task = data;
    App *app = task->app;
    if (cancelled) {
        answer_free(&task->answer);
        error_set(&task->answer.failure, "Cancelled.");
    }
    answer_free(&app->answer);
    app->answer = task->answer;
    app->answer_row = 0;
    app->scrolls[SCROLL_ANSWER].offset_px = app->scrolls[SCROLL_ANSWER_ACROSS].offset_px = 0;
    app->drawn.hotspots.count = 0;
    free(task->sql);
    free(task->path);
    free(task);
}

void ask_sql(App *app)
{
    const Pane *pane = &app->panes[PANE_MAIN];
    if (!pane_is_whole(pane)) {
        app_notify(app, "SQL can run once the trace has loaded.");
        return;
    }
    Sql *task = memory_zeroed(1, sizeof *task);
    *task = (Sql){app, memory_copy_text(text_string(&app->sql.text)),
                  pane->in_file ? memory_copy_text(pane->path) : NULL, &pane->timeline->trace,
                  .query = &app->query};
    job_start(&app->jobs[JOB_SQL], (Task){run_sql, finish_sql, task});
}

void ask_go_to_row(App *app, size_t row)
{
    if (row >= app->answer.row_count)
        return;
    app->answer_row = row + 1;
    Scroll *scroll = &app->scrolls[SCROLL_ANSWER];
    int row_px = app_px(app, ANSWER_ROW_PT), top_px = (int)row * row_px;
    scroll->offset_px = CLAMP(scroll->offset_px, top_px + row_px - scroll->room_px, top_px);

    Target target = answer_target(&app->answer, row, app_timeline(app));
    if (target.item.kind) {
        select_and_reveal(app, PANE_MAIN, target.item);
        view_frame(&app->view, timeline_span(app_timeline(app), target.item), 3);
    } else if (target.finding) {
        select_finding(app, target.finding);
    } else if (target.has_span) {
        select_range(app, PANE_MAIN, target.span);
        view_frame(&app->view, target.span, 1);
    } else if (target.name) {
        field_set(&app->search, target.name);
        ask_search(app);
        ask_step_match(app, 1);
    } else {
        app_notify(app, "To jump from a row, select start_ns, op_id, call_id or name.");
    }
}

void ask_forget_trace(App *app)
{
    job_stop(&app->jobs[JOB_SQL]);
    query_close(app->query);
    app->query = NULL;
    answer_free(&app->answer);
    app->answer_row = 0;
}

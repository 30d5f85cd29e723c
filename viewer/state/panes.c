#include "state/panes.h"

#include <sys/stat.h>

#include "model/forecast.h"
#include "open/open.h"
#include "state/ask.h"
#include "state/select.h"

/* Smaller files load in about the time that a preview takes. */
enum { PREVIEW_FROM_BYTES = 32 << 20, UNFOLDED_ROWS = 12, MANY_LANES = 100 };

typedef struct {
    App *app;
    PaneId pane;
    char *path;
    const char *part;
    bool preview;
    bool previewed;
    bool in_file;
    Timeline *timeline;
    Error failure;
} Load;

typedef struct {
    App *app;
    const Timeline *real;
    bool *fixed;
    Timeline *timeline;
    int64_t saving_ns;
} Predict;

/* Lines the second trace's work up with the first's, and lets the view range over all panes. */
static void align(App *app)
{
    const Timeline *main = app_timeline(app);
    Pane *second = &app->panes[PANE_SECOND];
    app->panes[PANE_MAIN].offset_ns = 0;
    if (!main)
        return;
    if (second->timeline)
        second->offset_ns = main->work.start_ns - second->timeline->work.start_ns;
    Pane *predicted =
        &app->panes[PANE_PREDICTION]; /* without the cost of tracing, it starts early */
    if (predicted->timeline)
        predicted->offset_ns =
            main->work.start_ns -
            timeline_span(predicted->timeline, timeline_op_at(main, main->work.start_ns)).start_ns;
    Span *limits = &app->view.limits;
    *limits = main->extent;
    for (const Pane *pane = app->panes; pane < app->panes + PANE_COUNT; pane++) {
        if (pane->timeline) {
            limits->start_ns =
                MIN(limits->start_ns, pane->timeline->extent.start_ns + pane->offset_ns);
            limits->end_ns = MAX(limits->end_ns, pane->timeline->extent.end_ns + pane->offset_ns);
        }
    }
}

Span panes_opening(const App *app)
{
    Span span = app_timeline(app)->opening;
    const Pane *second = &app->panes[PANE_SECOND];
    if (second->timeline)
        span.end_ns = MAX(span.end_ns, second->timeline->work.end_ns + second->offset_ns);
    return span;
}

void panes_frame_work(App *app)
{
    if (app_timeline(app))
        view_frame(&app->view, panes_opening(app), 0.02);
}

/* Stops and forgets all that points into a pane's timeline. */
static void let_go(App *app, PaneId id)
{
    job_stop(&app->jobs[JOB_SEARCH]);
    job_stop(&app->jobs[JOB_PATH]);
    app->pointer.hover = (Pick){0};
    app->pointer.pressed = (Hotspot){0};
    app->drawn.hotspots.count = 0;
    if (app->selected_pane == id || id == PANE_MAIN) {
        job_stop(&app->jobs[JOB_MEASURE]);
        app->selected_pane = PANE_MAIN;
        app->selected = (Item){0};
        app->has_range = false;
        app->trail.count = 0;
    }
    if (id != PANE_MAIN)
        return;
    job_stop(&app->jobs[JOB_PREDICT]);
    if (app->panes[PANE_PREDICTION].timeline)
        panes_replace(app, PANE_PREDICTION, NULL);
    ask_forget_trace(app);
    free(app->ticked);
    app->ticked = NULL;
    app->finding = 0;
}

static void take_up(App *app, PaneId id)
{
    const Timeline *main = app_timeline(app);
    align(app);
    if (id == PANE_MAIN && main) {
        app->idle_hidden = main->lanes.count > MANY_LANES;
        app->ticked = memory_zeroed(main->trace.results.findings.count + 1, sizeof(bool));
        select_open_finding(app, main->listed.count ? main->listed.items[0] : 0);
    }
    if (!app->selected.kind && !app->has_range)
        select_nothing(app);
}

void panes_replace(App *app, PaneId id, Timeline *timeline)
{
    Pane *pane = &app->panes[id];
    let_go(app, id);
    spotlight_free(&pane->matches);
    spotlight_free(&pane->path_light);
    timeline_free(pane->timeline);
    free(pane->lanes);
    *pane = (Pane){.timeline = timeline, .path = pane->path};
    if (timeline) {
        pane->lanes = memory_zeroed(timeline->lanes.count + 1, sizeof *pane->lanes);
        TABLE_EACH (lane, timeline->lanes)
            pane->lanes[lane].folded = timeline->lanes.rows[lane].kind == LANE_RANGES &&
                                       timeline->lanes.rows[lane].rows.count > UNFOLDED_ROWS;
    }
    take_up(app, id);
}

void panes_swap(App *app)
{
    Pane second = app->panes[PANE_SECOND];
    let_go(app, PANE_MAIN);
    app->panes[PANE_SECOND] = app->panes[PANE_MAIN];
    app->panes[PANE_MAIN] = second;
    take_up(app, PANE_MAIN);
    app->view.goal.start_ns -= (double)second.offset_ns;
    view_arrive(&app->view);
    ask_again(app);
}

static void load(void *data, Progress *progress)
{
    Load *task = data;
    Trace trace;
    TraceSize size = {0};
    task->in_file = !task->part && open_is_finished_trace(task->path);
    OpenOptions options = {task->in_file ? READ_WITHOUT_PATH : READ_ALL, .range = task->part,
                           .progress = progress};
    if (task->preview ? !reader_preview(&trace, task->path, &size, &task->failure)
                      : !open_trace(&trace, task->path, &options, &task->failure))
        return;
    /* Just over 1 for a preview that has every operation: it still lacks their waits. */
    float sampling =
        task->preview ? MAX((float)size.ops / (float)MAX(trace.ops.count, 1), 1.001F) : 1;
    progress_begin(progress, "Laying out", 0);
    task->timeline = timeline_build(&trace, sampling);
}

static void start_load(App *app, Load request);

static void finish_load(void *data, bool cancelled)
{
    Load *task = data;
    App *app = task->app;
    if (cancelled) {
        timeline_free(task->timeline);
    } else if (task->timeline) {
        Pane *pane = &app->panes[task->pane];
        app->view_touched &= task->previewed;
        free(pane->path);
        pane->path = memory_copy_text(task->path);
        panes_replace(app, task->pane, task->timeline);
        pane->in_file = task->in_file;
        ask_again(app);
        if (!app->view_touched) {
            panes_frame_work(app);
            view_arrive(&app->view);
        }
    } else if (!task->preview) {
        app->failure = task->failure;
        if (task->previewed)
            panes_replace(app, task->pane, NULL);
    }
    if (task->preview && !cancelled)
        start_load(app, (Load){app, task->pane, task->path, .previewed = task->timeline});
    free(task->path);
    free(task);
}

static void start_load(App *app, Load request)
{
    Load *task = memory_zeroed(1, sizeof *task);
    *task = request;
    task->path = memory_copy_text(request.path);
    job_start(&app->jobs[JOB_LOAD + request.pane], (Task){load, finish_load, task});
}

void panes_open(App *app, PaneId pane, const char *path, const char *part)
{
    struct stat status;
    bool large = stat(path, &status) == 0 && status.st_size >= PREVIEW_FROM_BYTES;
    app->failure = (Error){0};
    start_load(app,
               (Load){app, pane, (char *)path, part, .preview = large && app->previews && !part});
}

static void predict(void *data, Progress *progress)
{
    Predict *task = data;
    progress_begin(progress, "Predicting", 0);
    task->timeline = forecast_build(task->real, task->fixed, &task->saving_ns);
}

static void finish_predict(void *data, bool cancelled)
{
    Predict *task = data;
    if (cancelled) {
        timeline_free(task->timeline);
    } else {
        task->app->predicted_saving_ns = task->saving_ns;
        panes_replace(task->app, PANE_PREDICTION, task->timeline);
        ask_again(task->app);
    }
    free(task->fixed);
    free(task);
}

void panes_predict(App *app)
{
    size_t count = app_timeline(app)->trace.results.findings.count + 1;
    if (!memchr(app->ticked, true, count)) {
        job_cancel(&app->jobs[JOB_PREDICT]);
        panes_replace(app, PANE_PREDICTION, NULL);
        ask_again(app);
        return;
    }
    Predict *task = memory_zeroed(1, sizeof *task);
    *task = (Predict){app, app_timeline(app), .fixed = memory_zeroed(count, sizeof(bool))};
    memcpy(task->fixed, app->ticked, count * sizeof(bool));
    job_start(&app->jobs[JOB_PREDICT], (Task){predict, finish_predict, task});
}

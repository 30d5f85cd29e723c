#include "state/app.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "state/layout.h"
#include "state/panes.h"

void app_init(App *app, int width_px, int height_px, float scale)
{
    *app = (App){.width_px = width_px, .height_px = height_px, .scale = scale};
    app->pointer.x = app->pointer.y = -1;
    app->view.shown = app->view.goal = (Stretch){0, 1000};
    field_set(&app->sql, "SELECT id, name, stream, start_ns, end_ns - start_ns AS ns FROM ops "
                         "ORDER BY ns DESC LIMIT 100");
    layout_update(app);
}

void app_free(App *app)
{
    for (JobId job = 0; job < JOB_COUNT; job++)
        job_stop(&app->jobs[job]);
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        panes_replace(app, pane, NULL);
        free(app->panes[pane].path);
    }
    free(app->drawn.hotspots.items);
    free(app->trail.items);
    sheet_free(&app->sheet);
    text_free(&app->search.text);
    text_free(&app->sql.text);
    text_free(&app->notice);
    text_free(&app->clipboard);
}

bool app_update(App *app, int64_t elapsed_ns)
{
    bool changed = false;
    for (JobId job = 0; job < JOB_COUNT; job++)
        changed |= job_poll(&app->jobs[job]);
    changed |= view_glide(&app->view, elapsed_ns);
    layout_update(app);
    Pointer *pointer = &app->pointer;
    bool hovering = pointer->drag <= DRAG_CLICK && !app->help_open;
    pointer->hover = hovering ? layout_pick(app, pointer->x, pointer->y) : (Pick){0};
    return changed;
}

static bool has_jobs(const App *app)
{
    for (JobId job = 0; job < JOB_COUNT; job++)
        if (job_is_busy(&app->jobs[job]))
            return true;
    return false;
}

bool app_is_busy(const App *app)
{
    return has_jobs(app) || view_is_moving(&app->view);
}

bool app_is_roaming(const App *app)
{
    const Pointer *pointer = &app->pointer;
    return app_timeline(app) && rect_contains(app->layout.plot, pointer->x, pointer->y) &&
           pointer->drag <= DRAG_PAN && !has_jobs(app) && !app->help_open && !app->notice.length &&
           !*app->failure.message;
}

void app_settle(App *app)
{
    for (;;) {
        view_arrive(&app->view);
        app_update(app, 0);
        if (!app_is_busy(app))
            return;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void app_notify(App *app, const char *format, ...)
{
    char notice[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    text_clear(&app->notice);
    text_add(&app->notice, notice);
}

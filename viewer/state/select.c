#include "state/select.h"

#include "model/describe.h"
#include "model/measure.h"
#include "state/layout.h"

typedef struct {
    App *app;
    const Timeline *timeline;
    Span range;
    Sheet sheet;
} Measure;

static void clear(App *app)
{
    job_cancel(&app->jobs[JOB_MEASURE]);
    sheet_free(&app->sheet);
    app->selected = (Item){0};
    app->links = (Links){0};
    app->has_range = false;
    app->trail.count = 0;
    app->scrolls[SCROLL_DETAILS].offset_px = 0;
}

/* A measurement reads the selected pane, so it must end before another pane is selected. */
static void choose_pane(App *app, PaneId pane)
{
    if (pane != app->selected_pane)
        job_stop(&app->jobs[JOB_MEASURE]);
    app->selected_pane = pane;
}

void select_nothing(App *app)
{
    clear(app);
    if (app_timeline(app))
        describe_trace(&app->sheet, app_timeline(app));
}

static void mark_if_predicted(App *app)
{
    app->sheet.section = SECTION_STORY;
    if (app->selected_pane == PANE_PREDICTION)
        sheet_add(&app->sheet, LINE_REMARK, NULL, "These times are predicted, not measured.");
}

void select_item(App *app, PaneId pane, Item item)
{
    if (!item.kind) {
        select_nothing(app);
        return;
    }
    const Timeline *timeline = app->panes[pane].timeline;
    clear(app);
    choose_pane(app, pane);
    app->selected = item;
    app->links = links_find(timeline, item);
    describe_item(&app->sheet, timeline, item, &app->links);
    mark_if_predicted(app);
    Id finding = app->links.finding;
    if (pane == PANE_MAIN && finding && finding != app->finding &&
        !timeline->trace.results.findings.rows[finding].minor)
        select_open_finding(app, finding);
}

static Span on_axis(const Pane *pane, Span span)
{
    return (Span){span.start_ns + pane->offset_ns, span.end_ns + pane->offset_ns};
}

void select_and_reveal(App *app, PaneId id, Item item)
{
    if (!item.kind)
        return;
    const Pane *pane = &app->panes[id];
    select_item(app, id, item);
    view_reveal(&app->view, on_axis(pane, timeline_span(pane->timeline, item)));
    layout_reveal_lane(app, id, timeline_lane(pane->timeline, item));
}

static void measure(void *data, Progress *progress)
{
    Measure *task = data;
    measure_range(&task->sheet, task->timeline, task->range, progress);
}

static void finish_measure(void *data, bool cancelled)
{
    Measure *task = data;
    if (cancelled) {
        sheet_free(&task->sheet);
    } else {
        sheet_free(&task->app->sheet);
        task->app->sheet = task->sheet;
        mark_if_predicted(task->app);
    }
    free(task);
}

void select_range(App *app, PaneId id, Span range)
{
    const Pane *pane = &app->panes[id];
    if (!pane_is_whole(pane))
        return;
    if (!app->has_range) /* else the old figures stay until there are new ones */
        clear(app);
    choose_pane(app, id);
    app->has_range = true;
    app->range = range;
    Measure *task = memory_zeroed(1, sizeof *task);
    *task = (Measure){app, pane->timeline,
                      .range = {range.start_ns - pane->offset_ns, range.end_ns - pane->offset_ns}};
    job_start(&app->jobs[JOB_MEASURE], (Task){measure, finish_measure, task});
}

Span select_extent(const App *app)
{
    if (app->has_range)
        return app->range;
    const Pane *pane = &app->panes[app->selected_pane];
    Span span = timeline_span(pane->timeline, app->selected);
    for (size_t i = 0; i < app->links.wait_count; i++) {
        const Wait *wait = &app->links.waits[i];
        if (wait->finding)
            span = span_join(span, (Span){wait->start_ns, wait->end_ns});
    }
    return on_axis(pane, span);
}

void select_follow(App *app, int step)
{
    if (!app->selected.kind) {
        app_notify(app, "Select an operation or a call first.");
        return;
    }
    const Timeline *timeline = app->panes[app->selected_pane].timeline;
    size_t depth = app->trail.count;
    Item from = app->selected;
    Item to = step < 0 ? links_back(timeline, from, &app->links)
              : depth  ? app->trail.items[--depth]
                       : links_forward(timeline, from, &app->links);
    if (!to.kind) {
        app_notify(app, step < 0 ? "Nothing came before this." : "Nothing waited for this.");
        return;
    }
    select_and_reveal(app, app->selected_pane, to);
    app->trail.count = depth;
    if (step < 0)
        ARRAY_PUSH(app->trail, from);
}

void select_open_finding(App *app, Id finding)
{
    app->finding = finding;
    app->instance = 0;
}

void select_instance(App *app, size_t index)
{
    const Timeline *timeline = app_timeline(app);
    Id finding = app->finding;
    const Track *instances = &timeline->instances[finding];
    const Instance *instance = &timeline->trace.results.instances.rows[instances->ids.items[index]];
    Item item = item_of(instance->op, instance->call);
    Item other = item_of(instance->other_op, instance->other_call);
    Span span = track_span(instances, index);
    /* No one operation is to blame for a stretch of short ones. */
    bool is_stretch = timeline->trace.results.findings.rows[finding].rule == RULE_LAUNCH_BOUND;
    item = item.kind ? item : other;
    if (is_stretch)
        select_range(app, PANE_MAIN, span);
    else
        select_item(app, PANE_MAIN, item);
    select_open_finding(app, finding);
    app->instance = index + 1;

    if (app->selected.kind)
        span = span_join(span, select_extent(app));
    if (other.kind)
        span = span_join(span, timeline_span(timeline, other));
    if (app->links.blocker.kind)
        span = span_join(span, timeline_span(timeline, app->links.blocker));
    /* A short one gets more of its surroundings, and a long one no more than there are. */
    double times = (double)span_length(timeline->work) / (double)MAX(span_length(span), 1);
    view_frame(&app->view, span, CLAMP((times - 1) / 2, 0.04, CLAMP(times / 40, 1, 8)));
    layout_reveal_lane(app, PANE_MAIN, timeline_lane(timeline, item));
}

void select_finding(App *app, Id finding)
{
    const Timeline *timeline = app_timeline(app);
    const Track *instances = &timeline->instances[finding];
    select_open_finding(app, finding);
    if (instances->ids.count == 0) {
        select_nothing(app);
        return;
    }
    size_t worst = track_find(instances, timeline->trace.results.findings.rows[finding].worst);
    select_instance(app, worst < instances->ids.count ? worst : 0);
}

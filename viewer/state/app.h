/* Everything that the window shows. Input changes it, app_update() settles it, drawing reads it.
 * It belongs to one thread; jobs see only timelines, which never change. */
#ifndef STATE_APP_H
#define STATE_APP_H

#include "model/answer.h"
#include "model/links.h"
#include "model/sheet.h"
#include "model/spotlight.h"
#include "state/field.h"
#include "state/job.h"
#include "state/rect.h"
#include "state/view.h"

/* Timelines on one time axis, from top to bottom. */
typedef enum { PANE_MAIN, PANE_PREDICTION, PANE_SECOND, PANE_COUNT } PaneId;

typedef struct {
    bool folded;
    bool pinned;
    bool idle;  /* hidden, because it has nothing in view */
    int y;      /* on screen, where it may be scrolled out of its pane */
    int height; /* 0 if folded away */
} LaneState;

typedef struct {
    Timeline *timeline; /* NULL if the pane is not shown */
    char *path;
    bool in_file;      /* SQL and the critical path can be read from `path` */
    int64_t offset_ns; /* from its clock to the axis */
    LaneState *lanes;  /* by lane */
    Spotlight matches;
    Spotlight path_light;
    Rect caption;  /* empty when there is only one pane */
    Rect area;     /* its labels and lanes */
    Rect scrolled; /* the part of `area` below the pinned lanes */
    size_t idle_count;
    int row_px; /* the height of a lane with one row */
} Pane;

typedef enum {
    SCROLL_PANE, /* one for each */
    SCROLL_FINDINGS = PANE_COUNT,
    SCROLL_DETAILS,
    SCROLL_ANSWER,
    SCROLL_ANSWER_ACROSS,
    SCROLL_HELP,
    SCROLL_COUNT,
} ScrollId;

typedef struct {
    int offset_px;
    int content_px;
    int room_px;
} Scroll;

typedef struct {
    Rect header;
    Rect sidebar;
    Rect timeline; /* from the minimap to the legend */
    Rect minimap;
    Rect ruler;
    Rect markers; /* a row for each of the first findings */
    Rect panes;
    Rect legend;
    Rect bottom; /* details or SQL */
    Rect plot;   /* where times are drawn: from the ruler down, right of the labels */
} Layout;

typedef enum {
    HOT_NONE,
    HOT_COMMAND,
    HOT_FINDING, /* `value` is the finding */
    HOT_TICK,
    HOT_INSTANCES,
    HOT_FOLD, /* `value` is the lane */
    HOT_PIN,
    HOT_LINK,      /* `value` is the line of the sheet */
    HOT_ROW,       /* of the answer */
    HOT_FIELD,     /* `value` is the Focus */
    HOT_SCROLLBAR, /* `value` is the ScrollId */
    HOT_SPLITTER,
} HotKind;

/* Something on screen that can be clicked. */
typedef struct {
    Rect rect;
    HotKind kind;
    Id value;
    PaneId pane;
    const char *command;
    const char *tip; /* static, or the timeline's */
} Hotspot;

/* What drawing learnt, for the input that follows. */
typedef struct {
    ARRAY(Hotspot) hotspots; /* later ones are on top */
    size_t panel_spots;      /* how many of the first lie around the timeline */
    int content_px[SCROLL_COUNT];
    int room_px[SCROLL_COUNT];
} Drawn;

typedef struct {
    PaneId pane;
    Id lane;
    Item item;
    Id wait; /* the lost time under the pointer */
} Pick;

typedef enum { FOCUS_TIMELINE, FOCUS_SEARCH, FOCUS_SQL } Focus;
typedef enum { DRAG_NONE, DRAG_CLICK, DRAG_PAN, DRAG_RANGE, DRAG_MINIMAP, DRAG_HOTSPOT } DragKind;

typedef struct {
    int x;
    int y;
    DragKind drag;
    int press_x;
    int press_y;
    double press_ns;
    int press_offset_px; /* of the scrollbar that is held */
    Hotspot pressed;
    Pick hover;
} Pointer;

typedef enum {
    JOB_LOAD, /* one for each pane; the prediction is made in its own */
    JOB_PREDICT = JOB_LOAD + PANE_PREDICTION,
    JOB_SEARCH = PANE_COUNT,
    JOB_PATH,
    JOB_MEASURE,
    JOB_SQL,
    JOB_COUNT,
} JobId;

typedef enum { PRESENT_IF_ROOM, PRESENT_ALWAYS, PRESENT_NEVER } Presence;

enum { MARKER_LIMIT = 5 };
#define SCALE_LEAST 0.5F
#define SCALE_MOST 4.0F

typedef struct {
    int width_px;
    int height_px;
    float scale; /* pixels for each point */
    bool light;
    bool help_open;
    bool sql_open;
    Presence sidebar;
    Presence details;
    bool idle_hidden;
    bool path_shown;
    bool previews; /* show a sample of a large trace while it loads */
    bool quitting;
    int bottom_pt; /* the height that the user gave the bottom panel; 0 if none */
    Pane panes[PANE_COUNT];
    View view;
    bool view_touched; /* by the user, since the trace opened */
    Layout layout;
    Scroll scrolls[SCROLL_COUNT];
    Drawn drawn;
    Pointer pointer;
    Focus focus;

    PaneId selected_pane;
    Item selected;
    Links links;
    ARRAY(Item) trail; /* walked back along, to return by */
    bool has_range;
    Span range; /* on the axis */
    Sheet sheet;

    Id finding;      /* the one that is open in the list */
    size_t instance; /* its current one, from 1; 0 before any */
    Id markers[MARKER_LIMIT];
    size_t marker_count;
    bool *ticked; /* by finding */
    int64_t predicted_saving_ns;

    Field search;
    size_t match;   /* the current one, from 1; 0 before any */
    int match_step; /* to take when the running search ends */
    Field sql;
    Query *query;
    Answer answer;
    size_t answer_row; /* the current one, from 1; 0 before any */

    Job jobs[JOB_COUNT];
    Error failure;  /* of opening a trace; empty if none */
    Text notice;    /* a passing remark, until the next key or click */
    Text clipboard; /* for the window to hand to the desktop */
} App;

void app_init(App *app, int width_px, int height_px, float scale);
void app_free(App *app);

/* Takes in finished jobs, moves the view on and lays the window out. Returns whether anything
 * but a progress bar changed. */
bool app_update(App *app, int64_t elapsed_ns);

/* Whether it will change without further input. */
bool app_is_busy(const App *app);

/* Whether the pointer is roaming the plot with nothing else going on. From one such state to the
 * next, motion, the wheel and the keys that move the view change nothing around the timeline. */
bool app_is_roaming(const App *app);

/* Waits until it is not busy. */
void app_settle(App *app);

void app_notify(App *app, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline int app_px(const App *app, int points)
{
    return (int)((float)points * app->scale + 0.5F);
}

static inline const Timeline *app_timeline(const App *app)
{
    return app->panes[PANE_MAIN].timeline;
}

/* A preview's rows are a sample, so they cannot be selected, searched or measured. */
static inline bool pane_is_whole(const Pane *pane)
{
    return pane->timeline && pane->timeline->sampling == 1;
}

#endif

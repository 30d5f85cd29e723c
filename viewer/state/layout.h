/* Where things are on screen, and what is at a point. */
#ifndef STATE_LAYOUT_H
#define STATE_LAYOUT_H

#include "state/app.h"

enum { MARKER_ROW_PT = 18, FINDING_CARD_PT = 60, ANSWER_ROW_PT = 20 };

/* Places the panels and lanes, and keeps scrolling within bounds. */
void layout_update(App *app);

/* A lane across its labels and the plot, and one row of it across the plot. */
Rect layout_lane(const Pane *pane, Id lane);
Rect layout_row(const App *app, const Pane *pane, Id lane, size_t row);

/* The part of the screen in which a lane may be seen. */
Rect layout_lane_clip(const Pane *pane, Id lane);
size_t layout_rows_shown(const Pane *pane, Id lane);

/* Unfolds and scrolls until a lane can be seen. */
void layout_reveal_lane(App *app, PaneId id, Id lane);

/* From a pane's clock to pixels across the plot. */
Scale layout_scale(const App *app, const Pane *pane);

/* The time on the axis at `x`. */
double layout_time_at(const App *app, int x);

/* The stretch of the axis that the minimap shows. */
Scale layout_minimap_scale(const App *app);

/* The pane at `y`, or else the main one. */
PaneId layout_pane_at(const App *app, int y);
Pick layout_pick(const App *app, int x, int y);
Hotspot layout_hotspot_at(const App *app, int x, int y);

#endif

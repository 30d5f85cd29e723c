/* Putting timelines in panes: files, their previews, and the prediction. */
#ifndef STATE_PANES_H
#define STATE_PANES_H

#include "state/app.h"

/* Starts to load a file. What the pane shows stays until there is something to replace it. `part`
 * is a range to keep, which must outlive the load, or NULL for all. */
void panes_open(App *app, PaneId pane, const char *path, const char *part);

/* Takes over `timeline`, which may be NULL, and drops whatever referred to the old one. */
void panes_replace(App *app, PaneId id, Timeline *timeline);

/* Makes the second trace the main one, and the other way round. */
void panes_swap(App *app);

/* Brings the prediction in line with `app->ticked`. */
void panes_predict(App *app);

/* The GPU's work in all panes, on the axis. Needs a main timeline. */
Span panes_opening(const App *app);
void panes_frame_work(App *app);

#endif

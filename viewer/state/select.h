/* The selection: an item, a range or neither, and the finding that is open. */
#ifndef STATE_SELECT_H
#define STATE_SELECT_H

#include "state/app.h"

void select_nothing(App *app);

/* Leaves the view where it is. */
void select_item(App *app, PaneId pane, Item item);

/* Also brings the item on screen. Does nothing for no item. */
void select_and_reveal(App *app, PaneId id, Item item);

/* `range` is on the axis. Measures it in the background. */
void select_range(App *app, PaneId id, Span range);

/* The selection on the axis, with the time that it lost. */
Span select_extent(const App *app);

/* Walks the chain of causes: back for a `step` of -1, forward for 1. */
void select_follow(App *app, int step);

/* Opens a finding in the list, and no more. */
void select_open_finding(App *app, Id finding);

/* Opens a finding and goes to its worst instance. */
void select_finding(App *app, Id finding);

/* Goes to an instance of the open finding, by its index in order of time. */
void select_instance(App *app, size_t index);

#endif

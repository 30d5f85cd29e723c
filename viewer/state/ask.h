/* Questions that the user asks: searches by name, the critical path, and SQL. They run in the
 * background. */
#ifndef STATE_ASK_H
#define STATE_ASK_H

#include "state/app.h"

/* Brings the matches in line with the search field. */
void ask_search(App *app);

/* Shows or hides the critical path. */
void ask_path(App *app, bool shown);

/* Repeats the search and the path, after a pane has changed. */
void ask_again(App *app);

/* Goes to the next match, or the one before for a `step` of -1. */
void ask_step_match(App *app, int step);

/* Runs the SQL field on the main trace. */
void ask_sql(App *app);

/* Goes to what a row of the answer stands for. */
void ask_go_to_row(App *app, size_t row);

/* Drops the answer and the connection. */
void ask_forget_trace(App *app);

#endif

/* The window: the only place that knows SDL. */
#ifndef VIEWER_WINDOW_H
#define VIEWER_WINDOW_H

#include <stdio.h>

#include "options.h"
#include "panels/painter.h"

/* Returns when the user closes it; the process must then end. Fails if it cannot open, or still
 * shows an error then. `log` gets the state after each frame, and may be NULL. */
bool window_run(const Options *options, App *app, Painter *painter, FILE *log, Error *err);

#endif

/* `--png`: one frame, drawn to a file with no display. */
#ifndef VIEWER_PICTURE_H
#define VIEWER_PICTURE_H

#include <stdio.h>

#include "options.h"
#include "panels/painter.h"

/* `log` gets the state, and may be NULL. */
bool picture_run(const Options *options, App *app, Painter *painter, FILE *log, Error *err);

#endif

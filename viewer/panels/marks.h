/* What findings, searches and the critical path add to a lane. */
#ifndef PANELS_MARKS_H
#define PANELS_MARKS_H

#include "panels/painter.h"

/* Below its bars: bands of barriers, and hatching over lost time. */
void marks_draw_under(Painter *p, const Pane *pane, Id id);

/* Above them: thin bands, the labels of lost time, and the signs on hazards. */
void marks_draw_over(Painter *p, const Pane *pane, Id id);

/* Dims what `spotlight` does not hold. */
void marks_draw_spotlight(Painter *p, const Pane *pane, Id id, const Spotlight *spotlight,
                          Color underline);

#endif

/* What findings, searches and the critical path add to a lane. */
#ifndef PANELS_MARKS_H
#define PANELS_MARKS_H

#include "panels/painter.h"

typedef struct {
    Rect rect;
    Color color;
} Band;

/* For one pane in one frame. Start with zero. */
typedef struct {
    const Barriers *barriers; /* that `scan` holds: most lanes have the same */
    Scan scan;
    ARRAY(Band) bands; /* these two are left to go over the lane's bars */
    BarList waits;
} Marks;

void marks_free(Marks *marks);

/* Below its bars: bands of barriers, and hatching over lost time. */
void marks_draw_under(Painter *p, Marks *marks, const Pane *pane, Id id);

/* Above them: thin bands, the labels of lost time, and the signs on hazards. */
void marks_draw_over(Painter *p, const Marks *marks, const Pane *pane, Id id);

/* Dims what `spotlight` does not hold. */
void marks_draw_spotlight(Painter *p, const Pane *pane, Id id, const Spotlight *spotlight,
                          Color underline);

#endif

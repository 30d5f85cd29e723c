/* Tracks as pixels. Each function draws across `rect`, whose width is the scale's. */
#ifndef PANELS_BARS_H
#define PANELS_BARS_H

#include "panels/painter.h"

/* Fills the painter's scan from one track. */
void bars_scan(Painter *p, const Track *track, Scale scale);

/* The pixels of `rect` that a span takes, at least `least_px` of them. */
Rect bars_span_rect(Rect rect, Scale scale, Span span, int least_px);

/* The pixels of `rect` that a bar takes. */
Rect bars_bar_rect(Rect rect, const Bar *bar);

/* Copies the scan's bars of at least `least_px` to `wide`. */
void bars_keep_wide(const Painter *p, BarList *wide, int least_px);

/* Flattens the painter's scan, in which one span stands for `sampling`. Returns its highest column.
 */
float bars_flatten(Painter *p, float sampling);

/* A row of a lane with its names and, for host calls, the parts that were blocked. Where bars are
 * too narrow to tell apart, a pixel's solid part shows how busy it is. */
void bars_draw_items(Painter *p, Rect rect, const Timeline *timeline, const Lane *lane, size_t row,
                     Scale scale);

/* Draws the painter's scan as a chart of how many spans run at once, out of `most`. */
void bars_draw_counts(Painter *p, Rect rect, float most, Color alone, Color together);

/* A stretch of pixels that the painter's scan covers in one style. */
typedef struct {
    Rect rect;
    Style style;
    int next_px;
    float busy; /* the mean of its columns */
} Run;

/* Start with a zero run, on a flattened scan. Returns false after the last. Each run is at least
 * `least_px` wide, so that none vanishes. */
bool bars_next_run(const Painter *p, Rect rect, int least_px, Run *run);

#endif

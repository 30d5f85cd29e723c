/* The stretch of time on screen, which glides to wherever it was last sent. */
#ifndef STATE_VIEW_H
#define STATE_VIEW_H

#include "model/track.h"

/* Doubles hold every time in a trace exactly, and let a deep zoom pan by less than 1 ns. */
typedef struct {
    double start_ns;
    double length_ns;
} Stretch;

typedef struct {
    Stretch shown;
    Stretch goal;
    Span limits; /* the view stays about here */
} View;

/* Shows `span`, with `margin` times its length on each side. */
void view_frame(View *view, Span span, double margin);

/* Lengthens the view by `factor` around a point, `anchor` of the way across it. */
void view_zoom(View *view, double factor, double anchor);

/* Moves it right by a share of its length. */
void view_pan(View *view, double share);
void view_center(View *view, double time_ns);

/* Moves and zooms no more than it takes to make `span` easy to see. */
void view_reveal(View *view, Span span);

/* Returns whether it moved. */
bool view_glide(View *view, int64_t elapsed_ns);
void view_arrive(View *view);
bool view_is_moving(const View *view);

#endif

#include "state/view.h"

#include <math.h>

#include "state/rect.h"

#define SHORTEST_NS 50.0
#define GLIDE_NS 35e6 /* to cover two thirds of the way */

static double allowed_length(const View *view, double length_ns)
{
    return CLAMP(length_ns, SHORTEST_NS, MAX((double)span_length(view->limits), 1000) * 1.5);
}

static void aim(View *view, double middle_ns, double length_ns)
{
    length_ns = allowed_length(view, length_ns);
    middle_ns = CLAMP(middle_ns, (double)view->limits.start_ns, (double)view->limits.end_ns);
    view->goal = (Stretch){middle_ns - length_ns / 2, length_ns};
}

static double middle_of(Span span)
{
    return ((double)span.start_ns + (double)span.end_ns) / 2;
}

void view_frame(View *view, Span span, double margin)
{
    aim(view, middle_of(span), (double)span_length(span) * (1 + 2 * margin));
}

void view_zoom(View *view, double factor, double anchor)
{
    double fixed_ns = view->goal.start_ns + view->goal.length_ns * anchor;
    double length_ns = allowed_length(view, view->goal.length_ns * factor);
    aim(view, fixed_ns + length_ns * (0.5 - anchor), length_ns);
}

void view_pan(View *view, double share)
{
    view_center(view, view->goal.start_ns + view->goal.length_ns * (0.5 + share));
}

void view_center(View *view, double time_ns)
{
    aim(view, time_ns, view->goal.length_ns);
}

void view_reveal(View *view, Span span)
{
    double length_ns = MAX((double)span_length(span), SHORTEST_NS), now_ns = view->goal.length_ns;
    double left = ((double)span.start_ns - view->goal.start_ns) / now_ns;
    if (length_ns > now_ns * 0.9)
        view_frame(view, span, 0.25);
    else if (length_ns < now_ns / 1000)
        aim(view, middle_of(span), length_ns * 40);
    else if (left < 0.01 || left + length_ns / now_ns > 0.99)
        view_center(view, middle_of(span));
}

bool view_glide(View *view, int64_t elapsed_ns)
{
    if (!view_is_moving(view))
        return false;
    Stretch *shown = &view->shown, goal = view->goal;
    double step = 1 - exp((double)-elapsed_ns / GLIDE_NS),
           ratio = goal.length_ns / shown->length_ns;
    /* Zooming goes by factors; both ends move by the same share, so the anchor stays put. */
    if (fabs(ratio - 1) > 1e-3)
        step = (pow(ratio, step) - 1) / (ratio - 1);
    shown->start_ns += (goal.start_ns - shown->start_ns) * step;
    shown->length_ns += (goal.length_ns - shown->length_ns) * step;
    double left_ns =
        fabs(goal.start_ns - shown->start_ns) + fabs(goal.length_ns - shown->length_ns);
    if (!(left_ns > MAX(goal.length_ns / 1000, 2)))
        view_arrive(view);
    return true;
}

void view_arrive(View *view)
{
    view->shown = view->goal;
}

bool view_is_moving(const View *view)
{
    return view->shown.start_ns != view->goal.start_ns ||
           view->shown.length_ns != view->goal.length_ns;
}

/* The panels, one file each. */
#ifndef PANELS_PANELS_H
#define PANELS_PANELS_H

#include "panels/painter.h"

/* Paints the whole canvas, and leaves in `drawn` what can be clicked. */
void screen_draw(Painter *p, const App *app, Drawn *drawn);

/* Paints `layout.timeline` alone, over the last frame. Since then only the view, the lanes and the
 * pointer may have moved, and all within the plot. */
void screen_redraw_timeline(Painter *p);

/* Each draws in its part of the layout. These need a timeline. */
void header_draw(Painter *p);
void findings_draw(Painter *p);
void minimap_draw(Painter *p);
void ruler_draw(Painter *p);
void markers_draw(Painter *p);
void lanes_draw(Painter *p, PaneId id);
void arrows_draw(Painter *p, PaneId id);
void legend_draw(Painter *p);
void details_draw(Painter *p);
void sql_draw(Painter *p);
void tooltip_draw(Painter *p);

/* In the sidebar, from the top of `rest`, which moves down past it. */
void shares_draw(Painter *p, Rect *rest);

/* These need no timeline. */
void status_draw(Painter *p);
void help_draw(Painter *p);

/* The ruler's lines, down through `rect`; and the measured range, over everything. */
void ruler_draw_grid(Painter *p, Rect rect);
void ruler_draw_range(Painter *p);

#endif

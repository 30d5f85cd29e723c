/* What panels draw with: text, buttons, fields and scrollbars. A panel reads the state and writes
 * only pixels and `drawn`. */
#ifndef PANELS_PAINTER_H
#define PANELS_PAINTER_H

#include "draw/font.h"
#include "draw/theme.h"
#include "state/app.h"

/* Set `fonts` and `canvas`; screen_draw() sets the rest, and reuses its buffers between frames. */
typedef struct {
    Canvas canvas;
    Fonts *fonts;
    const App *app;
    const Theme *theme;
    Drawn *drawn;
    Text text;
    Scan scan;
    BarList named;
    ARRAY(int) heights; /* these three are for canvas_columns() */
    ARRAY(Color) lower;
    ARRAY(Color) upper;
} Painter;

enum { LINE_PT = 19, PAD_PT = 14 };

void painter_free(Painter *p);

static inline int px(const Painter *p, int points)
{
    return MAX(app_px(p->app, points), points > 0);
}

/* Formats into a buffer that the next call reuses. */
const char *paint_format(Painter *p, const char *format, ...) __attribute__((format(printf, 2, 3)));

int paint_width(Painter *p, Font font, const char *text);
bool paint_fits(Painter *p, Font font, const char *text, int room_px);

/* One line, centred on the height of `rect` and cut with an ellipsis. Each takes the room that it
 * used off its side of `rect`. */
void paint_left(Painter *p, Rect *rect, Font font, Color color, const char *text);
void paint_right(Painter *p, Rect *rect, Font font, Color color, const char *text);
void paint_centered(Painter *p, Rect rect, Font font, Color color, const char *text);

/* Wrapped text from the top of `rect`, whose top moves down past it whatever its height. */
void paint_paragraph(Painter *p, Rect *rect, Font font, Color color, const char *text);
int paint_paragraph_height(Painter *p, int width_px, Font font, const char *text);

/* A line's room from the top of `rect`, whatever its height. */
Rect paint_next_line(Rect *rect, int height_px);

/* Makes the part of `spot` that is on screen clickable. Returns whether the pointer is over it. */
bool paint_hotspot(Painter *p, Hotspot spot);

/* A button that runs `command`, with its first key shown beside `label`. */
int paint_button_width(Painter *p, const char *label, const char *command);
void paint_button(Painter *p, Rect rect, const char *label, const char *command, bool lit);

/* A key as on a keyboard, taken off the left of `rect`. */
void paint_key(Painter *p, Rect *rect, const char *key, size_t length);

void paint_field(Painter *p, Rect rect, Font font, Focus which, const char *hint);

/* Along the right of `area`, if its content is taller. */
void paint_scrollbar(Painter *p, Rect area, ScrollId id, int content_px);

/* A finding's number on its colour, taken off the left of `rect`. */
void paint_badge(Painter *p, Rect *rect, Id finding);

/* A block of a style's colour, with its pattern. */
void paint_block(Painter *p, Rect rect, Style style);

/* The hazard's shape: a triangle with an exclamation mark. */
void paint_warning(Painter *p, Point center, int size_px);

/* A raised box with a border, for what floats over the panels. */
void paint_popup(Painter *p, Rect rect);

#endif

/* Shapes, painted in software on pixels that someone else owns. Everything is clipped. */
#ifndef DRAW_CANVAS_H
#define DRAW_CANVAS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "state/rect.h"

typedef uint32_t Color; /* 0xAARRGGBB */

typedef struct {
    uint32_t *pixels; /* 0x..RRGGBB */
    int width;
    int height;
    int pitch; /* in pixels */
    Rect clip;
} Canvas;

typedef struct {
    float x;
    float y;
} Point;

typedef enum { PATTERN_HATCH, PATTERN_DOTS } Pattern;

static inline Color color_alpha(Color color, unsigned alpha)
{
    return (color & 0xffffff) | alpha << 24;
}

/* An opaque colour, `amount` 256ths of the way from `from` to `to`. */
static inline Color color_mix(Color from, Color to, unsigned amount)
{
    uint32_t outer = (from & 0xff00ff) * (256 - amount) + (to & 0xff00ff) * amount;
    uint32_t green = (from & 0xff00) * (256 - amount) + (to & 0xff00) * amount;
    return 0xff000000 | (outer >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}

/* Narrows the clip to `rect`. Returns the old one, to assign back. */
Rect canvas_clip(Canvas *canvas, Rect rect);

/* Of the nearest pixel within the clip. */
Color canvas_color_at(const Canvas *canvas, int x, int y);

void canvas_fill(Canvas *canvas, Rect rect, Color color);
void canvas_rounded(Canvas *canvas, Rect rect, int radius, Color color);
void canvas_outline(Canvas *canvas, Rect rect, int thickness, Color color);
void canvas_pattern(Canvas *canvas, Rect rect, Pattern pattern, int period, Color color);
void canvas_line(Canvas *canvas, Point from, Point to, float thickness, Color color);
void canvas_triangle(Canvas *canvas, Point a, Point b, Point c, Color color);

/* Paints through `coverage`, which has a byte for each pixel of `rect`. */
void canvas_mask(Canvas *canvas, Rect rect, const uint8_t *coverage, Color color);

/* A bar chart with an entry for each pixel across `rect`: `lower` up to `heights`, and `upper`
 * above. A colour is opaque, or 0 to paint nothing. */
void canvas_columns(Canvas *canvas, Rect rect, const int *heights, const Color *lower,
                    const Color *upper);

bool canvas_save_png(const Canvas *canvas, const char *path, Error *err);

#endif

/* Rectangles of pixels. */
#ifndef STATE_RECT_H
#define STATE_RECT_H

#include <stdbool.h>

#include "base/memory.h"

#define CLAMP(value, least, most) MAX(least, MIN(value, most))

typedef struct {
    int x;
    int y;
    int w;
    int h;
} Rect;

static inline int rect_right(Rect rect)
{
    return rect.x + rect.w;
}

static inline int rect_bottom(Rect rect)
{
    return rect.y + rect.h;
}

static inline bool rect_is_empty(Rect rect)
{
    return rect.w <= 0 || rect.h <= 0;
}

static inline bool rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect_right(rect) && y >= rect.y && y < rect_bottom(rect);
}

static inline Rect rect_intersect(Rect a, Rect b)
{
    int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    int right = MIN(rect_right(a), rect_right(b)), bottom = MIN(rect_bottom(a), rect_bottom(b));
    return (Rect){x, y, MAX(right - x, 0), MAX(bottom - y, 0)};
}

static inline Rect rect_inset(Rect rect, int dx, int dy)
{
    return (Rect){rect.x + dx, rect.y + dy, rect.w - 2 * dx, rect.h - 2 * dy};
}

/* Each of these takes a strip off one side of `rect` and returns it. */
static inline Rect rect_cut_top(Rect *rect, int size)
{
    size = CLAMP(size, 0, rect->h);
    rect->y += size;
    rect->h -= size;
    return (Rect){rect->x, rect->y - size, rect->w, size};
}

static inline Rect rect_cut_bottom(Rect *rect, int size)
{
    size = CLAMP(size, 0, rect->h);
    rect->h -= size;
    return (Rect){rect->x, rect_bottom(*rect), rect->w, size};
}

static inline Rect rect_cut_left(Rect *rect, int size)
{
    size = CLAMP(size, 0, rect->w);
    rect->x += size;
    rect->w -= size;
    return (Rect){rect->x - size, rect->y, size, rect->h};
}

static inline Rect rect_cut_right(Rect *rect, int size)
{
    size = CLAMP(size, 0, rect->w);
    rect->w -= size;
    return (Rect){rect_right(*rect), rect->y, size, rect->h};
}

#endif

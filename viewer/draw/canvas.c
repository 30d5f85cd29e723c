#include "draw/canvas.h"

#include <math.h>
#include <png.h>
#include <string.h>

/* Blending needs the 32-bit multiply that x86-64 lacks at its baseline. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

static uint32_t *pixel_at(const Canvas *canvas, int x, int y)
{
    return canvas->pixels + (ptrdiff_t)y * canvas->pitch + x;
}

/* From 0 to 256. */
static unsigned opacity(Color color)
{
    return (color >> 24) + (color >> 31);
}

static void blend(const Canvas *canvas, int x, int y, Color color, float coverage)
{
    if (coverage <= 0 || !rect_contains(canvas->clip, x, y))
        return;
    uint32_t *pixel = pixel_at(canvas, x, y);
    *pixel = color_mix(*pixel, color, (unsigned)((float)opacity(color) * MIN(coverage, 1)));
}

Rect canvas_clip(Canvas *canvas, Rect rect)
{
    Rect old = canvas->clip;
    canvas->clip = rect_intersect(old, rect);
    return old;
}

Color canvas_color_at(const Canvas *canvas, int x, int y)
{
    Rect clip = canvas->clip;
    return rect_is_empty(clip) ? 0
                               : *pixel_at(canvas, CLAMP(x, clip.x, rect_right(clip) - 1),
                                           CLAMP(y, clip.y, rect_bottom(clip) - 1));
}

VECTORISED void canvas_fill(Canvas *canvas, Rect rect, Color color)
{
    rect = rect_intersect(rect, canvas->clip);
    unsigned amount = opacity(color);
    for (int y = rect.y; rect.w > 0 && y < rect_bottom(rect); y++) {
        uint32_t *row = pixel_at(canvas, rect.x, y);
        if (amount == 256)
            for (int x = 0; x < rect.w; x++)
                row[x] = color;
        else
            for (int x = 0; x < rect.w; x++)
                row[x] = color_mix(row[x], color, amount);
    }
}

void canvas_rounded(Canvas *canvas, Rect rect, int radius, Color color)
{
    if (rect_is_empty(rect_intersect(rect, canvas->clip)))
        return;
    radius = MIN(radius, MIN(rect.w, rect.h) / 2);
    Rect edge = {rect.x + radius, rect.y, rect.w - 2 * radius, radius};
    canvas_fill(canvas, edge, color);
    edge.y = rect_bottom(rect) - radius;
    canvas_fill(canvas, edge, color);
    canvas_fill(canvas, rect_inset(rect, 0, radius), color);
    for (int y = 0; y < radius; y++) {
        for (int x = 0; x < radius; x++) {
            float dx = (float)(radius - x) - 0.5F, dy = (float)(radius - y) - 0.5F;
            float coverage = (float)radius + 0.5F - sqrtf(dx * dx + dy * dy);
            for (int corner = 0; corner < 4; corner++)
                blend(canvas, corner & 1 ? rect_right(rect) - 1 - x : rect.x + x,
                      corner & 2 ? rect_bottom(rect) - 1 - y : rect.y + y, color, coverage);
        }
    }
}

void canvas_outline(Canvas *canvas, Rect rect, int thickness, Color color)
{
    canvas_fill(canvas, rect_cut_top(&rect, thickness), color);
    canvas_fill(canvas, rect_cut_bottom(&rect, thickness), color);
    canvas_fill(canvas, rect_cut_left(&rect, thickness), color);
    canvas_fill(canvas, rect_cut_right(&rect, thickness), color);
}

void canvas_pattern(Canvas *canvas, Rect rect, Pattern pattern, int period, Color color)
{
    int top = rect.y, stroke = MAX(1, period / 3);
    unsigned amount = opacity(color);
    rect = rect_intersect(rect, canvas->clip);
    for (int y = rect.y; y < rect_bottom(rect); y++) {
        int down = y - top + period / 2;
        if (pattern == PATTERN_DOTS && down % period >= stroke)
            continue;
        /* Phases follow the canvas's x, so that neighbouring shapes join up. */
        int shift = pattern == PATTERN_HATCH ? y : down / period % 2 * (period / 2);
        uint32_t *row = pixel_at(canvas, 0, y);
        for (int i = 0; i < stroke; i++)
            for (int x = rect.x + (period + i - (rect.x + shift) % period) % period;
                 x < rect_right(rect); x += period)
                row[x] = color_mix(row[x], color, amount);
    }
}

void canvas_line(Canvas *canvas, Point from, Point to, float thickness, Color color)
{
    /* Step along the longer axis, called x here. */
    bool steep = fabsf(to.y - from.y) > fabsf(to.x - from.x);
    Rect clip = canvas->clip;
    if (steep) {
        from = (Point){from.y, from.x};
        to = (Point){to.y, to.x};
        clip = (Rect){clip.y, clip.x, clip.h, clip.w};
    }
    if (from.x == to.x)
        return;
    float slope = (to.y - from.y) / (to.x - from.x);
    float reach = thickness / 2 * sqrtf(1 + slope * slope) + 0.5F;
    int first = (int)lroundf(fmaxf(fminf(from.x, to.x), (float)clip.x));
    int last = (int)lroundf(fminf(fmaxf(from.x, to.x), (float)rect_right(clip)));
    for (int x = first; x < last; x++) {
        float middle = from.y + ((float)x + 0.5F - from.x) * slope;
        for (int y = (int)(middle - reach); y <= (int)(middle + reach); y++)
            blend(canvas, steep ? y : x, steep ? x : y, color,
                  reach - fabsf((float)y + 0.5F - middle));
    }
}

/* Positive on one side of the line through `a` and `b`, negative on the other. */
static float distance_from_edge(Point a, Point b, Point point)
{
    float dx = b.x - a.x, dy = b.y - a.y;
    return (dx * (point.y - a.y) - dy * (point.x - a.x)) / sqrtf(dx * dx + dy * dy + 1e-6F);
}

void canvas_triangle(Canvas *canvas, Point a, Point b, Point c, Color color)
{
    float inward = distance_from_edge(a, b, c) > 0 ? 1 : -1;
    Rect box = {(int)fminf(a.x, fminf(b.x, c.x)), (int)fminf(a.y, fminf(b.y, c.y)), 0, 0};
    box.w = (int)fmaxf(a.x, fmaxf(b.x, c.x)) + 1 - box.x;
    box.h = (int)fmaxf(a.y, fmaxf(b.y, c.y)) + 1 - box.y;
    box = rect_intersect(box, canvas->clip);
    for (int y = box.y; y < rect_bottom(box); y++) {
        for (int x = box.x; x < rect_right(box); x++) {
            Point point = {(float)x + 0.5F, (float)y + 0.5F};
            float inside = fminf(inward * distance_from_edge(a, b, point),
                                 fminf(inward * distance_from_edge(b, c, point),
                                       inward * distance_from_edge(c, a, point)));
            blend(canvas, x, y, color, inside + 0.5F);
        }
    }
}

VECTORISED void canvas_mask(Canvas *canvas, Rect rect, const uint8_t *coverage, Color color)
{
    Rect seen = rect_intersect(rect, canvas->clip);
    unsigned amount = opacity(color);
    for (int y = seen.y; seen.w > 0 && y < rect_bottom(seen); y++) {
        uint32_t *row = pixel_at(canvas, seen.x, y);
        const uint8_t *from = coverage + (y - rect.y) * rect.w + seen.x - rect.x;
        for (int x = 0; x < seen.w; x++)
            row[x] = color_mix(row[x], color, (from[x] + 1U) * amount >> 8 & (from[x] ? ~0U : 0));
    }
}

VECTORISED void canvas_columns(Canvas *canvas, Rect rect, const int *heights, const Color *lower,
                               const Color *upper)
{
    Rect seen = rect_intersect(rect, canvas->clip);
    int first = seen.x - rect.x, last = first + seen.w;
    for (int y = seen.y; seen.w > 0 && y < rect_bottom(seen); y++) {
        uint32_t *restrict row = pixel_at(canvas, rect.x, y);
        int level = rect_bottom(rect) - y;
        for (int x = first; x < last; x++) {
            Color below = lower[x], above = upper[x], old = row[x];
            Color color = heights[x] >= level ? below : above;
            row[x] = color ? color : old;
        }
    }
}

bool canvas_save_png(const Canvas *canvas, const char *path, Error *err)
{
    uint8_t *bytes = memory_resize(NULL, (size_t)canvas->width * (size_t)canvas->height, 3);
    uint8_t *next = bytes;
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++)
            for (int shift = 16; shift >= 0; shift -= 8)
                *next++ = (uint8_t)(*pixel_at(canvas, x, y) >> shift);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    bool written = png_image_write_to_file(&image, path, 0, bytes, 0, NULL);
    free(bytes);
    return written || error_set(err, "cannot write the picture: %s", image.message);
}

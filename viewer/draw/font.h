/* Text on a canvas. Strings may hold any bytes: what is not printable UTF-8 shows as a mark. */
#ifndef DRAW_FONT_H
#define DRAW_FONT_H

#include <stddef.h>

#include "draw/canvas.h"

typedef enum { FONT_TEXT, FONT_SMALL, FONT_BOLD, FONT_TITLE, FONT_MONO, FONT_COUNT } Font;

/* The faces and their cached glyphs. Belongs to one thread. */
typedef struct Fonts Fonts;

Fonts *fonts_open(Error *err);
void fonts_close(Fonts *fonts); /* accepts NULL */
void fonts_set_scale(Fonts *fonts, float scale);

/* How many bytes of `text`, at most `length`, fit in `room_px`, and how wide they are. */
size_t font_fit(Fonts *fonts, Font font, const char *text, size_t length, int room_px,
                int *width_px);

/* Draws `length` bytes with their capitals centred on `middle_y`. */
void font_draw(Fonts *fonts, Font font, Canvas *canvas, int x, int middle_y, const char *text,
               size_t length, Color color);

#endif

/* Colours. The hues follow Okabe and Ito's palette for colour-blind readers, and whatever marks a
 * problem also has a pattern or a shape of its own. */
#ifndef DRAW_THEME_H
#define DRAW_THEME_H

#include "draw/canvas.h"
#include "model/style.h"

typedef struct {
    Color lanes;  /* behind the timeline */
    Color panel;  /* behind everything else */
    Color raised; /* cards and buttons */
    Color border;
    Color grid;
    Color text;
    Color muted;
    Color faint;
    Color accent;
    Color good; /* savings and predictions */
    Color styles[STYLE_COUNT];
} Theme;

extern const Theme theme_dark;
extern const Theme theme_light;

/* The colour for text on `background`. */
Color theme_ink(Color background);

#endif

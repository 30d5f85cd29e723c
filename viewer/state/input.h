/* What keys and the pointer do to the state. Positions are in pixels. */
#ifndef STATE_INPUT_H
#define STATE_INPUT_H

#include "state/app.h"

typedef enum { BUTTON_LEFT, BUTTON_MIDDLE, BUTTON_RIGHT } Button;

/* `key` is named as in commands.h. */
void input_key(App *app, const char *key);

/* Typed text goes to the field with the focus. Otherwise a symbol is a key. */
void input_text(App *app, const char *text);

/* Pasted text goes to the field with the focus, or else starts a search. */
void input_paste(App *app, const char *text);

void input_move(App *app, int x, int y);
void input_press(App *app, Button button, int clicks, bool shift);
void input_release(App *app);

/* In notches, right and away from the user; a trackpad gives fractions. */
void input_wheel(App *app, float right, float away, bool shift);

/* One file, or two to compare; `other` may be NULL. One that is dropped on the lower half of the
 * lanes opens below the trace that is there. */
void input_drop(App *app, const char *path, const char *other);

#endif

/* One line of text being edited. */
#ifndef STATE_FIELD_H
#define STATE_FIELD_H

#include "base/text.h"

enum { FIELD_LIMIT_BYTES = 64 * 1024 };

/* What lies between `anchor` and `cursor` is selected. Zero is the empty field. */
typedef struct {
    Text text;
    size_t cursor;
    size_t anchor;
} Field;

/* Replaces the selection. Returns false, and changes nothing, if that would pass the limit. */
bool field_insert(Field *field, const char *text);

/* Replaces everything, and selects it. */
void field_set(Field *field, const char *text);

/* Acts on a key that moves, selects or deletes, named as in commands.h. Returns false for others.
 */
bool field_press(Field *field, const char *key);

void field_add_selected(Text *text, const Field *field);

#endif

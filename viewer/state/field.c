#include "state/field.h"

#include <string.h>

#include "base/memory.h"

bool field_insert(Field *field, const char *text)
{
    const char *old = text_string(&field->text);
    size_t from = MIN(field->cursor, field->anchor), to = MAX(field->cursor, field->anchor);
    if (field->text.length - (to - from) + strlen(text) > FIELD_LIMIT_BYTES)
        return false;
    Text edited = {0};
    text_add_bytes(&edited, old, from);
    text_add(&edited, text);
    field->cursor = field->anchor = edited.length;
    text_add(&edited, old + to);
    text_free(&field->text);
    field->text = edited;
    return true;
}

void field_set(Field *field, const char *text)
{
    field_press(field, "Ctrl+A");
    field_insert(field, text);
    field_press(field, "Ctrl+A");
}

static bool is_inside_character(const Field *field, size_t at)
{
    return at > 0 && (text_string(&field->text)[at] & 0xc0) == 0x80;
}

/* The next boundary of a character, or of a word. */
static size_t step_from(const Field *field, size_t at, bool forward, bool word)
{
    const char *text = text_string(&field->text);
    size_t end = forward ? field->text.length : 0;
    while (at != end) {
        at = forward ? at + 1 : at - 1;
        bool starts_word = at > 0 && text[at - 1] == ' ' && text[at] != ' ';
        if (word ? starts_word : !is_inside_character(field, at))
            break;
    }
    return at;
}

static bool skip_prefix(const char **key, const char *prefix)
{
    bool found = text_starts_with(*key, prefix);
    *key += found ? strlen(prefix) : 0;
    return found;
}

bool field_press(Field *field, const char *key)
{
    if (strcmp(key, "Ctrl+A") == 0) {
        field->anchor = 0;
        field->cursor = field->text.length;
        return true;
    }
    bool word = skip_prefix(&key, "Ctrl+"), selecting = skip_prefix(&key, "Shift+");
    bool selected = field->cursor != field->anchor;
    if (strcmp(key, "Backspace") == 0 || strcmp(key, "Delete") == 0) {
        if (!selected)
            field->anchor = step_from(field, field->cursor, *key == 'D', word);
        return field_insert(field, "");
    }
    if (strcmp(key, "Home") == 0 || strcmp(key, "End") == 0)
        field->cursor = *key == 'H' ? 0 : field->text.length;
    else if (strcmp(key, "Left") != 0 && strcmp(key, "Right") != 0)
        return false;
    else if (selected && !selecting)
        field->cursor =
            *key == 'L' ? MIN(field->cursor, field->anchor) : MAX(field->cursor, field->anchor);
    else
        field->cursor = step_from(field, field->cursor, *key == 'R', word);
    field->anchor = selecting ? field->anchor : field->cursor;
    return true;
}

void field_add_selected(Text *text, const Field *field)
{
    size_t from = MIN(field->cursor, field->anchor), to = MAX(field->cursor, field->anchor);
    text_add_bytes(text, text_string(&field->text) + from, to - from);
}

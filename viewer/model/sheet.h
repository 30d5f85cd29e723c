/* The text of the details panel, as lines that can be drawn, copied or tested. */
#ifndef MODEL_SHEET_H
#define MODEL_SHEET_H

#include "base/text.h"
#include "model/timeline.h"

typedef enum {
    LINE_TITLE,
    LINE_SENTENCE,
    LINE_REMARK, /* a sentence of less weight */
    LINE_HEADING,
    LINE_FACT,
    LINE_CODE, /* its label is the line's number */
    LINE_CODE_MARKED,
} LineKind;

typedef enum { SECTION_STORY, SECTION_FACTS, SECTION_SOURCE, SECTION_COUNT } Section;

typedef struct {
    LineKind kind;
    Section section;
    const char *label;
    const char *text;
    Style style;
    Item link; /* where a click leads */
} Line;

/* Zero is the empty sheet. */
typedef struct {
    ARRAY(Line) lines;
    Section section; /* that new lines go to */
    Arena arena;
} Sheet;

/* The line is valid until the next is added. `label` may be NULL, and is copied. */
Line *sheet_add(Sheet *sheet, LineKind kind, const char *label, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Adds the sheet as plain text that is safe to paste in a terminal. */
void sheet_add_as_text(Text *text, const Sheet *sheet);

/* Leaves the empty sheet. */
void sheet_free(Sheet *sheet);

#endif

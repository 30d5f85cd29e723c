#include "model/sheet.h"

#include <stdarg.h>

#include "model/keep.h"

Line *sheet_add(Sheet *sheet, LineKind kind, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Line line = {kind,
                 sheet->section,
                 label ? keep_text(&sheet->arena, label) : "",
                 keep_vprintf(&sheet->arena, format, arguments),
                 STYLE_NONE,
                 {0}};
    va_end(arguments);
    ARRAY_PUSH(sheet->lines, line);
    return &sheet->lines.items[sheet->lines.count - 1];
}

void sheet_add_as_text(Text *text, const Sheet *sheet)
{
    for (size_t i = 0; i < sheet->lines.count; i++) {
        const Line *line = &sheet->lines.items[i];
        text_add_printable(text, line->label);
        if (*line->label)
            text_add(text, line->kind == LINE_FACT ? ": " : " | ");
        text_add_printable(text, line->text);
        text_add(text, "\n");
    }
}

void sheet_free(Sheet *sheet)
{
    free(sheet->lines.items);
    arena_free(&sheet->arena);
    *sheet = (Sheet){0};
}

#include "panels/painter.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "state/commands.h"

enum { FORMAT_LIMIT_BYTES = 2048 };

static const char ellipsis[] = "…";

void painter_free(Painter *p)
{
    fonts_close(p->fonts);
    text_free(&p->text);
    scan_free(&p->scan);
    free(p->named.items);
    free(p->heights.items);
    free(p->lower.items);
    free(p->upper.items);
}

const char *paint_format(Painter *p, const char *format, ...)
{
    char line[FORMAT_LIMIT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_clear(&p->text);
    text_add(&p->text, line);
    return text_string(&p->text);
}

static int width_of(Painter *p, Font font, const char *text, size_t length)
{
    int width_px;
    font_fit(p->fonts, font, text, length, INT_MAX / 2, &width_px);
    return width_px;
}

int paint_width(Painter *p, Font font, const char *text)
{
    return width_of(p, font, text, FORMAT_LIMIT_BYTES);
}

bool paint_fits(Painter *p, Font font, const char *text, int room_px)
{
    int width_px;
    return !text[font_fit(p->fonts, font, text, SIZE_MAX, room_px, &width_px)];
}

void paint_left(Painter *p, Rect *rect, Font font, Color color, const char *text)
{
    int width_px, middle = rect->y + rect->h / 2;
    size_t length = font_fit(p->fonts, font, text, SIZE_MAX, rect->w, &width_px);
    if (text[length]) {
        int mark_px = paint_width(p, font, ellipsis);
        length = font_fit(p->fonts, font, text, length, rect->w - mark_px, &width_px);
        if (length == 0)
            return;
        font_draw(p->fonts, font, &p->canvas, rect->x + width_px, middle, ellipsis,
                  strlen(ellipsis), color);
        width_px += mark_px;
    }
    font_draw(p->fonts, font, &p->canvas, rect->x, middle, text, length, color);
    rect_cut_left(rect, width_px);
}

void paint_right(Painter *p, Rect *rect, Font font, Color color, const char *text)
{
    Rect room = rect_cut_right(rect, paint_width(p, font, text));
    paint_left(p, &room, font, color, text);
}

void paint_centered(Painter *p, Rect rect, Font font, Color color, const char *text)
{
    rect_cut_left(&rect, (rect.w - paint_width(p, font, text)) / 2);
    paint_left(p, &rect, font, color, text);
}

Rect paint_next_line(Rect *rect, int height_px)
{
    rect->y += height_px;
    return (Rect){rect->x, rect->y - height_px, rect->w, height_px};
}

/* The bytes of the first line: up to a newline, the last space that fits, or as many as fit. */
static size_t wrap(Painter *p, Font font, const char *text, int width_px)
{
    int used_px;
    size_t length = font_fit(p->fonts, font, text, SIZE_MAX, width_px, &used_px);
    const char *end = memchr(text, '\n', length);
    if (!end && text[length])
        end = memrchr(text, ' ', length + 1);
    /* Keep a number with its unit. */
    if (end && end > text && *end == ' ' && isdigit((unsigned char)end[-1]) &&
        isalpha((unsigned char)end[1]) && memrchr(text, ' ', (size_t)(end - text)))
        end = memrchr(text, ' ', (size_t)(end - text));
    return end ? (size_t)(end - text) : length ? length : MAX(text_character_length(text), 1);
}

void paint_paragraph(Painter *p, Rect *rect, Font font, Color color, const char *text)
{
    while (*text) {
        size_t length = wrap(p, font, text, rect->w);
        Rect line = paint_next_line(rect, px(p, font == FONT_SMALL ? 16 : LINE_PT));
        if (!rect_is_empty(rect_intersect(line, p->canvas.clip)))
            font_draw(p->fonts, font, &p->canvas, line.x, line.y + line.h / 2, text, length, color);
        text += length + (text[length] == ' ' || text[length] == '\n');
    }
}

int paint_paragraph_height(Painter *p, int width_px, Font font, const char *text)
{
    Rect old = canvas_clip(&p->canvas, (Rect){0}), rect = {.w = width_px};
    paint_paragraph(p, &rect, font, 0, text);
    p->canvas.clip = old;
    return rect.y;
}

bool paint_hotspot(Painter *p, Hotspot spot)
{
    const Pointer *pointer = &p->app->pointer;
    spot.rect = rect_intersect(spot.rect, p->canvas.clip);
    if (!rect_is_empty(spot.rect))
        ARRAY_PUSH(p->drawn->hotspots, spot);
    return rect_contains(spot.rect, pointer->x, pointer->y) && !p->app->help_open &&
           (pointer->drag == DRAG_NONE || pointer->drag == DRAG_HOTSPOT);
}

static int key_width(Painter *p, const char *key, size_t length)
{
    int width_px = width_of(p, FONT_SMALL, key, length) + px(p, 10);
    return MAX(width_px, px(p, 18));
}

void paint_key(Painter *p, Rect *rect, const char *key, size_t length)
{
    Rect cap =
        rect_inset(rect_cut_left(rect, key_width(p, key, length)), 0, (rect->h - px(p, 17)) / 2);
    canvas_rounded(&p->canvas, cap, px(p, 4), color_alpha(p->theme->faint, 56));
    font_draw(p->fonts, FONT_SMALL, &p->canvas,
              cap.x + (cap.w - width_of(p, FONT_SMALL, key, length)) / 2, cap.y + cap.h / 2, key,
              length, p->theme->muted);
}

int paint_button_width(Painter *p, const char *label, const char *command)
{
    const char *keys = commands_named(command)->keys;
    return paint_width(p, FONT_TEXT, label) + key_width(p, keys, strcspn(keys, " ")) + px(p, 24);
}

void paint_button(Painter *p, Rect rect, const char *label, const char *command, bool lit)
{
    const Theme *theme = p->theme;
    const ViewCommand *row = commands_named(command);
    bool hovered =
        paint_hotspot(p, (Hotspot){rect, HOT_COMMAND, .command = command, .tip = row->help});
    Color face = color_mix(color_mix(theme->raised, theme->border, 200), theme->accent,
                           (lit ? 60U : 0) + (hovered ? 24U : 0));
    canvas_rounded(&p->canvas, rect, px(p, 6), face);
    rect_cut_left(&rect, px(p, 10) + (rect.w - paint_button_width(p, label, command)) / 2);
    paint_left(p, &rect, FONT_TEXT, theme->text, label);
    rect_cut_left(&rect, px(p, 8));
    paint_key(p, &rect, row->keys, strcspn(row->keys, " "));
}

void paint_field(Painter *p, Rect rect, Font font, Focus which, const char *hint)
{
    const Theme *theme = p->theme;
    const Field *field = which == FOCUS_SQL ? &p->app->sql : &p->app->search;
    const char *text = text_string(&field->text);
    bool focused = p->app->focus == which;
    paint_hotspot(p, (Hotspot){rect, HOT_FIELD, .value = which});
    canvas_rounded(&p->canvas, rect, px(p, 6), focused ? theme->accent : theme->border);
    canvas_rounded(&p->canvas, rect_inset(rect, px(p, 1), px(p, 1)), px(p, 5), theme->lanes);
    rect = rect_inset(rect, px(p, 9), px(p, 5));
    Rect old = canvas_clip(&p->canvas, rect_inset(rect, -px(p, 1), 0));
    int cursor_px = width_of(p, font, text, field->cursor);
    int anchor_px = width_of(p, font, text, field->anchor);
    int x = rect.x - (focused ? MAX(cursor_px - rect.w + px(p, 2), 0) : 0);
    if (focused) {
        canvas_fill(
            &p->canvas,
            (Rect){x + MIN(cursor_px, anchor_px), rect.y, abs(cursor_px - anchor_px), rect.h},
            color_alpha(theme->accent, 80));
        canvas_fill(&p->canvas, (Rect){x + cursor_px, rect.y, px(p, 1), rect.h}, theme->text);
    }
    font_draw(p->fonts, font, &p->canvas, x, rect.y + rect.h / 2, text, field->text.length,
              theme->text);
    if (!*text)
        paint_left(p, &rect, font, theme->faint, hint);
    p->canvas.clip = old;
}

void paint_scrollbar(Painter *p, Rect area, ScrollId id, int content_px)
{
    p->drawn->content_px[id] = content_px;
    p->drawn->room_px[id] = area.h;
    if (content_px <= area.h || area.h <= 0)
        return;
    Rect rail = rect_cut_right(&area, px(p, 10)), thumb = rect_inset(rail, px(p, 2), 0);
    thumb.h = MAX((int)((int64_t)rail.h * rail.h / content_px), px(p, 20));
    thumb.y +=
        (int)((int64_t)(rail.h - thumb.h) * p->app->scrolls[id].offset_px / (content_px - rail.h));
    bool hovered = paint_hotspot(p, (Hotspot){rail, HOT_SCROLLBAR, .value = id});
    canvas_rounded(&p->canvas, thumb, px(p, 3), color_alpha(p->theme->faint, hovered ? 230 : 130));
}

void paint_badge(Painter *p, Rect *rect, Id finding)
{
    Rule rule = app_timeline(p->app)->trace.results.findings.rows[finding].rule;
    Color color = p->theme->styles[timeline_rule_style(rule)];
    int size = MIN(px(p, 18), rect->h - px(p, 4));
    char number[16];
    snprintf(number, sizeof number, "%u", finding);
    Rect badge = rect_cut_left(rect, MAX(size, paint_width(p, FONT_SMALL, number) + px(p, 7)));
    badge = (Rect){badge.x, badge.y + (badge.h - size) / 2, badge.w, size};
    canvas_rounded(&p->canvas, badge, rule_is_hazard(rule) ? px(p, 2) : size / 2, color);
    paint_centered(p, badge, FONT_SMALL, theme_ink(color), number);
    rect_cut_left(rect, px(p, 8));
}

void paint_block(Painter *p, Rect rect, Style style)
{
    canvas_fill(&p->canvas, rect, p->theme->styles[style]);
    if (style == STYLE_PAGEABLE)
        canvas_pattern(&p->canvas, rect, PATTERN_DOTS, px(p, 6), 0x48602800);
    else if (style == STYLE_SLOWDOWN || style == STYLE_BARRIER)
        canvas_pattern(&p->canvas, rect, PATTERN_HATCH, px(p, 7), 0x38ffffff);
}

void paint_warning(Painter *p, Point center, int size_px)
{
    float half = (float)size_px / 2, x = center.x, y = center.y;
    Color color = p->theme->styles[STYLE_HAZARD];
    canvas_triangle(&p->canvas, (Point){x, y - half - 3}, (Point){x + half + 3, y + half + 1},
                    (Point){x - half - 3, y + half + 1}, p->theme->lanes);
    canvas_triangle(&p->canvas, (Point){x, y - half}, (Point){x + half + 1, y + half},
                    (Point){x - half - 1, y + half}, color);
    float stroke = half / 4;
    canvas_line(&p->canvas, (Point){x, y - half * 0.35F}, (Point){x, y + half * 0.35F}, stroke,
                theme_ink(color));
    canvas_line(&p->canvas, (Point){x, y + half * 0.55F}, (Point){x, y + half * 0.85F}, stroke,
                theme_ink(color));
}

void paint_popup(Painter *p, Rect rect)
{
    Rect shadow = rect_inset(rect, -px(p, 2), -px(p, 2));
    shadow.y += px(p, 2);
    canvas_rounded(&p->canvas, shadow, px(p, 10), 0x30000000);
    canvas_rounded(&p->canvas, rect, px(p, 8), color_mix(p->theme->border, p->theme->faint, 80));
    canvas_rounded(&p->canvas, rect_inset(rect, px(p, 1), px(p, 1)), px(p, 7), p->theme->panel);
}

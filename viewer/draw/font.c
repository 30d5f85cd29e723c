#include "draw/font.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <math.h>
#include <string.h>
#include FT_FREETYPE_H

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"

/* Each glyph is drawn at this many offsets within a pixel, which keeps small text evenly spaced. */
enum { PHASES = 4, ASCII = 128, REPLACEMENT_CHARACTER = 0xfffd };

static const struct {
    const char *pattern;
    float size_px;
} looks[FONT_COUNT] = {
    [FONT_TEXT] = {"Inter,DejaVu Sans,sans\\-serif", 13},
    [FONT_SMALL] = {"Inter,DejaVu Sans,sans\\-serif", 11},
    [FONT_BOLD] = {"Inter,DejaVu Sans,sans\\-serif:weight=180", 13},
    [FONT_TITLE] = {"Inter,DejaVu Sans,sans\\-serif:weight=180", 15},
    [FONT_MONO] = {"DejaVu Sans Mono,monospace", 12},
};

typedef struct {
    Rect box; /* from the pen, on the baseline */
    float advance_px;
    uint8_t coverage[];
} Glyph;

struct Fonts {
    FT_Library library;
    Map faces; /* from a font of fontconfig's, by its hash, to an FT_Face */
    FT_Face first_choice[FONT_COUNT];
    float scale;
    Arena arena; /* of glyphs */
    const Glyph *ascii[FONT_COUNT][ASCII][PHASES];
    Map others;
};

/* The installed face nearest to `font` that has `character`, or NULL. */
static FT_Face find_face(Fonts *fonts, Font font, uint32_t character)
{
    FcPattern *wanted = FcNameParse((const FcChar8 *)looks[font].pattern);
    FcCharSet *characters = FcCharSetCreate();
    FcCharSetAddChar(characters, character);
    FcPatternAddCharSet(wanted, FC_CHARSET, characters);
    FcPatternAddBool(wanted, FC_SCALABLE, FcTrue);
    FcPatternAddBool(wanted, FC_COLOR, FcFalse);
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *match = FcFontMatch(NULL, wanted, &result);
    FcChar8 *file;
    int index = 0;
    FT_Face face = NULL;
    if (match && FcPatternGetString(match, FC_FILE, 0, &file) == FcResultMatch) {
        FcPatternGetInteger(match, FC_INDEX, 0, &index);
        uint64_t key = hash_bytes(file, strlen((const char *)file)) + (uint64_t)index;
        face = (FT_Face)map_get(&fonts->faces, key);
        if (!face && FT_New_Face(fonts->library, (const char *)file, index, &face) == 0)
            map_put(&fonts->faces, key, (uintptr_t)face);
    }
    if (match)
        FcPatternDestroy(match);
    FcCharSetDestroy(characters);
    FcPatternDestroy(wanted);
    return face;
}

Fonts *fonts_open(Error *err)
{
    Fonts *fonts = memory_zeroed(1, sizeof *fonts);
    fonts->scale = 1;
    bool ok = FT_Init_FreeType(&fonts->library) == 0;
    for (Font font = 0; ok && font < FONT_COUNT; font++) {
        fonts->first_choice[font] = find_face(fonts, font, 'a');
        ok = fonts->first_choice[font];
    }
    if (ok)
        return fonts;
    error_set(err, "no font is installed; install fonts-inter or fonts-dejavu-core");
    fonts_close(fonts);
    return NULL;
}

static void forget_glyphs(Fonts *fonts)
{
    arena_free(&fonts->arena);
    map_free(&fonts->others);
    memset(fonts->ascii, 0, sizeof fonts->ascii);
}

void fonts_close(Fonts *fonts)
{
    if (!fonts)
        return;
    forget_glyphs(fonts);
    map_free(&fonts->faces);
    FT_Done_FreeType(fonts->library);
    FcFini();
    free(fonts);
}

void fonts_set_scale(Fonts *fonts, float scale)
{
    if (scale != fonts->scale)
        forget_glyphs(fonts);
    fonts->scale = scale;
}

static const Glyph *render(Fonts *fonts, Font font, uint32_t character, int phase)
{
    FT_Face face = fonts->first_choice[font];
    if (!FT_Get_Char_Index(face, character)) {
        FT_Face other = find_face(fonts, font, character);
        face = other ? other : face;
    }
    FT_Set_Char_Size(face, 0, lroundf(looks[font].size_px * fonts->scale * 64), 72, 72);
    FT_Set_Transform(face, NULL, &(FT_Vector){phase * 64 / PHASES, 0});
    if (FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP))
        return arena_alloc(&fonts->arena, sizeof(Glyph));
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    Glyph *glyph = arena_alloc(&fonts->arena, sizeof *glyph + bitmap->width * bitmap->rows);
    Rect box = {face->glyph->bitmap_left, -face->glyph->bitmap_top, (int)bitmap->width,
                (int)bitmap->rows};
    glyph->box = box;
    glyph->advance_px = (float)face->glyph->linearHoriAdvance / 65536;
    /* Blending without gamma thins the strokes; this gives the weight back. */
    for (int y = 0; y < box.h; y++)
        for (int x = 0; x < box.w; x++)
            glyph->coverage[y * box.w + x] =
                (uint8_t)(255 * powf((float)bitmap->buffer[y * bitmap->pitch + x] / 255, 0.85F));
    return glyph;
}

static const Glyph *glyph_of(Fonts *fonts, Font font, uint32_t character, int phase)
{
    if (character < ASCII) {
        const Glyph **slot = &fonts->ascii[font][character][phase];
        if (!*slot)
            *slot = render(fonts, font, character, phase);
        return *slot;
    }
    uint64_t key = map_pair(character, font * PHASES + (uint32_t)phase);
    if (!map_get(&fonts->others, key))
        map_put(&fonts->others, key, (uintptr_t)render(fonts, font, character, phase));
    return (const Glyph *)map_get(&fonts->others, key);
}

/* Returns the character at `*at` and steps over it. */
static uint32_t next_character(const char *text, size_t *at)
{
    FcChar32 character = (unsigned char)text[*at];
    size_t length = character < ASCII ? 1 : text_character_length(text + *at);
    if (length > 1)
        FcUtf8ToUcs4((const FcChar8 *)text + *at, &character, (int)length);
    *at += MAX(length, 1);
    if (character == '\t' || character == '\n' || character == '\r')
        return ' ';
    return length == 0 || character < ' ' ? REPLACEMENT_CHARACTER : character;
}

size_t font_fit(Fonts *fonts, Font font, const char *text, size_t length, int room_px,
                int *width_px)
{
    float pen = 0;
    size_t fitted = 0;
    for (size_t at = 0; at < length && text[at]; fitted = at) {
        float advance = glyph_of(fonts, font, next_character(text, &at), 0)->advance_px;
        if (pen + advance > (float)room_px)
            break;
        pen += advance;
    }
    *width_px = (int)ceilf(pen);
    return fitted;
}

void font_draw(Fonts *fonts, Font font, Canvas *canvas, int x, int middle_y, const char *text,
               size_t length, Color color)
{
    int baseline = middle_y + (int)lroundf(looks[font].size_px * fonts->scale * 0.36F);
    float pen = 0;
    for (size_t at = 0; at < length && x + (int)pen < rect_right(canvas->clip);) {
        int steps = (int)(pen * PHASES + 0.5F);
        const Glyph *glyph = glyph_of(fonts, font, next_character(text, &at), steps % PHASES);
        Rect box = glyph->box;
        box.x += x + steps / PHASES;
        box.y += baseline;
        canvas_mask(canvas, box, glyph->coverage, color);
        pen += glyph->advance_px;
    }
}

#include "base/decoder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"

static const struct {
    const char *bytes;
    size_t length;
    const char *encoding;
} marks[] = {{"\xef\xbb\xbf", 3, NULL},
             {"\xff\xfe\0\0", 4, "UTF-32LE"},
             {"\0\0\xfe\xff", 4, "UTF-32BE"},
             {"\xff\xfe", 2, "UTF-16LE"},
             {"\xfe\xff", 2, "UTF-16BE"}};

static bool take_mark(Decoder *decoder, const char **bytes, size_t *length)
{
    decoder->started = true;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (*length < marks[i].length || memcmp(*bytes, marks[i].bytes, marks[i].length) != 0)
            continue;
        *bytes += marks[i].length;
        *length -= marks[i].length;
        if (!marks[i].encoding)
            break;
        decoder->converter = iconv_open("UTF-8", marks[i].encoding);
        return decoder->converts = (intptr_t)decoder->converter != -1;
    }
    return true;
}

static bool convert_pending(Decoder *decoder, Text *text)
{
    Text *pending = &decoder->pending;
    char *from = pending->bytes;
    int cause = E2BIG;
    while (cause == E2BIG) {
        char converted[16 << 10], *to = converted;
        size_t room = sizeof converted;
        cause = iconv(decoder->converter, &from, &pending->length, &to, &room) == 0 ? 0 : errno;
        text_add_bytes(text, converted, sizeof converted - room);
    }
    memmove(pending->bytes, from, pending->length);
    return cause != EILSEQ;
}

bool decoder_add(Decoder *decoder, Text *text, const char *bytes, size_t length)
{
    if (!decoder->started && !take_mark(decoder, &bytes, &length))
        return false;
    text_add_bytes(decoder->converts ? &decoder->pending : text, bytes, length);
    return !decoder->converts || convert_pending(decoder, text);
}

void decoder_free(Decoder *decoder)
{
    if (decoder->converts)
        iconv_close(decoder->converter);
    text_free(&decoder->pending);
}

static void unify_line_ends(Text *text)
{
    char *to = text->bytes;
    for (const char *from = to; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
    text->length = (size_t)(to - text->bytes);
}

static bool read_stream(Text *text, FILE *file, const char *name, size_t limit_bytes, Error *err)
{
    char *bytes = memory_resize(NULL, limit_bytes + 1, 1);
    size_t length = fread(bytes, 1, limit_bytes + 1, file);
    Decoder decoder = {0};
    bool ok = false;
    if (ferror(file))
        error_set(err, "cannot read %s: %s", name, strerror(errno));
    else if (length > limit_bytes)
        error_set(err, "%s is over the limit of %s", name, units_size(limit_bytes).text);
    else if (!decoder_add(&decoder, text, bytes, length) || decoder.pending.length ||
             strlen(text_string(text)) < text->length)
        error_set(err, "%s is not text; save it as UTF-8", name);
    else
        ok = true;
    if (ok && text->length)
        unify_line_ends(text);
    decoder_free(&decoder);
    free(bytes);
    return ok;
}

bool decoder_read_file(Text *text, const char *path, size_t limit_bytes, Error *err)
{
    if (strcmp(path, "-") == 0)
        return read_stream(text, stdin, "standard input", limit_bytes, err);
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    bool ok = read_stream(text, file, path, limit_bytes, err);
    fclose(file);
    return ok;
}

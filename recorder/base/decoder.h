/* Turns text as people save it into UTF-8 with no byte-order mark. A mark may say that it is
 * UTF-16, as from PowerShell's `>`, or UTF-32. Any other bytes pass as they are. */
#ifndef BASE_DECODER_H
#define BASE_DECODER_H

#include <iconv.h>

#include "base/error.h"
#include "base/text.h"

/* Zero stands at the start of a file. */
typedef struct {
    bool started;
    bool converts;
    iconv_t converter;
    Text pending; /* part of a character */
} Decoder;

/* Adds the file's next bytes to `text`. The first piece must hold all of any mark. Returns false
 * if they are not of the encoding that the mark names. */
bool decoder_add(Decoder *decoder, Text *text, const char *bytes, size_t length);

void decoder_free(Decoder *decoder);

/* Fills the empty `text` with all of a file, or of standard input for "-", with "\n" for every
 * kind of line end. Refuses a file of over `limit_bytes`, or one with a zero in its text. */
bool decoder_read_file(Text *text, const char *path, size_t limit_bytes, Error *err);

#endif

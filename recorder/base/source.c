#include "base/source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"

enum { SOURCE_LIMIT_BYTES = 16 << 20 };

bool source_read_lines(Text *text, const char *path, uint32_t first, uint32_t last)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > SOURCE_LIMIT_BYTES)
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    for (uint32_t number = 1; number <= last && getline(&line, &capacity, file) >= 0; number++) {
        if (number >= first) {
            text_add_bytes(text, line, strcspn(line, "\r\n"));
            text_add(text, "\n");
            found = true;
        }
    }
    free(line);
    fclose(file);
    return found;
}

/* Leaves the trimmed line in `text`. */
static uint32_t read_and_hash(Text *text, const char *path, uint32_t line)
{
    if (!source_read_lines(text, path, line, line))
        return 0;
    size_t start = strspn(text->bytes, " \t"), end = text->length;
    while (end > start && isspace((unsigned char)text->bytes[end - 1]))
        end--;
    text->length = end - start;
    memmove(text->bytes, text->bytes + start, text->length);
    return (uint32_t)hash_bytes(text->bytes, text->length) | 1;
}

uint32_t source_line_hash(const char *path, uint32_t line)
{
    Text text = {0};
    uint32_t hash = read_and_hash(&text, path, line);
    text_free(&text);
    return hash;
}

bool source_add_line(Text *text, const char *path, uint32_t line, uint32_t hash)
{
    Text found = {0};
    bool same = hash != 0 && read_and_hash(&found, path, line) == hash;
    if (same)
        text_add_bytes(text, found.bytes, found.length);
    text_free(&found);
    return same;
}

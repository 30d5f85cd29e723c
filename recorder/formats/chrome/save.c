#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "base/output.h"
#include "base/text.h"
#include "formats/chrome/chrome.h"

enum { BUFFER_BYTES = 256 << 10 };

static ssize_t write_gzip(void *file, const char *bytes, size_t length)
{
    return (ssize_t)gzfwrite(bytes, 1, length, file);
}

static int close_gzip(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

static FILE *open_gzip(const char *path)
{
    gzFile file = gzopen(path, "wb1e");
    return file ? fopencookie(file, "w",
                              (cookie_io_functions_t){.write = write_gzip, .close = close_gzip})
                : NULL;
}

bool chrome_save(const Trace *trace, const char *path, bool overwrite, Progress *progress,
                 Error *err)
{
    Output output;
    if (!output_begin(&output, path, overwrite, err))
        return false;
    FILE *out =
        text_ends_with(path, ".gz") ? open_gzip(output.draft_path) : fopen(output.draft_path, "we");
    char *buffer = memory_resize(NULL, BUFFER_BYTES, 1);
    bool ok = out != NULL;
    if (out) {
        setvbuf(out, buffer, _IOFBF, BUFFER_BYTES);
        chrome_write(out, trace, progress);
        ok = !ferror(out);
        ok = fclose(out) == 0 && ok;
    }
    if (!ok)
        error_set(err, "cannot write %s: %s", path, strerror(errno));
    free(buffer);
    return output_end(&output, ok, err);
}

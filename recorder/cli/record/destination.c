#include "cli/record/destination.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "store/database.h"

static bool add_variable(Text *path, const char **pattern, Error *err)
{
    const char *end = (*pattern)[1] == '{' ? strchr(*pattern, '}') : NULL;
    if (!end)
        return error_set(err, "%%q in the output's name needs a variable, as in %%q{RANK}");
    Text name = {0};
    text_add_bytes(&name, *pattern + 2, (size_t)(end - *pattern - 2));
    const char *value = getenv(name.bytes);
    if (value)
        text_add(path, value);
    else
        error_set(err, "the output's name uses %s, which is not set; set it, or leave it out",
                  name.bytes);
    text_free(&name);
    *pattern = end;
    return value != NULL;
}

static bool expand(Text *path, const char *pattern, Error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text_add(path, "");
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("hpq%", pattern[1]) || *++pattern == '%')
            text_add_bytes(path, pattern, 1);
        else if (*pattern == 'h')
            text_add(path, host);
        else if (*pattern == 'p')
            text_printf(path, "%d", getpid());
        else if (!add_variable(path, &pattern, err))
            return false;
    }
    return true;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool destination_claim(Destination *destination, Error *err)
{
    const char *path = destination->path.bytes;
    Output output;
    if (destination->writer)
        return true;
    if (!output_begin(&output, path, destination->overwrite, err) ||
        !output_end(&output, true, err))
        return false;
    database_remove_side_files(path);
    destination->writer = writer_open(path, true, err);
    if (!destination->writer) {
        unlink(path);
        database_remove_side_files(path);
    }
    return destination->writer != NULL;
}

bool destination_open(Destination *destination, const char *pattern, const char *program,
                      bool overwrite, Error *err)
{
    *destination = (Destination){.overwrite = overwrite && pattern};
    Text *path = &destination->path;
    for (unsigned number = 1; !pattern; number++) {
        text_clear(path);
        text_printf(path, "%s-%u.sqlite", program, number);
        if (exists(path->bytes))
            continue;
        if (destination_claim(destination, err)) {
            *err = (Error){0};
            return true;
        }
        if (!exists(path->bytes)) /* else another recording took the name just now */
            return false;
    }
    if (!expand(path, pattern, err))
        return false;
    if (!overwrite || !exists(path->bytes))
        return destination_claim(destination, err);
    Output trial;
    if (!output_begin(&trial, path->bytes, true, err))
        return false;
    output_end(&trial, false, err);
    return true;
}

int64_t destination_size_bytes(const Destination *destination)
{
    struct stat status;
    return destination->writer && stat(destination->path.bytes, &status) == 0 ? status.st_size : 0;
}

void destination_close(Destination *destination, bool keep)
{
    writer_close(destination->writer);
    if (destination->writer && !keep) {
        unlink(destination->path.bytes);
        database_remove_side_files(destination->path.bytes);
    }
    text_free(&destination->path);
    *destination = (Destination){0};
}

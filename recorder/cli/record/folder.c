#include "cli/record/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static bool hold(Folder *folder, const char *path, bool create)
{
    folder->path = realpath(path, NULL);
    folder->lock = folder->path ? open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder->lock < 0 || (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
        return false;
    folder->control = control_map(folder->path, create);
    return folder->control != NULL;
}

bool folder_create(Folder *folder, const char *path, Error *err)
{
    *folder = (Folder){.lock = -1};
    const char *base = getenv("TMPDIR");
    Text name = {0};
    text_printf(&name, "%s/streamscope-XXXXXX", base && *base ? base : "/tmp");
    bool made = path ? mkdir(path, 0700) == 0 : mkdtemp(name.bytes) != NULL;
    bool ok = made && hold(folder, path ? path : name.bytes, true);
    if (!ok && path)
        error_set(err, "cannot make the spool %s: %s; name a new folder on a local disk", path,
                  strerror(errno));
    else if (!ok)
        error_set(err, "cannot make a spool in %s: %s; set TMPDIR to a folder on a local disk",
                  base && *base ? base : "/tmp", strerror(errno));
    if (!ok)
        folder_close(folder, !made);
    text_free(&name);
    return ok;
}

bool folder_open(Folder *folder, const char *path, Error *err)
{
    *folder = (Folder){.lock = -1};
    if (hold(folder, path, false))
        return true;
    if (errno == EWOULDBLOCK)
        error_set(err, "the spool %s is still being recorded; wait for that to end", path);
    else if (errno == EPROTO)
        error_set(err, "%s is not a spool of this version of streamscope", path);
    else
        error_set(err,
                  "cannot open the spool %s: %s; it stays on the machine that recorded it, until "
                  "TMPDIR is cleaned",
                  path, strerror(errno));
    folder_close(folder, true);
    return false;
}

/* Removes only what a spool holds, since a trace can name any folder as its spool. */
static void remove_spool(const Folder *folder)
{
    DIR *entries = opendir(folder->path);
    for (const struct dirent *entry; entries && (entry = readdir(entries)) != NULL;)
        if (text_ends_with(entry->d_name, SPOOL_SUFFIX) ||
            strcmp(entry->d_name, SPOOL_CONTROL_NAME) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    rmdir(folder->path);
}

void folder_close(Folder *folder, bool keep)
{
    if (folder->path && !keep)
        remove_spool(folder);
    control_unmap(folder->control);
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->path);
    *folder = (Folder){.lock = -1};
}

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const char *volatile open_draft;

static void remove_draft(void)
{
    if (open_draft)
        unlink(open_draft);
}

static void remove_draft_and_end(int signal_number)
{
    remove_draft();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void guard_draft(const char *draft_path)
{
    static bool registered;
    registered = registered || at_quick_exit(remove_draft) == 0;
    open_draft = draft_path;
    /* A limit on file size then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            action.sa_handler = remove_draft_and_end;
            sigaction(ending_signals[i], &action, NULL);
        }
    }
}

static bool refuse(const char *path, int cause, Error *err)
{
    if (cause == EEXIST)
        return error_set(err, "%s already exists; choose another name, or pass --force", path);
    return error_set(err, "cannot write %s: %s; choose another place", path, strerror(cause));
}

bool output_begin(Output *output, const char *path, bool overwrite, Error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, "cannot write %s: it is not a regular file; name a file", path);
    if (!*path || (!overwrite && lstat(path, &status) == 0))
        return refuse(path, *path ? EEXIST : ENOENT, err);

    Text draft = {0};
    text_add_bytes(&draft, path, (size_t)(text_base_name(path) - path));
    text_printf(&draft, "./.streamscope-%d.part", getpid());
    unlink(draft.bytes);
    int file = open(draft.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        refuse(path, errno, err);
        text_free(&draft);
        return false;
    }
    close(file);
    *output = (Output){memory_copy_text(path), draft.bytes, overwrite};
    guard_draft(output->draft_path);
    return true;
}

static bool move_into_place(const Output *output)
{
    if (!output->overwrite) {
        /* Claims the name first: unlike RENAME_NOREPLACE and link(), this works everywhere. */
        int claim = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (claim < 0)
            return false;
        close(claim);
    }
    return rename(output->draft_path, output->path) == 0;
}

bool output_end(Output *output, bool written, Error *err)
{
    bool placed = written && (move_into_place(output) || refuse(output->path, errno, err));
    if (!placed)
        unlink(output->draft_path);
    open_draft = NULL;
    free(output->path);
    free(output->draft_path);
    *output = (Output){0};
    return placed;
}

#include "spool/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"

SpoolControl *control_map(const char *folder, bool create)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" SPOOL_CONTROL_NAME, folder);
    int file = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (file < 0)
        return NULL;
    SpoolControl *control = MAP_FAILED;
    SpoolControl first = {.magic = SPOOL_MAGIC, .origin_ns = spool_now_ns()};
    ssize_t moved = create ? write(file, &first, sizeof first) : read(file, &first, sizeof first);
    if (moved == sizeof first && first.magic == SPOOL_MAGIC)
        control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    else if (moved >= 0)
        errno = create ? ENOSPC : EPROTO;
    int cause = errno;
    close(file);
    errno = cause;
    return control == MAP_FAILED ? NULL : control;
}

void control_unmap(SpoolControl *control)
{
    if (control)
        munmap(control, sizeof *control);
}

static bool stamp_once(_Atomic int64_t *time_ns)
{
    int64_t unset = 0;
    return atomic_compare_exchange_strong(time_ns, &unset, spool_now_ns());
}

bool control_open_window(SpoolControl *control)
{
    return !control->closed_ns && stamp_once(&control->opened_ns);
}

bool control_close_window(SpoolControl *control)
{
    return stamp_once(&control->closed_ns);
}

uint64_t control_text_key(const char *text)
{
    return hash_bytes(text, strnlen(text, SPOOL_TEXT_LIMIT_BYTES)) | (uint64_t)1 << 63;
}

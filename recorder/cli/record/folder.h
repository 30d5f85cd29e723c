/* A spool's folder, which one `record` or `recover` holds at a time. */
#ifndef CLI_RECORD_FOLDER_H
#define CLI_RECORD_FOLDER_H

#include "base/error.h"
#include "spool/control.h"

typedef struct {
    char *path; /* absolute */
    SpoolControl *control;
    int lock;
} Folder;

/* Makes a spool at `path`, which must be new; if that is NULL, in TMPDIR. */
bool folder_create(Folder *folder, const char *path, Error *err);

/* Opens a spool that no `record` is using. */
bool folder_open(Folder *folder, const char *path, Error *err);

/* Also accepts a folder that failed to open. */
void folder_close(Folder *folder, bool keep);

#endif
